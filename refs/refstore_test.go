package refs

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"git-mail/testdata/scratch"
)

func needReftable(t *testing.T) {
	if !scratch.HasReftable() {
		t.Skip("this git has no reftable")
	}
}

func TestOpenRepoFollowsAMigration(t *testing.T) {
	needReftable(t)
	eachWay(t, func(t *testing.T, f *fixture) {
		f.extend("a")
		moved := f.Watch(t.Context())
		formats := []string{"reftable", "files"}
		if f.usesReftable() {
			formats = []string{"files", "reftable"}
		}
		for i, format := range formats {
			f.git.Git("refs", "migrate", "--ref-format="+format)
			require.NoError(t, f.Update(t.Context(), f.extending("entry", "a", "b")))
			assert.Equal(t, i+2, f.entries("a"))

			require.NoError(t, f.openAt(f.git.Dir).Update(t.Context(), f.extending("entry", "c")))
			<-moved
			f.requireSettled(f.gitList())
		}
	})
}

func TestWriteThatAMigrationOvertakesIsMadeAgain(t *testing.T) {
	needReftable(t)
	f := newFixture(t, ways[0])
	f.extend("a")
	builds := 0
	require.NoError(t, f.Update(t.Context(), func(tx *Tx) error {
		err := f.extending("entry", "a", "b")(tx)
		builds++
		if builds == 1 {
			f.git.Git("refs", "migrate", "--ref-format=reftable")
		}
		return err
	}))
	assert.Equal(t, 2, f.entries("a"))
	assert.Equal(t, 1, f.entries("b"))
	f.requireSettled(f.gitList())
}

func TestRepositoryThatHasGoneOrChangedItsHashFailsAloud(t *testing.T) {
	for _, again := range [][]string{nil, {"init", "--quiet", "--object-format=sha256"}} {
		f := newFixture(t, ways[0])
		f.extend("a")
		require.NoError(t, os.RemoveAll(f.CommonDir()))
		if again != nil {
			f.git.Git(again...)
		}
		_, err := f.List(t.Context())
		require.ErrorIs(t, err, ErrNoRepository)
		require.ErrorIs(t, f.Update(t.Context(), f.extending("entry", "a")), ErrNoRepository)
	}
}

func TestRefsAreWhereTheEnvironmentTellsGit(t *testing.T) {
	for _, format := range []string{"files", "reftable"} {
		t.Run(format, func(t *testing.T) {
			needReftable(t)
			f := newFixture(t, ways[0])
			f.extend("own")
			elsewhere := scratch.New(t, "--bare", "--ref-format="+format)
			t.Setenv(refBackendEnv, format+"://"+elsewhere.Dir)
			f.reopen()
			require.Equal(t, f.gitList(), f.list())
			for range 2 {
				require.NoError(t, f.Update(t.Context(), f.extending("entry", "a", "b")))
				require.Equal(t, f.gitList(), f.list())
			}
			assert.Equal(t, 2, f.entries("a"))

			hub := filepath.Join(t.TempDir(), "hub")
			create := exec.Command("git", "init", "--quiet", "--bare", hub)
			create.Env = withoutRefBackend(os.Environ())
			require.NoError(t, create.Run())
			remote, err := f.Remote(t.Context(), hub)
			require.NoError(t, err)
			require.NoError(t, remote.Push(t.Context(), []Push{{Name: "pushed", New: f.list()["a"]}}))
			assert.FileExists(t, filepath.Join(hub, f.RefName("pushed")))
			assert.NotContains(t, f.list(), "pushed")
		})
	}
}

func TestRefBackendThatGitIgnoresIsIgnored(t *testing.T) {
	f := newFixture(t, ways[0])
	want := f.extend("a")
	t.Setenv(refBackendEnv, "reftable://"+t.TempDir())
	if out, _ := f.Plumbing(t.Context(), "for-each-ref").Output(); len(out) == 0 {
		t.Skip("this git heeds the variable")
	}
	f.reopen()
	f.requireSettled(want)
	f.requireSettled(f.extend("a"))
}

// Each ref is packed with an older value, which a wrong reading of the loose file would bring back.
func TestLooseRefIsReadAsGitReadsIt(t *testing.T) {
	eachFileWay(t, func(t *testing.T, f *fixture) {
		older := f.extend("a")["a"]
		f.git.Git("pack-refs", "--all")
		id := string(f.extend("a")["a"])
		wrongLength := (id + id)[:104-len(id)]
		for _, text := range []string{
			id, id + "\r\n", id + " and a remark\n", strings.ToUpper(id) + "\n", id + "\n" + string(older) + "\n",
			"", "\n", " " + id + "\n", id + "x\n", id[1:] + "\n", wrongLength + "\n", "\ufeff" + id + "\n",
			strings.Repeat("0", len(id)) + "\n", strings.Repeat("\x00", len(id)+1),
		} {
			f.writeFile(f.refPath("a"), text)
			want := NotAnID
			out, _ := f.Plumbing(t.Context(), "rev-parse", "--verify", "--quiet", f.RefName("a")+"^{commit}").Output()
			if len(out) > 0 {
				want = ID(strings.TrimSpace(string(out)))
			}
			got, err := f.Get(t.Context(), "a")
			require.NoError(t, err, "%q", text)
			assert.Equal(t, want, got, "%q", text)
			assert.Equal(t, map[string]ID{"a": want}, f.list(), "%q", text)
			if want == NotAnID {
				_, broken := f.IsBroken("a")
				assert.True(t, broken, "%q", text)
			}
		}

		require.NoError(t, os.Remove(f.refPath("a")))
		require.NoError(t, os.MkdirAll(f.refPath("a/empty"), 0o755))
		assert.Equal(t, map[string]ID{"a": older}, f.list(), "an empty folder is no ref")
		f.requireSettled(f.extend("a"))

		for _, target := range []string{"refs/heads/none", f.RefName("a")} {
			require.NoError(t, os.Symlink(target, f.refPath("link")))
			assert.Equal(t, NotAnID, f.list()["link"], target)
			require.NoError(t, os.Remove(f.refPath("link")))
		}
	})
}

func TestRefThatNamesAMissingObjectIsStillListed(t *testing.T) {
	eachFileWay(t, func(t *testing.T, f *fixture) {
		want := f.extend("a", "b")
		f.git.ForgetRecentWrites()
		require.NoError(t, os.Remove(f.loosePath(want["a"])))
		assert.Equal(t, want, f.list())
	})
}

func TestDamagedPackedRefsAreDamage(t *testing.T) {
	eachFileWay(t, func(t *testing.T, f *fixture) {
		id := string(f.extend("a", "b")["a"])
		f.git.Git("pack-refs", "--all")
		path := filepath.Join(f.CommonDir(), "packed-refs")
		data, err := os.ReadFile(path)
		require.NoError(t, err)
		whole := string(data)
		for _, text := range []string{
			whole[:len(whole)-1], strings.Replace(whole, id, "x"+id[1:], 1), strings.Replace(whole, id, id[2:], 1),
			"# a remark\n" + whole, strings.Repeat("\x00", len(whole)),
		} {
			f.writeFile(path, text)
			require.Error(t, f.Plumbing(t.Context(), "for-each-ref").Run(), "%q", text)
			_, err := f.Get(t.Context(), "a")
			require.ErrorIs(t, err, ErrBrokenRefs, "%q", text)
			require.ErrorIs(t, f.Update(t.Context(), f.extending("entry", "a")), ErrBrokenRefs, "%q", text)
		}
		f.writeFile(path, strings.Replace(whole, id, strings.ToUpper(id), 1))
		f.requireSettled(f.gitList())
	})
}

func TestDamagedReftableIsDamage(t *testing.T) {
	f := newFixture(t, ways[3])
	f.extend("a")
	for _, table := range f.glob(f.refsDir(), "*.ref") {
		require.NoError(t, os.Truncate(table, 50))
	}
	f.reopen()
	_, err := f.List(t.Context())
	require.ErrorIs(t, err, ErrBrokenRefs)
}

func TestLockThatTheKernelDoesNotEnforceStillExcludes(t *testing.T) {
	f := newFixture(t, ways[0])
	held, err := f.TryLock("some.lock")
	require.NoError(t, err)
	require.NoError(t, unlockFile(held.file))
	// As from another machine, whose locks this kernel does not see.
	require.NoError(t, os.Rename(f.StatePath("some.lock"), f.StatePath("theirs.lock")))
	var busy *BusyError
	_, err = f.lock(t.Context(), "some.lock", time.Millisecond)
	require.ErrorAs(t, err, &busy)
	held.Release()
	next, err := f.TryLock("some.lock")
	require.NoError(t, err)
	next.Release()
}

func TestWriterThatLosesItsLockStartsAgain(t *testing.T) {
	eachWay(t, func(t *testing.T, f *fixture) {
		f.extend("a", "b")
		builds := 0
		require.NoError(t, f.Update(t.Context(), func(tx *Tx) error {
			err := f.extending("entry", "a", "b")(tx)
			builds++
			if builds == 1 {
				require.NoError(t, f.RemoveLock(writeLockName))
				require.NoError(t, f.openAt(f.git.Dir).Update(t.Context(), f.extending("entry", "b")))
			}
			return err
		}))
		assert.Equal(t, 2, builds)
		assert.Equal(t, 2, f.entries("a"))
		assert.Equal(t, 3, f.entries("b"))
		f.requireSettled(f.list())
	})
}
