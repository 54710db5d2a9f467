package gitmail_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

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
