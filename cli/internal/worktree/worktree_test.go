package worktree_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"git-mail/cli/internal/worktree"
	"git-mail/gitmail"
	"git-mail/testdata/scratch"
)

func TestMain(m *testing.M) { os.Exit(scratch.Main(m)) }

// ownFiles gives those of the paths, each relative to dir, that belong to the worktree there.
func ownFiles(t *testing.T, dir string, paths ...string) []string {
	store, err := gitmail.Open(t.Context(), dir)
	require.NoError(t, err)
	defer store.Close()
	var own []string
	for _, path := range paths {
		if local, ok := worktree.Local(store.Repository(), filepath.Join(dir, path)); ok {
			own = append(own, filepath.ToSlash(local))
		}
	}
	return own
}

func emptyFolder(t *testing.T) *scratch.Repo {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	return scratch.At(t, dir)
}

func TestOnlyFilesInsideAndOutsideDotGitAreLocal(t *testing.T) {
	repo := emptyFolder(t)
	repo.Git("init", "--quiet")
	own := ownFiles(t, repo.Dir,
		"a/b.go", ".gitignore", "..dots", "../beside", ".git", ".git/config", ".GIT/config", "vendor/lib/.git/HEAD")
	assert.Equal(t, []string{"a/b.go", ".gitignore", "..dots"}, own)
}

func TestAGitDirectoryUnderAnotherNameIsNotLocal(t *testing.T) {
	repo := emptyFolder(t)
	repo.Git("init", "--quiet", "--separate-git-dir", "store")
	assert.Equal(t, []string{"stored.go"}, ownFiles(t, repo.Dir, "store/config", "stored.go"))
}

func TestABareRepositoryHasLocalFilesOnlyInItsWorktrees(t *testing.T) {
	repo := emptyFolder(t)
	repo.Git("init", "--quiet", "source")
	repo.Git("-C", "source", "commit", "--quiet", "--allow-empty", "--message", "Start")
	repo.Git("clone", "--quiet", "--bare", "source", "bare")
	repo.Git("-C", "bare", "worktree", "add", "--quiet", "topic")
	bare := filepath.Join(repo.Dir, "bare")
	assert.Empty(t, ownFiles(t, bare, "config", "topic/a.go"))
	assert.Equal(t, []string{"a.go"}, ownFiles(t, filepath.Join(bare, "topic"), "a.go", "../config"))
}
