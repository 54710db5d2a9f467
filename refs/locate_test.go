package refs

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"git-mail/testdata/scratch"
)

func TestValidRepositoriesOfEveryShape(t *testing.T) {
	eachWay(t, func(t *testing.T, f *fixture) {
		side := f.git.Worktree("side")
		side.Git("sparse-checkout", "set", "src")
		f.git.Git("config", "remote.origin.fetch", "^refs/heads/negative")
		f.writeFile(filepath.Join(side.Dir, ".git"),
			"gitdir: "+relative(t, side.Dir, filepath.Join(f.CommonDir(), "worktrees", "side"))+"\n")
		f.writeFile(filepath.Join(side.Dir, "src", "deep", "file"), "")
		for dir, top := range map[string]string{
			f.git.Dir: f.git.Dir, f.objectsDir(): "", filepath.Join(side.Dir, "src", "deep"): side.Dir,
		} {
			r := f.openAt(dir)
			assert.Equal(t, f.CommonDir(), r.CommonDir())
			assert.Equal(t, top, r.WorkTree())
			require.NoError(t, r.Update(t.Context(), f.extending("entry", "a")))
		}
		assert.Equal(t, 3, f.entries("a"))
	})
}

func relative(t *testing.T, from, to string) string {
	path, err := filepath.Rel(from, to)
	require.NoError(t, err)
	return path
}

func TestSubmoduleHasItsOwnStore(t *testing.T) {
	f := newFixture(t, ways[0])
	inner := newFixture(t, ways[0])
	inner.commitCode()
	f.git.Git("-c", "protocol.file.allow=always", "submodule", "add", "--quiet", inner.git.Dir, "sub")
	sub := f.openAt(filepath.Join(f.git.Dir, "sub"))
	require.NoError(t, sub.Update(t.Context(), f.extending("entry", "a")))
	assert.Equal(t, filepath.Join(f.CommonDir(), "modules", "sub"), sub.CommonDir())
	assert.Empty(t, f.list())
}

func TestWhatGitRefusesIsRefused(t *testing.T) {
	f := newFixture(t, ways[0])
	f.extend("a")
	f.remember(f.git.Dir)
	f.git.Git("config", "core.repositoryFormatVersion", "1")
	f.git.Git("config", "extensions.fromTheFuture", "true")
	for _, dir := range []string{f.git.Dir, t.TempDir(), filepath.Join(f.git.Dir, "absent")} {
		_, err := Open(t.Context(), dir, f.options)
		require.ErrorIs(t, err, ErrNoRepository, dir)
	}
}

func TestRepositoryOfAnotherUserNeedsSafeDirectory(t *testing.T) {
	f := newFixture(t, ways[0])
	f.extend("a")
	f.remember(f.git.Dir)
	if err := os.Chown(f.git.Dir, os.Geteuid()+1, -1); err != nil {
		t.Skip("cannot give a folder away:", err)
	}
	_, err := Open(t.Context(), f.git.Dir, f.options)
	require.ErrorContains(t, err, "safe.directory")
}

func TestEnvironmentOfAGitHook(t *testing.T) {
	for _, w := range ways {
		t.Run(w.name, func(t *testing.T) {
			f := newFixture(t, w)
			quarantine := t.TempDir()
			t.Run("inside", func(t *testing.T) {
				t.Setenv("GIT_DIR", f.CommonDir())
				t.Setenv("GIT_OBJECT_DIRECTORY", quarantine)
				t.Setenv("GIT_QUARANTINE_PATH", quarantine)
				t.Setenv("GIT_NAMESPACE", "elsewhere")
				t.Setenv("GIT_CONFIG", os.DevNull)
				require.NoError(t, f.openAt(t.TempDir()).Update(t.Context(), f.extending("entry", "a")))
			})
			assert.Empty(t, f.glob(quarantine, "*"))
			assert.Len(t, f.gitList(), 1)
			f.requireSettled(f.list())
		})
	}
}

// remember opens dir until git's answer is remembered, which it is not while a
// config file is brand new.
func (f *fixture) remember(dir string) {
	f.t.Helper()
	for deadline := time.Now().Add(eventually); time.Now().Before(deadline); time.Sleep(stampSlack / 2) {
		f.openAt(dir)
		if _, ok := findMemo(dir, f.options).recall(); ok {
			return
		}
	}
	f.t.Fatal("the location is never remembered")
}

func TestRememberedLocationNeedsNoGit(t *testing.T) {
	f := newFixture(t, ways[0])
	want := f.extend("a")
	f.remember(f.git.Dir)
	trace := filepath.Join(t.TempDir(), "trace")
	t.Setenv("GIT_TRACE", trace)
	f.reopen()
	assert.NotEqual(t, want, f.extend("a", "b"))
	assert.NoFileExists(t, trace)

	f.writeFile(findMemo(f.git.Dir, f.options).path, "{noise")
	f.reopen()
	assert.Len(t, f.list(), 2)
	assert.FileExists(t, trace)
}

func TestRememberedSettingsFollowEveryEdit(t *testing.T) {
	f := newFixture(t, ways[0])
	f.extend("a")
	home := t.TempDir()
	elsewhere := t.TempDir()
	t.Setenv("HOME", home)
	in := func(path, value string) func() {
		return func() { f.writeFile(path, "[store]\nvalue = "+value+"\n") }
	}
	config := func(args ...string) func() {
		return func() { f.git.Git(append([]string{"config"}, args...)...) }
	}
	require.NoError(t, os.Mkdir(filepath.Join(elsewhere, "real"), 0o755))
	require.NoError(t, os.Symlink(filepath.Join(elsewhere, "real"), filepath.Join(home, "link")))
	for _, step := range []struct {
		want string
		edit func()
	}{
		{"xdg", in(filepath.Join(home, ".config", "git", "config"), "xdg")},
		{"global", in(filepath.Join(home, ".gitconfig"), "global")},
		{"GLOBAL", in(filepath.Join(home, ".gitconfig"), "GLOBAL")},
		{"local", config("store.value", "local")},
		{"local", config("include.path", "../included")},
		{"included", in(filepath.Join(f.git.Dir, "included"), "included")},
		{"local", func() { f.writeFile(filepath.Join(f.git.Dir, "included"), "[include]\npath = ~/link/../nested\n") }},
		{"nested", in(filepath.Join(elsewhere, "nested"), "nested")},
		{"nested", config("includeIf.onbranch:topic.path", "topic.inc")},
		{"nested", in(filepath.Join(f.CommonDir(), "topic.inc"), "topic")},
		{"topic", func() { f.git.Git("checkout", "--quiet", "-b", "topic") }},
		{"topic", config("extensions.worktreeConfig", "true")},
		{"worktree", config("--worktree", "store.value", "worktree")},
		{"topic", func() { require.NoError(t, os.Remove(filepath.Join(f.GitDir(), "config.worktree"))) }},
		{"command", func() { t.Setenv("GIT_CONFIG_PARAMETERS", "'store.value'='command'") }},
	} {
		f.remember(f.git.Dir)
		step.edit()
		f.reopen()
		require.Equal(t, step.want, f.configValue("store.value"))
	}
}

func TestRememberedLocationFollowsTheRepository(t *testing.T) {
	f := newFixture(t, ways[0])
	want := f.extend("a")
	side := f.git.Worktree("side")
	inner := filepath.Join(f.git.Dir, "inner")
	require.NoError(t, os.Mkdir(inner, 0o755))
	f.remember(inner)
	f.remember(side.Dir)

	f.git.Git("init", "--quiet", inner)
	assert.Equal(t, filepath.Join(inner, ".git"), f.openAt(inner).CommonDir())

	f.git.Git("worktree", "move", side.Dir, side.Dir+"-moved")
	assert.Equal(t, side.Dir+"-moved", f.openAt(side.Dir+"-moved").WorkTree())

	copied := f.git.Dir + "-copied"
	moved := f.git.Dir + "-moved"
	require.NoError(t, os.CopyFS(copied, os.DirFS(f.git.Dir)))
	require.NoError(t, os.Rename(f.git.Dir, moved))
	require.Error(t, f.Update(t.Context(), f.extending("entry", "a")))
	assert.NoDirExists(t, f.git.Dir, "a write does not bring the old folder back")
	for _, dir := range []string{copied, moved} {
		f.Repo = f.openAt(dir)
		assert.Equal(t, filepath.Join(dir, ".git"), f.CommonDir())
		assert.Equal(t, want, f.list())
	}
}

func TestRememberedLocationFollowsAMigration(t *testing.T) {
	if !scratch.HasReftable() {
		t.Skip("this git has no reftable")
	}
	f := newFixture(t, ways[0])
	f.extend("a")
	f.remember(f.git.Dir)
	f.git.Git("refs", "migrate", "--ref-format=reftable")
	f.reopen()
	want := f.extend("b")
	assert.Len(t, want, 2)
	f.requireSettled(want)
}
