package gitmail_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"git-mail/gitmail"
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
