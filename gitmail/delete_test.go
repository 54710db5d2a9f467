package gitmail_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"git-mail/gitmail"
	"git-mail/testdata/scratch"
)

func TestGcFreesAMessageWhenItsLastHolderGoes(t *testing.T) {
	scratch.EachKind(t, func(t *testing.T, repo *scratch.Repo) {
		// Reflogs would keep deleted mail alive.
		repo.Git("config", "core.logAllRefUpdates", "always")
		s := siteIn(t, repo, "")
		ctx := t.Context()
		send := func(draft gitmail.Draft) string {
			draft.Body = "text"
			receipt, err := s.box("maya").Send(ctx, draft)
			require.NoError(t, err)
			return receipt.Commit
		}
		_, err := s.box("maya").CreateChannel(ctx, "build", "The build")
		require.NoError(t, err)
		objects := map[string]string{
			"private":    send(gitmail.Draft{To: []string{"theo"}, Files: []gitmail.File{{Name: "a", Data: []byte("secret")}}}),
			"attachment": repo.GitWithInput("secret", "hash-object", "--stdin"),
			"copied":     send(gitmail.Draft{To: []string{"theo"}, Cc: []string{"eli"}}),
			"post":       send(gitmail.Draft{Channel: "build"}),
			"answered":   send(gitmail.Draft{To: []string{"theo"}}),
		}
		reply, err := s.box("theo").Reply(ctx, objects["answered"], gitmail.ReplySender,
			gitmail.Draft{To: []string{"ines"}, Body: "see this"})
		require.NoError(t, err)
		objects["reply"] = reply.Commit

		for _, step := range []struct {
			delete   string
			orphaned int
			left     []string
		}{
			{"maya", 0, []string{"answered", "attachment", "copied", "post", "private", "reply"}},
			{"theo", 1, []string{"answered", "copied", "post", "reply"}},
			{"ines", 2, []string{"copied", "post"}},
			{"eli", 1, []string{"post"}},
		} {
			assert.Equal(t, step.orphaned, *s.delete(step.delete).Orphaned, step.delete)
			collectGarbage(repo)
			left := slices.DeleteFunc(slices.Sorted(maps.Keys(objects)), func(name string) bool {
				return !holdsObject(repo, objects[name])
			})
			assert.Equal(t, step.left, left, "after deleting %s", step.delete)
			repo.Fsck()
		}
	})
}

func TestGcKeepsExactlyWhatIsReached(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(3, 3))
	repo := scratch.New(t)
	// With a remote named, deletions leave tombstones, which must keep nothing alive.
	repo.Git("config", "mail.remote", "elsewhere")
	s := siteIn(t, repo, "", gitmail.WithClock(func() time.Time {
		return time.Now().Add(time.Duration(random.IntN(1000)) * time.Hour)
	}))
	names := []string{"a", "b", "c", "d", "e", "f"}
	held := map[string][]string{}
	parents := map[string]string{}
	for i := range 40 {
		from := names[random.IntN(len(names))]
		to := names[random.IntN(len(names))]
		draft := gitmail.Draft{To: []string{to}, Body: strconv.Itoa(i)}
		parent := ""
		var receipt gitmail.Receipt
		var err error
		if own := held[from]; len(own) > 0 && random.IntN(2) == 0 {
			parent = own[random.IntN(len(own))]
			receipt, err = s.box(from).Reply(t.Context(), parent, gitmail.ReplySender, draft)
		} else {
			receipt, err = s.box(from).Send(t.Context(), draft)
		}
		require.NoError(t, err)
		parents[receipt.Commit] = parent
		for _, owner := range append(receipt.To, from) {
			held[owner] = append(held[owner], receipt.Commit)
		}
	}
	alive := len(parents)
	for _, name := range names {
		deletion := s.delete(name)
		require.True(t, deletion.Spreads)
		delete(held, name)
		reached := map[string]bool{}
		for _, id := range slices.Concat(slices.Collect(maps.Values(held))...) {
			for ; id != ""; id = parents[id] {
				reached[id] = true
			}
		}
		assert.Equal(t, alive-len(reached), *deletion.Orphaned)
		alive = len(reached)
		collectGarbage(s.Repo)
		all := s.Git("cat-file", "--batch-all-objects", "--batch-check")
		for id := range parents {
			assert.Equal(t, reached[id], strings.Contains(all, id), "%s after deleting %s", id, name)
		}
	}
}

func TestDeletedMailOutlastsAPlainGc(t *testing.T) {
	t.Parallel()
	s := siteIn(t, scratch.New(t), "")
	s.send("theo", "theo", "private")
	deletion := s.delete("theo")
	s.Git("gc", "--quiet")
	s.undo(deletion)
	assert.Equal(t, []string{"private"}, s.subjects("theo"))
}

func TestDeletingTheRefByHandIsADeletion(t *testing.T) {
	scratch.EachKind(t, func(t *testing.T, repo *scratch.Repo) {
		s := siteIn(t, repo, "")
		ctx := t.Context()
		shared := s.send("maya", "theo", "shared")
		var private string
		for i := range 14 {
			private = s.send("theo", "theo", fmt.Sprint("private ", i))
		}
		require.Len(t, s.inbox("theo"), 15)
		require.FileExists(t, filepath.Join(repo.Dir, ".git", "agent-mail", "index.theo.db"))
		cursor, err := s.box("theo").Cursor(ctx)
		require.NoError(t, err)

		repo.Git("update-ref", "-d", "refs/agent-mail/theo")
		_, err = s.box("theo").Inbox(ctx, gitmail.InboxQuery{})
		require.ErrorIs(t, err, gitmail.ErrNoMailbox)
		_, err = s.store.Message(ctx, private)
		require.ErrorIs(t, err, gitmail.ErrUnknownMessage)
		found, err := s.store.Search(ctx, gitmail.SearchQuery{Text: "private"})
		require.NoError(t, err)
		assert.Empty(t, found.Items)
		boxes, err := s.store.Mailboxes(ctx)
		require.NoError(t, err)
		require.Len(t, boxes, 1)
		_, err = s.box("maya").Message(ctx, shared)
		require.NoError(t, err)

		collectGarbage(repo)
		assert.False(t, holdsObject(repo, private))
		s.send("maya", "theo", "afresh")
		assert.Equal(t, []string{"afresh"}, s.subjects("theo"))
		for arrivals, err := range s.box("theo").Watch(ctx, gitmail.WatchQuery{After: cursor, Timeout: time.Minute}) {
			require.NoError(t, err)
			assert.Len(t, arrivals, 1)
			break
		}
		repo.Fsck()
	})
}

func TestAStaleIndexBringsNothingIntoANewMailboxOfTheName(t *testing.T) {
	t.Parallel()
	s := siteIn(t, scratch.New(t), "")
	for range 14 {
		s.send("maya", "theo", "old")
	}
	require.Len(t, s.inbox("theo"), 14)
	s.Git("update-ref", "-d", "refs/agent-mail/theo")
	// No reader sees the mailbox missing, and the new chain outgrows the old.
	for range 15 {
		s.send("maya", "theo", "new")
	}
	assert.Equal(t, slices.Repeat([]string{"new"}, 15), s.subjects("theo"))
}

func TestDeletionTakesTheIndexAndGoesByIdleTime(t *testing.T) {
	t.Parallel()
	now := time.Now().Add(-8 * 24 * time.Hour)
	s := siteIn(t, scratch.New(t), "", gitmail.WithClock(func() time.Time { return now }))
	for range 14 {
		s.send("idle", gitmail.User, "old")
	}
	require.Empty(t, s.inbox("idle"))
	index := filepath.Join(s.Dir, ".git", "agent-mail", "index.idle.db")
	require.FileExists(t, index)
	now = time.Now()
	s.send("busy", "busy", "new")
	deletion, err := s.store.DeleteMailboxes(t.Context(), gitmail.DeleteQuery{Inactive: 7 * 24 * time.Hour})
	require.NoError(t, err)
	require.Len(t, deletion.Mailboxes, 1)
	assert.Equal(t, "busy\nuser", s.Git("for-each-ref", "--format=%(refname:lstrip=2)"))
	assert.NoFileExists(t, index)
}
