package gitmail_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"git-mail/gitmail"
	"git-mail/gitmail/internal/ledger"
	"git-mail/refs"
	"git-mail/testdata/scratch"
)

func TestSyncDoesNotCountMailThatOnlyOtherMailboxesHeld(t *testing.T) {
	t.Parallel()
	h := newHub(t)
	a := h.site()
	b := h.site()
	a.send("ana", "bo", "first")
	converge(a, b)
	h.Git("update-ref", "-d", "refs/agent-mail/bo")
	b.Git("update-ref", "-d", "refs/agent-mail/bo")

	// Both sides still hold the first message in the mailbox of ana, which does not move.
	a.send("cy", "bo", "second")
	assert.Equal(t, 1, a.sync().Pushed)
	assert.Equal(t, 1, b.sync().Pulled)
	assert.ElementsMatch(t, []string{"first", "second"}, b.subjects("bo"))
}

func TestSyncKeepsAnAddressThatOnlyThisGitDirectoryRewrites(t *testing.T) {
	t.Parallel()
	h := newHub(t)
	b := h.site()
	a := siteIn(t, scratch.New(t), "short:")
	included := filepath.Join(t.TempDir(), "config")
	require.NoError(t, os.WriteFile(included, []byte("[url \""+h.Dir+"\"]\ninsteadOf = short:\n"), 0o666))
	a.Git("config", "includeIf.gitdir:**/.git.path", included)

	a.send("ana", "bo", "there")
	b.send("bo", "ana", "back")
	converge(a, b)
	assert.Equal(t, []string{"there"}, b.subjects("bo"))
	assert.Equal(t, []string{"back"}, a.subjects("ana"))
}

// ageRefs makes the last change to the refs old enough for their stamp to be relied on.
func (s *site) ageRefs() {
	then := time.Now().Add(-time.Hour)
	for _, name := range []string{"refs/agent-mail", "config"} {
		require.NoError(s.t, os.Chtimes(filepath.Join(s.Dir, ".git", name), then, then))
	}
}

func TestACloneThatWasFoundLevelNoticesEachKindOfChange(t *testing.T) {
	t.Parallel()
	h := newHub(t)
	a := h.site()
	a.configure("mail.remote", h.Dir)
	a.send("ana", "bo", "one")
	before := a.Git("rev-parse", "refs/agent-mail/bo")
	findLevel := func() {
		a.sync()
		a.ageRefs()
		require.Zero(t, a.syncState().Unsent)
		require.Zero(t, a.syncState().Unsent)
	}

	findLevel()
	a.send("ana", "bo", "two")
	a.ageRefs()
	assert.Equal(t, 1, a.syncState().Unsent, "a write")

	findLevel()
	h.Git("update-ref", "refs/agent-mail/bo", before)
	h.Git("update-ref", "-d", "refs/agent-mail/ana")
	h.hook("pre-receive", "exit 1")
	_, err := a.trySync()
	require.ErrorIs(t, err, gitmail.ErrPushRefused)
	assert.Equal(t, 1, a.syncState().Unsent, "a remote that has lost mail")
}

func TestAnIdleFollowerNoticesAChangeOnEitherSide(t *testing.T) {
	t.Parallel()
	h := newHub(t)
	a := h.site()
	b := h.site()
	a.send("ana", "bo", "one")
	converge(a, b)
	var moved []int
	steps := []func(){
		func() {},
		func() { b.send("bo", "ana", "two"); b.sync() },
		func() { a.ageRefs() },
		func() {},
		func() { a.send("ana", "bo", "three") },
	}
	a.ageRefs()
	for result, err := range a.store.Follow(t.Context(), gitmail.SyncOptions{Remote: h.Dir}, time.Millisecond) {
		require.NoError(t, err)
		moved = append(moved, result.Pulled+result.Pushed)
		if len(moved) > len(steps) {
			break
		}
		steps[len(moved)-1]()
	}
	assert.Equal(t, []int{0, 0, 1, 0, 0, 1}, moved)
}

// crowdedClones gives two clones that share more mailboxes than one write takes on, each with mail from "hub".
func crowdedClones(t *testing.T) (a, b *site, names []string) {
	h := newHub(t)
	a = h.site()
	b = h.site()
	for i := range ledger.BatchSize + 3 {
		names = append(names, fmt.Sprint("m", i))
	}
	message := gitmail.BatchMessage{From: "hub", To: names, Subject: "old", Body: "text"}
	_, err := a.store.SendBatch(t.Context(), gitmail.Batch{Messages: []gitmail.BatchMessage{message}})
	require.NoError(t, err)
	a.sync()
	b.sync()
	return a, b, names
}

// syncSeeing syncs, and gives the number of mailboxes named m… that had a ref as each write began.
func (s *site) syncSeeing() (result gitmail.SyncResult, counts []int) {
	watching := siteIn(s.t, s.Repo, s.remote, gitmail.WithWarnings(func(error) {}), gitmail.WithClock(func() time.Time {
		listed, err := s.store.Repository().List(s.t.Context())
		require.NoError(s.t, err)
		maps.DeleteFunc(listed, func(name string, _ refs.ID) bool { return name[0] != 'm' })
		counts = append(counts, len(listed))
		return time.Now()
	}))
	result = watching.sync()
	return result, slices.Compact(counts)
}

func TestSyncAppliesManyRetirementsInBatches(t *testing.T) {
	t.Parallel()
	a, b, names := crowdedClones(t)
	_, err := a.store.RetireMailboxes(t.Context(), gitmail.RetireQuery{Names: names})
	require.NoError(t, err)
	a.send("hub", "ana", "new")
	a.sync()
	b.send("bo", "m0", "meanwhile")

	result, counts := b.syncSeeing()
	assert.Equal(t, []int{len(names), 3, 1}, counts)
	assert.Equal(t, 1, result.Pulled)
	assert.Subset(t, result.PulledRefs, names)
	converge(a, b)
	assert.ElementsMatch(t, []string{"old", "meanwhile"}, a.subjects("m0"))
	assert.Equal(t, []string{"old"}, b.subjects("m1"))
}

func TestSyncRemovesManyDeletedMailboxesAtOnce(t *testing.T) {
	t.Parallel()
	a, b, names := crowdedClones(t)
	a.delete(names...)
	a.sync()
	b.send("bo", "m0", "meanwhile")

	result, counts := b.syncSeeing()
	assert.Equal(t, []int{len(names), 1}, counts)
	assert.Len(t, result.PulledRefs, 2*len(names))
	converge(a, b)
	assert.Equal(t, []string{"meanwhile"}, a.subjects("m0"))
	assert.Equal(t, len(names), strings.Count(mailRefsOf(b.Repo), "deleted+"))
}
