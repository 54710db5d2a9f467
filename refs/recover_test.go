package refs

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// interrupt leaves the repository as a writer does that dies after it has made
// so many locks and renamed so many of them. It gives the refs as they would
// have been after the write.
func (f *fixture) interrupt(build func(*Tx) error, locked, renamed int) map[string]ID {
	t := f.t
	ctx := t.Context()
	after := f.list()
	lock, err := f.Lock(ctx, writeLockName)
	require.NoError(t, err)
	defer lock.Release()
	file, err := f.openIntent()
	require.NoError(t, err)
	defer file.close()
	tx := newTx(f.Repo)
	require.NoError(t, build(tx))
	w := &write{lock: lock, intent: file, objects: tx.objects}
	w.moves, err = tx.moves(ctx)
	require.NoError(t, err)
	require.NoError(t, file.write(newIntent(w)))
	require.NoError(t, f.backend().stage(ctx, w))
	for i, m := range w.moves {
		after[m.Name] = m.New
		if i < locked {
			f.writeFile(f.refPath(m.Name)+".lock", string(m.New)+"\n")
		}
		if i < renamed {
			require.NoError(t, f.renameRefLock(m))
		}
	}
	return after
}

// interruptFour interrupts a write that creates new1 and new2 and then moves old1 and old2.
func (f *fixture) interruptFour(text string, locked, renamed int) (before, after map[string]ID) {
	before = f.extend("old1", "old2", "other")
	return before, f.interrupt(f.extending(text, "old1", "old2", "new1", "new2"), locked, renamed)
}

// requireSeenWithoutRepair checks what a reader sees that cannot get the lock.
func (f *fixture) requireSeenWithoutRepair(want map[string]ID) {
	f.t.Helper()
	lock, err := f.TryLock(writeLockName)
	require.NoError(f.t, err)
	defer lock.Release()
	require.Equal(f.t, want, f.list())
	for _, name := range []string{"old1", "old2", "new1", "new2", "other"} {
		id, err := f.Get(f.t.Context(), name)
		require.NoError(f.t, err)
		require.Equal(f.t, want[name], id, name)
	}
	objects, err := f.ReadAll(f.t.Context(), slices.Collect(maps.Values(want)))
	require.NoError(f.t, err)
	for _, object := range objects {
		require.Equal(f.t, object.ID, f.Hash(object.Kind, object.Data))
	}
	require.True(f.t, f.Unfinished())
}

func (f *fixture) requireOutcome(want map[string]ID) {
	f.t.Helper()
	f.requireSeenWithoutRepair(want)
	f.requireSettled(want)
}

func TestInterruptedWriteIsAllOrNothing(t *testing.T) {
	for _, at := range []struct{ locked, renamed int }{{0, 0}, {3, 0}, {4, 1}, {4, 3}, {4, 4}} {
		t.Run(fmt.Sprintf("%d locked, %d renamed", at.locked, at.renamed), func(t *testing.T) {
			eachFileWay(t, func(_ *testing.T, f *fixture) {
				want, after := f.interruptFour("entry", at.locked, at.renamed)
				if at.renamed > 0 {
					want = after
				}
				f.requireOutcome(want)
			})
		})
	}
}

func TestInterruptedReftableWrite(t *testing.T) {
	f := newFixture(t, ways[3])
	before, _ := f.interruptFour("entry", 0, 0)
	f.requireOutcome(before)

	after := f.interrupt(f.extending("entry", "old1", "new1"), 0, 0)
	script := ""
	for name, id := range after {
		script += fmt.Sprintf("update %s %s\n", f.RefName(name), id)
	}
	f.git.GitWithInput(script, "update-ref", "--stdin")
	f.requireOutcome(after)
}

func TestNextWriteBuildsOnTheInterruptedOne(t *testing.T) {
	eachFileWay(t, func(t *testing.T, f *fixture) {
		_, after := f.interruptFour("entry", 4, 1)
		f.extend("old2")
		assert.Equal(t, string(after["old2"]), f.git.Git("rev-parse", testPrefix+"old2^"))
		assert.Equal(t, after["new2"], f.gitList()["new2"])
	})
}

func TestRecoveryAfterPruning(t *testing.T) {
	for name, text := range map[string]string{"small": "entry", "large": strings.Repeat("x", 100_000)} {
		t.Run(name, func(t *testing.T) {
			eachFileWay(t, func(t *testing.T, f *fixture) {
				_, after := f.interruptFour(text, 4, 1)
				f.git.Git("gc", "--quiet", "--prune=now")
				require.Error(t, f.Plumbing(t.Context(), "cat-file", "-e", string(after["old2"])).Run())
				f.requireOutcome(after)
			})
		})
	}
}

func TestRecoveryOfAPackAfterPruning(t *testing.T) {
	eachFileWay(t, func(_ *testing.T, f *fixture) {
		after := f.interrupt(func(tx *Tx) (err error) {
			for i := 0; i < 80 && err == nil; i++ {
				err = f.extending("entry", "new1", "new2")(tx)
			}
			return err
		}, 2, 1)
		f.git.Git("gc", "--quiet", "--prune=now")
		f.requireOutcome(after)
	})
}

func TestRecoveryNeverNamesAMissingObject(t *testing.T) {
	eachFileWay(t, func(_ *testing.T, f *fixture) {
		fetched := f.git.Git("commit-tree", "-m", "reached by no ref", f.git.Git("mktree"))
		after := f.interrupt(func(tx *Tx) error {
			tx.Set("new2", putCommit(tx, "entry", nil, ID(fetched)))
			return f.extending("entry", "new1")(tx)
		}, 2, 1)
		f.git.Git("gc", "--quiet", "--prune=now")
		delete(after, "new2")
		f.requireSettled(after)
	})
}

func TestRefDeletedByHandStaysDeleted(t *testing.T) {
	for _, name := range []string{"new2", "old1", "old2"} {
		t.Run(name, func(t *testing.T) {
			eachFileWay(t, func(t *testing.T, f *fixture) {
				_, after := f.interruptFour("entry", 4, 2)
				require.NoError(t, os.Remove(f.refPath(name)))
				delete(after, name)
				f.requireOutcome(after)
			})
		})
	}
}

func TestWriteIsDroppedWhenAllThatMovedIsDeleted(t *testing.T) {
	eachFileWay(t, func(_ *testing.T, f *fixture) {
		before, _ := f.interruptFour("entry", 4, 1)
		f.git.Git("update-ref", "-d", testPrefix+"new1")
		f.git.Git("gc", "--quiet", "--prune=now")
		f.requireOutcome(before)
	})
}

func TestRecoveryAfterLocksAreRemovedByHand(t *testing.T) {
	eachFileWay(t, func(t *testing.T, f *fixture) {
		_, after := f.interruptFour("entry", 4, 1)
		for _, lock := range f.glob(f.refsDir(), "*.lock") {
			require.NoError(t, os.Remove(lock))
		}
		f.requireOutcome(after)
	})
}

// Git removes its locks when it fails halfway, and then only the writer knows
// that an absent ref was never made.
func TestRecoveryOfCreationsThatGitGaveUp(t *testing.T) {
	eachFileWay(t, func(t *testing.T, f *fixture) {
		after := f.interrupt(f.extending("entry", "new1", "new2"), 1, 1)
		file, err := f.openIntent()
		require.NoError(t, err)
		defer file.close()
		_, record, err := file.read()
		require.NoError(t, err)
		require.ErrorIs(t, f.checkNoEffect(t.Context(), &write{intent: file, moves: record.Moves}, os.ErrInvalid),
			ErrUnconfirmed)
		f.requireOutcome(after)
	})
}

func TestRecoveryLeavesAForeignLock(t *testing.T) {
	eachFileWay(t, func(t *testing.T, f *fixture) {
		before, _ := f.interruptFour("entry", 2, 0)
		for name, text := range map[string]string{"old1": "", "old2": string(before["other"]) + "\n"} {
			f.writeFile(f.refPath(name)+".lock", text)
		}
		require.NoError(t, f.Recover(t.Context()))
		assert.Equal(t, []string{f.refPath("old1") + ".lock", f.refPath("old2") + ".lock"}, f.glob(f.refsDir(), "*.lock"))
		assert.Equal(t, before, f.list())
	})
}

func TestFailedRecoveryKeepsTheWriteWhole(t *testing.T) {
	eachFileWay(t, func(t *testing.T, f *fixture) {
		_, after := f.interruptFour("entry", 4, 1)
		foreign := f.refPath("old2") + ".lock"
		f.writeFile(foreign, "")
		var busy *BusyError
		require.ErrorAs(t, f.Recover(t.Context()), &busy)
		f.requireSeenWithoutRepair(after)
		require.NoError(t, os.Remove(foreign))
		f.requireSettled(after)
	})
}

func TestTornIntentIsNoWrite(t *testing.T) {
	f := newFixture(t, ways[0])
	before, _ := f.interruptFour("entry", 0, 0)
	whole, err := os.ReadFile(f.StatePath(intentName))
	require.NoError(t, err)
	for _, torn := range [][]byte{
		nil, whole[:10], whole[:headerSize+50], bytes.Replace(whole, []byte("new1"), []byte("new3"), 1),
	} {
		f.writeFile(f.StatePath(intentName), string(torn))
		assert.False(t, f.Unfinished())
		assert.Equal(t, before, f.list())
	}
	f.requireSettled(f.extend("old1", "old2", "new1", "new2"))
}

func TestRetiredIntentKeepsNoCopy(t *testing.T) {
	f := newFixture(t, ways[0])
	for _, size := range []int{100_000, 1} {
		require.NoError(t, f.Update(t.Context(), f.extending(strings.Repeat("x", size), "a", "b")))
		kept, err := os.ReadFile(f.StatePath(intentName))
		require.NoError(t, err)
		assert.Equal(t, make([]byte, intentBlock-headerSize), kept[headerSize:])
	}
}
