package scratch

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

// Repo is a scratch repository, or one of its worktrees.
type Repo struct {
	t   testing.TB
	Dir string
}

// New runs `git init`, with any options given, in a new folder.
func New(t testing.TB, initOptions ...string) *Repo {
	t.Helper()
	require.Equal(t, root, os.Getenv("HOME"), "TestMain must call scratch.Main")
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	r := &Repo{t: t, Dir: dir}
	r.Git(append([]string{"init", "--quiet"}, initOptions...)...)
	return r
}

// At gives the repository that is already in dir.
func At(t testing.TB, dir string) *Repo { return &Repo{t: t, Dir: dir} }

// Git runs git, which must succeed, and gives its output without the last line end.
func (r *Repo) Git(args ...string) string {
	r.t.Helper()
	return r.GitWithInput("", args...)
}

// GitWithInput is like [Repo.Git] with text on git's stdin.
func (r *Repo) GitWithInput(input string, args ...string) string {
	r.t.Helper()
	var stderr bytes.Buffer
	cmd := exec.Command("git", args...)
	cmd.Dir = r.Dir
	cmd.Stdin = strings.NewReader(input)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	require.NoError(r.t, err, "git %v: %s%s", args, out, &stderr)
	return strings.TrimSuffix(string(out), "\n")
}

// Worktree adds a linked worktree on a new branch, committing first if there is no commit yet.
func (r *Repo) Worktree(branch string) *Repo {
	r.t.Helper()
	if r.Git("branch", "--list") == "" {
		r.Git("commit", "--quiet", "--allow-empty", "--message", "Begin")
	}
	parent, err := filepath.EvalSymlinks(r.t.TempDir())
	require.NoError(r.t, err)
	dir := filepath.Join(parent, branch)
	r.Git("worktree", "add", "--quiet", "-b", branch, dir)
	return At(r.t, dir)
}

// Fsck fails the test unless git finds the repository sound.
func (r *Repo) Fsck() {
	r.t.Helper()
	r.Git("fsck", "--strict", "--no-dangling")
}

// HasReftable reports whether the git on PATH can make a reftable repository.
var HasReftable = sync.OnceValue(func() bool {
	probe := filepath.Join(root, "reftable-probe")
	return exec.Command("git", "init", "--quiet", "--ref-format=reftable", probe).Run() == nil
})

// ForgetRecentWrites removes git-mail's journal, as time would. Damage to an object then lasts.
func (r *Repo) ForgetRecentWrites() {
	r.t.Helper()
	files, err := filepath.Glob(filepath.Join(r.Dir, ".git", "*", "journal.*"))
	require.NoError(r.t, err)
	for _, file := range files {
		require.NoError(r.t, os.RemoveAll(file))
	}
}

// EachKind runs test in a new repository of each kind: SHA-1 with file refs,
// which is served in process, and SHA-256 and reftable, which are served by
// git's plumbing.
func EachKind(t *testing.T, test func(t *testing.T, repo *Repo)) {
	t.Run("files", func(t *testing.T) { test(t, New(t)) })
	t.Run("sha256", func(t *testing.T) { test(t, New(t, "--object-format=sha256")) })
	t.Run("reftable", func(t *testing.T) {
		if !HasReftable() {
			t.Skip("this git has no reftable")
		}
		test(t, New(t, "--ref-format=reftable"))
	})
}
