package refs

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"git-mail/testdata/scratch"
)

func TestMain(m *testing.M) { os.Exit(scratch.Main(m)) }

const (
	testPrefix = "refs/store/"
	// eventually bounds the wait for something that must happen.
	eventually = time.Minute
)

// way is a kind of repository and a way into it.
type way struct {
	name         string
	init         []string
	plumbingOnly bool
}

var ways = []way{
	{name: "in-process"},
	{name: "plumbing", plumbingOnly: true},
	{name: "sha256", init: []string{"--object-format=sha256"}},
	{name: "reftable", init: []string{"--ref-format=reftable"}},
}

// fixture is a scratch repository, as git and as this package see it.
type fixture struct {
	*Repo
	t   *testing.T
	git *scratch.Repo
	way way
}

func newFixture(t *testing.T, w way) *fixture {
	t.Helper()
	if w.name == "reftable" && !scratch.HasReftable() {
		t.Skip("this git has no reftable")
	}
	f := &fixture{t: t, git: scratch.New(t, w.init...), way: w}
	f.git.Git("config", "store.lockTimeout", "300")
	f.reopen()
	return f
}

func eachOf(t *testing.T, ways []way, test func(*testing.T, *fixture)) {
	t.Parallel()
	for _, w := range ways {
		t.Run(w.name, func(t *testing.T) {
			t.Parallel()
			test(t, newFixture(t, w))
		})
	}
}

func eachWay(t *testing.T, test func(*testing.T, *fixture)) { eachOf(t, ways, test) }

// eachFileWay leaves out reftable, where git moves all refs in one step.
func eachFileWay(t *testing.T, test func(*testing.T, *fixture)) { eachOf(t, ways[:3], test) }

func (f *fixture) openAt(dir string) *Repo {
	f.t.Helper()
	r, err := Open(f.t.Context(), dir, Options{
		Namespace: "store", ConfigSection: "store", PlumbingOnly: f.way.plumbingOnly,
	})
	require.NoError(f.t, err)
	f.t.Cleanup(func() { r.Close() })
	return r
}

func (f *fixture) reopen() { f.Repo = f.openAt(f.git.Dir) }

func (f *fixture) configure(key, value string) {
	f.git.Git("config", key, value)
	f.reopen()
}

func putCommit(tx *Tx, message string, files []TreeEntry, parents ...ID) ID {
	who := Signature{Name: "test", Email: "test@example.com", Time: 1}
	commit := Commit{Tree: tx.Put(KindTree, EncodeTree(files)), Author: who, Committer: who, Message: message + "\n"}
	for _, parent := range parents {
		if parent != "" {
			commit.Parents = append(commit.Parents, parent)
		}
	}
	return tx.Put(KindCommit, commit.Encode())
}

// extending builds an update that adds to each named ref a commit of its own,
// with text and a shared second parent.
func (f *fixture) extending(text string, names ...string) func(*Tx) error {
	return func(tx *Tx) error {
		shared := putCommit(tx, "shared "+rand.Text(), nil)
		for _, name := range names {
			old, err := tx.Get(f.t.Context(), name)
			if err != nil {
				return err
			}
			tx.Set(name, putCommit(tx, text+"\n\n"+name, nil, old, shared))
		}
		return nil
	}
}

func (f *fixture) extend(names ...string) map[string]ID {
	f.t.Helper()
	require.NoError(f.t, f.Update(f.t.Context(), f.extending("entry", names...)))
	return f.list()
}

// entries counts the times that a ref has been extended.
func (f *fixture) entries(name string) int {
	return len(strings.Fields(f.git.Git("rev-list", "--grep=^entry", testPrefix+name)))
}

func (f *fixture) list() map[string]ID {
	f.t.Helper()
	found, err := f.List(f.t.Context())
	require.NoError(f.t, err)
	return found
}

// gitList gives the namespace as git sees it.
func (f *fixture) gitList() map[string]ID {
	found := map[string]ID{}
	for line := range strings.Lines(f.git.Git("for-each-ref", "--format=%(refname:lstrip=2) %(objectname)", testPrefix)) {
		fields := strings.Fields(line)
		found[fields[0]] = ID(fields[1])
	}
	return found
}

// requireSettled checks that the refs are as wanted, to us and to git, and that
// nothing is left for anyone to clear up.
func (f *fixture) requireSettled(want map[string]ID) {
	f.t.Helper()
	require.Equal(f.t, want, f.list())
	require.Equal(f.t, want, f.gitList())
	require.False(f.t, f.Unfinished())
	require.Empty(f.t, f.glob(f.refsDir(), "*.lock"))
	require.Empty(f.t, f.glob(f.objectsDir(), "pack", "*.keep"))
	f.git.Fsck()
}

func (f *fixture) glob(elem ...string) []string {
	paths, err := filepath.Glob(filepath.Join(elem...))
	require.NoError(f.t, err)
	return paths
}

func (f *fixture) writeFile(path, text string) {
	f.t.Helper()
	require.NoError(f.t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(f.t, os.WriteFile(path, []byte(text), 0o755))
}

func (f *fixture) commitCode() ID {
	f.git.Git("commit", "--quiet", "--allow-empty", "--message", rand.Text())
	return ID(f.git.Git("rev-parse", "HEAD"))
}
