package gitmail_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func (s *site) adopt(heir, name string) {
	s.t.Helper()
	_, err := s.box(heir).Adopt(s.t.Context(), name)
	require.NoError(s.t, err)
}

func TestMailFromAnotherCloneReachesTheSuccessor(t *testing.T) {
	t.Parallel()
	h := newHub(t)
	a := h.site()
	b := h.site()
	b.send("maya", "slate", "before")
	converge(b, a)
	a.adopt("heir", "slate")
	b.send("maya", "slate", "on its way")
	b.sync()
	a.sync()
	converge(a, b)
	b.send("maya", "slate", "after")
	converge(b, a)
	for _, s := range []*site{a, b} {
		assert.ElementsMatch(t, []string{"before", "on its way", "after"}, s.subjects("heir"))
		assert.Empty(t, s.faults())
		s.Fsck()
	}
}

func TestAdoptedMailOutlastsTheOldMailbox(t *testing.T) {
	t.Parallel()
	a := newHub(t).site()
	a.send("maya", "slate", "task")
	a.adopt("heir", "slate")
	a.delete("slate", "maya")
	a.Git("gc", "--quiet", "--prune=now")
	assert.Equal(t, []string{"task"}, a.subjects("heir"))
}

func TestAdoptedMailIsKeptWhenAnotherCloneDeletedTheAdopter(t *testing.T) {
	t.Parallel()
	h := newHub(t)
	a := h.site()
	b := h.site()
	a.send("maya", "heir", "seen by both")
	converge(a, b)
	b.delete("heir")
	a.send("maya", "slate", "task")
	a.adopt("heir", "slate")
	converge(b, a)
	assert.Equal(t, []string{"task"}, a.subjects("heir"))
}

func TestAdoptedMailIsKeptWhenItsChainIsRebuilt(t *testing.T) {
	t.Parallel()
	a := newHub(t).site()
	lost := a.send("maya", "heir", "lost")
	a.send("maya", "slate", "task")
	a.adopt("heir", "slate")
	a.lose(lost)
	require.NoError(t, os.RemoveAll(a.store.Repository().StatePath("journal.d")))
	assert.Contains(t, a.mend(), "heir")
	assert.Equal(t, []string{"task"}, a.subjects("heir"))
}

func TestAMailboxThatHasJustWrittenInAnotherCloneIsNotAdopted(t *testing.T) {
	t.Parallel()
	h := newHub(t)
	a := h.site()
	b := h.site()
	b.send("far", "maya", "still here")
	converge(b, a)
	_, err := a.box("heir").Adopt(t.Context(), "far")
	require.ErrorContains(t, err, "another clone")
	a.shifted(0, 1).adopt("heir", "far")
}
