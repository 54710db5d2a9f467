package presence_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"git-mail/gitmail/internal/presence"
	"git-mail/testdata/scratch"
)

func TestASessionIsBoundByHarnessAndID(t *testing.T) {
	repo := newRepo(t)
	ids := []string{"s1", "S1", "", "../up", "a\x00b\n", strings.Repeat("long", 1000)}
	for _, id := range ids {
		key := presence.SessionKey("claude", id)
		assert.Empty(t, presence.Bound(repo, key))
		require.NoError(t, presence.Bind(repo, key, "maya"))
		require.NoError(t, presence.Bind(repo, key, "theo"))
		assert.Equal(t, "theo", presence.Bound(repo, key))
		assert.Empty(t, presence.Bound(repo, presence.SessionKey("codex", id)))
	}
	files, err := filepath.Glob(repo.StatePath("bindings.d", "*"))
	require.NoError(t, err)
	assert.Len(t, files, len(ids), "whatever an id holds, it makes one file in the folder")
}

func TestABindingThatHoldsNoNameIsNone(t *testing.T) {
	repo := newRepo(t)
	key := presence.SessionKey("claude", "s1")
	for _, content := range []string{"", "../theo", "theo\n"} {
		require.NoError(t, presence.Bind(repo, key, content))
		assert.Empty(t, presence.Bound(repo, key), content)
	}
}

func TestAWorktreeKeepsItsBindingWhenItIsMoved(t *testing.T) {
	git := scratch.New(t)
	side := git.Worktree("side")
	before := open(t, side.Dir)
	require.NoError(t, presence.Bind(before, presence.WorkTreeKey(before), "theo"))

	moved := filepath.Join(t.TempDir(), "elsewhere")
	git.Git("worktree", "move", side.Dir, moved)
	after := open(t, moved)
	assert.Equal(t, "theo", presence.Bound(after, presence.WorkTreeKey(after)))
	main := open(t, git.Dir)
	assert.Empty(t, presence.Bound(main, presence.WorkTreeKey(main)))
}
