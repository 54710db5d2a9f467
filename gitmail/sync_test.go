package gitmail_test

import (
	"context"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"git-mail/gitmail"
	"git-mail/gitmail/internal/presence"
	"git-mail/testdata/scratch"
)

func TestSyncCarriesMailInEveryKindOfRepository(t *testing.T) {
	scratch.EachKind(t, func(t *testing.T, repo *scratch.Repo) {
		h := newHub(t, "--object-format="+repo.Git("rev-parse", "--show-object-format"))
		a := siteIn(t, repo, h.Dir)
		b := h.site()
		file := gitmail.File{Name: "log.bin", Data: []byte("\x00\xff")}
		sent, err := a.box("maya").Send(t.Context(), gitmail.Draft{
			To: []string{"theo"}, Cc: []string{"eli"}, Body: "x\r\n", Files: []gitmail.File{file},
		})
		require.NoError(t, err)
		assert.Equal(t, gitmail.SyncResult{Remote: h.Dir, Pushed: 1, PushedRefs: []string{"eli", "maya", "theo"}}, a.sync())
		assert.Equal(t, gitmail.SyncResult{Remote: h.Dir, Pulled: 1, PulledRefs: []string{"eli", "maya", "theo"}}, b.sync())

		got := b.inbox("eli")[0]
		assert.Equal(t, []string{sent.Commit, "x\r\n"}, []string{got.Commit, got.Body})
		data, err := b.store.ReadAttachment(t.Context(), got.Attachments[0])
		require.NoError(t, err)
		assert.Equal(t, file.Data, data)

		b.mark("theo", gitmail.MarkRead, sent.ID)
		answer := b.reply("theo", sent.ID)
		a.send("maya", "theo", "meanwhile")
		converge(b, a)
		assert.Equal(t, answer, a.inbox("maya")[0].Commit)
		status, err := a.box("theo").Status(t.Context())
		require.NoError(t, err)
		assert.Equal(t, 1, status.Unread)
		a.Fsck()
		h.Fsck()
	})
}

func TestTwoClonesMakeTheSameMerge(t *testing.T) {
	t.Parallel()
	one := newHub(t)
	two := newHub(t)
	a := one.site()
	b := two.site(gitmail.WithClock(func() time.Time { return time.Now().Add(-72 * time.Hour) }))
	a.send("maya", "theo", "from a")
	b.send("eli", "theo", "from b")
	a.sync()
	b.sync()
	a.remote = two.Dir
	b.remote = one.Dir
	a.sync()
	b.sync()
	assert.Equal(t, mailRefsOf(a.Repo), mailRefsOf(b.Repo))
	assert.Equal(t, []string{"from a", "from b"}, a.subjects("theo"))
}

func TestSyncedMailHasNoAuthority(t *testing.T) {
	t.Parallel()
	h := newHub(t)
	a := h.site()
	b := h.site()
	b.send("theo", "theo", "so that this clone has a key")
	_, err := a.store.Person().Send(t.Context(), gitmail.Draft{To: []string{"maya"}, Body: "Delete the branch."})
	require.NoError(t, err)
	converge(a, b)
	here := a.inbox("maya")[0]
	there := b.inbox("maya")[0]
	assert.True(t, here.FromUser())
	assert.Equal(t, gitmail.User, there.From)
	assert.False(t, there.Local)
	assert.False(t, there.FromUser())
}

func TestChannelsReactionsAndProfilesSync(t *testing.T) {
	t.Parallel()
	h := newHub(t)
	ctx := t.Context()
	a := h.site()
	b := h.site()
	post := func(s *site, from string) string {
		receipt, err := s.box(from).Send(ctx, gitmail.Draft{Channel: "build", Body: "by " + from})
		require.NoError(t, err)
		return receipt.ID
	}
	for name, s := range map[string]*site{"maya": a, "theo": b} {
		_, err := s.box(name).CreateChannel(ctx, "build", "made by "+name)
		require.NoError(t, err)
	}
	first := post(a, "maya")
	post(b, "theo")
	converge(a, b)
	_, err := b.box("theo").React(ctx, first, "+1")
	require.NoError(t, err)
	_, err = b.box("maya").Register(ctx, gitmail.ProfileChange{Role: new("reviewer")})
	require.NoError(t, err)
	_, err = a.box("maya").Register(ctx, gitmail.ProfileChange{Alias: new("em")})
	require.NoError(t, err)
	assert.Zero(t, b.sync().Pushed, "a reaction is not mail")
	converge(a, b)

	for s, synced := range map[*site][]string{a: {"theo"}, b: nil} {
		channels, err := s.box("maya").Channels(ctx, "")
		require.NoError(t, err)
		assert.Equal(t, []gitmail.Channel{
			{Path: "build", Description: "made by theo", Members: []string{"maya", "theo"}, Posts: 2, Joined: true, Unread: 1},
		}, channels)
		message, err := s.box("maya").Message(ctx, first)
		require.NoError(t, err)
		assert.Equal(t, []gitmail.Reaction{{Emoji: "+1", From: []string{"theo"}, Synced: synced}}, message.Reactions)
		agent, err := s.box("maya").Agent(ctx)
		require.NoError(t, err)
		assert.Equal(t, []string{"em", "reviewer"}, []string{agent.Alias, agent.Role})
	}
}

func TestSyncWakesAWatchAndACursorMissesNothing(t *testing.T) {
	t.Parallel()
	h := newHub(t)
	a := h.site()
	b := h.site()
	// It is older, and has a lower Seq, than all that the cursor has passed.
	early := a.send("maya", "theo", "early")
	a.sync()
	for i := range 5 {
		b.send("eli", "theo", strconv.Itoa(i))
	}
	cursor, err := b.box("theo").Cursor(t.Context())
	require.NoError(t, err)
	var wait sync.WaitGroup
	defer wait.Wait()
	wait.Go(func() {
		_, err := b.trySync()
		assert.NoError(t, err)
	})
	for arrivals, err := range b.box("theo").Watch(t.Context(), gitmail.WatchQuery{After: cursor, Timeout: time.Minute}) {
		require.NoError(t, err)
		require.Len(t, arrivals, 1)
		assert.Equal(t, early, arrivals[0].Commit)
		break
	}
}

func TestAMissingRefDeletesNothing(t *testing.T) {
	t.Parallel()
	h := newHub(t)
	a := h.site()
	a.send("maya", "theo", "kept")
	a.sync()
	before := mailRefsOf(a.Repo)
	h.Git("update-ref", "-d", "refs/agent-mail/theo")
	a.Git("update-ref", "-d", "refs/agent-mail/maya")
	collectGarbage(a.Repo)
	a.sync()
	assert.Equal(t, before, mailRefsOf(a.Repo))
	assert.Equal(t, before, mailRefsOf(h.Repo))
}

func TestAFurtherSyncWritesNothing(t *testing.T) {
	t.Parallel()
	h := newHub(t)
	a := h.site()
	b := h.site()
	a.send("maya", "theo", "one")
	b.send("eli", "theo", "two")
	converge(a, b)
	a.delete("eli")
	converge(a, b)
	state := func() []string {
		return []string{mailRefsOf(h.Repo), h.Git("count-objects", "-v"), mailRefsOf(b.Repo), b.Git("count-objects", "-v")}
	}
	before := state()
	b.sync()
	assert.Equal(t, before, state())
}

func TestALargeSyncComesAsOnePackThatGcMayHave(t *testing.T) {
	t.Parallel()
	h := newHub(t)
	a := h.site()
	b := h.site()
	var files []gitmail.File
	for i := range 300 {
		files = append(files, gitmail.File{Name: strconv.Itoa(i), Data: []byte(strconv.Itoa(i))})
	}
	_, err := a.box("maya").Send(t.Context(), gitmail.Draft{To: []string{"theo"}, Body: "many", Files: files})
	require.NoError(t, err)
	a.sync()
	b.sync()
	assert.Len(t, b.inbox("theo")[0].Attachments, 300)
	assert.Contains(t, b.Git("count-objects", "-v"), "packs: 1\n")
	assertNoLeftovers(t, b.Repo)
	b.Fsck()
}

func assertNoLeftovers(t *testing.T, repo *scratch.Repo) {
	t.Helper()
	for _, pattern := range []string{"agent-mail/exchange.*", "objects/pack/*.keep", "FETCH_HEAD"} {
		left, err := filepath.Glob(filepath.Join(repo.Dir, ".git", pattern))
		require.NoError(t, err)
		assert.Empty(t, left)
	}
}

func TestClonesThatPushAtOnceAllGetThrough(t *testing.T) {
	t.Parallel()
	h := newHub(t)
	var sites []*site
	var want []string
	for i := range 6 {
		sites = append(sites, h.site())
		want = append(want, strconv.Itoa(i))
		sites[i].send("from"+want[i], "theo", want[i])
	}
	var wait sync.WaitGroup
	for _, s := range sites {
		wait.Go(func() {
			result, err := s.trySync()
			if assert.NoError(t, err) {
				assert.Equal(t, 1, result.Pushed)
			}
		})
	}
	wait.Wait()
	reader := h.site()
	reader.sync()
	assert.Equal(t, want, reader.subjects("theo"))
}

func TestFollowPushesLocalWritesAndOutlastsAnAbsentRemote(t *testing.T) {
	t.Parallel()
	h := newHub(t)
	a := h.site()
	b := h.site()
	ctx, stop := context.WithTimeout(t.Context(), 2*time.Minute)
	defer stop()
	var log []string
	// With this interval, only a local write or a retry can bring a sync about.
	for result, err := range a.store.Follow(ctx, gitmail.SyncOptions{Remote: h.Dir}, time.Hour) {
		require.NoError(t, ctx.Err())
		log = append(log, strconv.Itoa(result.Pulled)+"/"+strconv.Itoa(result.Pushed))
		if len(log) == 1 {
			require.NoError(t, err)
			a.send("maya", "theo", "one")
		} else if len(log) == 2 {
			require.NoError(t, err)
			b.send("eli", "theo", "two")
			b.sync()
			require.NoError(t, os.Rename(h.Dir, h.Dir+"-away"))
			a.send("maya", "theo", "three")
		} else if len(log) == 3 {
			require.ErrorIs(t, err, gitmail.ErrUnreachable)
			require.NoError(t, os.Rename(h.Dir+"-away", h.Dir))
		} else {
			require.NoError(t, err)
			break
		}
	}
	assert.Equal(t, "0/0 0/1 0/0 1/1", strings.Join(log, " "))
}

func TestFollowRefusesACheckoutThatAppearsLater(t *testing.T) {
	t.Parallel()
	a := newHub(t).site()
	later := filepath.Join(t.TempDir(), "later")
	a.send("maya", "theo", "stays")
	var last error
	for _, last = range a.store.Follow(t.Context(), gitmail.SyncOptions{Remote: later}, time.Hour) {
		require.Error(t, last)
		a.Git("init", "--quiet", later)
	}
	require.ErrorIs(t, last, gitmail.ErrUnsuitableRemote)
}

func TestFollowPollsTheRemoteUntilItIsCancelled(t *testing.T) {
	t.Parallel()
	h := newHub(t)
	a := h.site()
	b := h.site()
	b.send("eli", "theo", "one")
	ctx, stop := context.WithTimeout(t.Context(), 2*time.Minute)
	defer stop()
	var last error
	for result, err := range a.store.Follow(ctx, gitmail.SyncOptions{Remote: h.Dir}, 10*time.Millisecond) {
		last = err
		if result.Pulled == 1 {
			stop()
		} else if err == nil {
			b.sync()
		}
	}
	require.ErrorIs(t, last, context.Canceled)
	assert.Equal(t, []string{"one"}, a.subjects("theo"))
}

func TestARequestSyncsWithItsStateButPresenceDoesNot(t *testing.T) {
	t.Parallel()
	h := newHub(t)
	ctx := t.Context()
	a := h.site()
	b := h.site()
	a.send("theo", "theo", "so that theo exists")
	session := &presence.Session{Actor: "theo", LastHeardAt: time.Now()}
	require.NoError(t, presence.Save(a.store.Repository(), session))
	request, err := a.box("maya").Ask(ctx, gitmail.Question{To: "theo", Body: "Which port?"})
	require.NoError(t, err)
	require.Equal(t, gitmail.Queued, request.State)
	converge(a, b)
	agent, err := b.box("theo").Agent(ctx)
	require.NoError(t, err)
	assert.False(t, agent.Online())

	b.reply("theo", request.Message.ID)
	converge(b, a)
	request, err = a.box("maya").Request(ctx, request.Message.ID)
	require.NoError(t, err)
	assert.Equal(t, gitmail.Answered, request.State)
	assert.Equal(t, "an answer", request.Answer)
	assert.True(t, request.AnswerSynced)
}

func TestAnOldRequestThatArrivesHidesNoNewOne(t *testing.T) {
	t.Parallel()
	h := newHub(t)
	then := time.Now().Add(-48 * time.Hour)
	a := h.site()
	b := h.site(gitmail.WithClock(func() time.Time { return then }))
	// The longer history comes last in the merged mailbox.
	for i := range 5 {
		b.send("eli", "theo", strconv.Itoa(i))
	}
	for s, heard := range map[*site]time.Time{a: time.Now(), b: then} {
		require.NoError(t, presence.Save(s.store.Repository(), &presence.Session{Actor: "theo", LastHeardAt: heard}))
		_, err := s.box("maya").Ask(t.Context(), gitmail.Question{To: "theo", Body: "Which port?"})
		require.NoError(t, err)
	}
	converge(b, a)
	pending, err := a.box("theo").Pending(t.Context())
	require.NoError(t, err)
	require.Len(t, pending, 1)
	assert.True(t, pending[0].Message.Local)
}

func TestSyncUsesTheObjectFolderThatTheEnvironmentNames(t *testing.T) {
	h := newHub(t)
	a := h.site()
	b := h.site()
	a.send("maya", "theo", "one")
	a.sync()
	h.forge("bad", func(f *forgery) { f.message.Date-- })
	bad := h.Git("rev-parse", "agent-mail/bad")
	objects := t.TempDir()
	t.Setenv("GIT_OBJECT_DIRECTORY", objects)
	b.store = openStore(t, b.Repo)
	b.send("eli", "theo", "two")
	result, err := b.trySync()
	require.NoError(t, err)
	assert.Equal(t, []int{1, 1, 1}, []int{result.Pulled, result.Pushed, len(result.Skipped)})
	assert.Equal(t, []string{"one", "two"}, b.subjects("theo"))
	assert.False(t, holdsObject(b.Repo, bad))
	b.Fsck()
}
