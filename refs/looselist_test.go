//go:build linux || darwin

package refs

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// crowded gives a fixture with many loose refs and a kept list of them.
func crowded(t *testing.T) *fixture {
	t.Parallel()
	f := newFixture(t, ways[0])
	require.NoError(t, f.Update(t.Context(), func(tx *Tx) error {
		id := putCommit(tx, "first", nil)
		for i := range manyLooseRefs + 2 {
			tx.Set(fmt.Sprint("n", i), id)
		}
		return nil
	}))
	f.requireListsAsGit()
	require.FileExists(t, f.StatePath(looseListName))
	return f
}

func (f *fixture) requireListsAsGit() {
	f.t.Helper()
	listed, err := f.List(f.t.Context())
	require.NoError(f.t, err)
	byGit := f.git.Git("for-each-ref", "--format=%(refname) %(objectname)", testPrefix)
	require.Equal(f.t, parseRefList(byGit, testPrefix), listed)
}

func (f *fixture) keptRefs() int { return len(f.recallLooseList(f.looseState()).refs) }

func (f *fixture) otherCommit() ID {
	require.NoError(f.t, f.Update(f.t.Context(), f.extending("other", "other")))
	id, err := f.Get(f.t.Context(), "other")
	require.NoError(f.t, err)
	return id
}

func TestKeptListFollowsWrites(t *testing.T) {
	f := crowded(t)
	// A second write tends to give a ref the inode that it had before the first.
	for range 2 {
		require.NoError(t, f.Update(t.Context(), f.extending("more", "n1", "new")))
	}
	require.NoError(t, f.Update(t.Context(), func(tx *Tx) error {
		tx.Delete("n2")
		return nil
	}))
	require.Equal(t, manyLooseRefs, f.keptRefs())
	f.requireListsAsGit()
}

func TestKeptListEndsWhenGitMovesARef(t *testing.T) {
	f := crowded(t)
	other := f.otherCommit()
	f.git.Git("update-ref", testPrefix+"n1", string(other))
	require.NoError(t, f.Update(t.Context(), f.extending("more", "n2")))
	require.Zero(t, f.keptRefs())
	f.requireListsAsGit()
	require.NotZero(t, f.keptRefs())

	f.git.Git("pack-refs", "--all")
	f.requireListsAsGit()
	require.NoFileExists(t, f.StatePath(looseListName))
}

func TestKeptListSeesWhatGitMovesDuringAWrite(t *testing.T) {
	f := crowded(t)
	other := f.otherCommit()
	done := f.followInLooseList(&write{})
	f.git.Git("update-ref", testPrefix+"n1", string(other))
	f.git.Git("update-ref", "-d", testPrefix+"n2")
	done()
	require.NotZero(t, f.keptRefs())
	f.requireListsAsGit()
}

func TestRefOverwrittenInPlaceIsSeenOnceTheListIsOld(t *testing.T) {
	f := crowded(t)
	require.NoError(t, os.WriteFile(f.refPath("n1"), []byte(f.otherCommit()+"\n"), 0o666))
	path := f.StatePath(looseListName)
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	_, rest, _ := strings.Cut(string(text), "\t")
	old := time.Now().Add(-looseListLifetime - time.Minute)
	require.NoError(t, os.WriteFile(path, fmt.Appendf(nil, "%d\t%s", old.Unix(), rest), 0o666))
	f.requireListsAsGit()
}

func TestKeptListThatIsCutShortChangesNoAnswer(t *testing.T) {
	f := crowded(t)
	for range 2 {
		require.NoError(t, f.Update(t.Context(), f.extending("more", "n1", "n2")))
	}
	path := f.StatePath(looseListName)
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	for _, size := range []int{0, 5, len(text) / 2, len(text) - 4, len(text) - 1} {
		require.NoError(t, os.WriteFile(path, text[:size], 0o666))
		require.Zero(t, f.keptRefs())
		f.requireListsAsGit()
	}
}

func TestNoWriteGoesByAKeptValueThatIsWrong(t *testing.T) {
	f := crowded(t)
	other := f.otherCommit()
	require.NoError(t, os.WriteFile(f.refPath("n1"), []byte(other+"\n"), 0o666))
	require.NoError(t, f.Update(t.Context(), func(tx *Tx) error {
		listed, err := f.List(t.Context())
		tx.Set("renamed", listed["n1"])
		tx.Delete("n1")
		return err
	}))
	require.Equal(t, other, f.gitList()["renamed"])
}
