package refs

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// pruneBeside does what a `git prune --expire=now` does that began before the
// writes: it runs with the refs as they were.
func (f *fixture) pruneBeside(writes func()) {
	before := f.list()
	writes()
	after := f.list()
	for name := range after {
		f.git.Git("update-ref", "-d", f.RefName(name))
	}
	for name, id := range before {
		f.git.Git("update-ref", f.RefName(name), string(id))
	}
	f.git.Git("prune", "--expire=now")
	for name, id := range after {
		f.writeFile(f.refPath(name), string(id)+"\n")
	}
}

func (f *fixture) gitHas(id ID) bool {
	return f.Plumbing(f.t.Context(), "cat-file", "-e", string(id)).Run() == nil
}

func (f *fixture) journalHolds(id ID) bool { return objectsIn(f.journalText())[id] }

func TestAnyReadOrWritePutsBackWhatAPruneTook(t *testing.T) {
	for name, next := range map[string]func(*fixture){
		"read": func(f *fixture) {
			_, err := f.Get(f.t.Context(), "other")
			require.NoError(f.t, err)
		},
		"write": func(f *fixture) { require.NoError(f.t, f.Update(f.t.Context(), f.extending("entry", "other"))) },
	} {
		t.Run(name, func(t *testing.T) {
			eachFileWay(t, func(t *testing.T, f *fixture) {
				f.extend("a", "other")
				var tips map[string]ID
				f.pruneBeside(func() {
					f.extend("a", "b")
					tips = f.extend("a")
				})
				require.False(t, f.gitHas(tips["a"]))
				f.reopen()
				next(f)
				f.git.Fsck()
				assert.Equal(t, 3, f.entries("a"))
				assert.Equal(t, 1, f.entries("b"))
				assert.False(t, f.wasPruned())
			})
		})
	}
}

func TestObjectIsPutBackWhileThePruneStillRuns(t *testing.T) {
	eachWay(t, func(t *testing.T, f *fixture) {
		tips := f.extend("a", "b")
		require.NoError(t, os.Remove(f.loosePath(tips["a"])))
		require.NoError(t, os.Remove(f.loosePath(tips["b"])))
		lock, err := f.TryLock(writeLockName)
		require.NoError(t, err)
		f.requireReadable(tips["a"], "entry")
		require.False(t, f.gitHas(tips["a"]), "only a holder of the lock writes")
		lock.Release()
		f.requireSettled(tips)
	})
}

func TestJournalOutlastsItsPeriodOnce(t *testing.T) {
	f := newFixture(t, ways[0])
	var tips []ID
	for range 3 {
		tips = append(tips, f.extend("a")["a"])
		require.NoError(t, os.Chtimes(f.StatePath(journalName), time.Time{}, time.Now().Add(-time.Hour)))
	}
	assert.False(t, f.journalHolds(tips[0]))
	assert.True(t, f.journalHolds(tips[1]))
	assert.True(t, f.journalHolds(tips[2]))
}

func TestLargeBlobIsPutBackAndGoesWithItsRef(t *testing.T) {
	f := newFixture(t, ways[0])
	text := strings.Repeat("x", largeBlob+1)
	var blob ID
	f.pruneBeside(func() { blob = f.attach([]byte(text)) })
	require.False(t, f.gitHas(blob))
	assert.Less(t, len(f.journalText()), largeBlob)
	names := f.list()
	assert.Equal(t, text, f.git.Git("cat-file", "blob", string(blob)))

	require.NoError(t, f.Update(t.Context(), func(tx *Tx) error {
		for name := range names {
			tx.Delete(name)
		}
		return nil
	}))
	assert.NoFileExists(t, f.largeBlobPath(blob))
}

func TestTornRecordHidesNoOther(t *testing.T) {
	f := newFixture(t, ways[0])
	f.extend("a")
	require.NoError(t, os.Truncate(f.StatePath(journalName), 100))
	f.pruneBeside(func() { f.extend("a") })
	f.requireSettled(f.list())
}

func TestJournalKeepsNothingThatWasGivenUp(t *testing.T) {
	for name, giveUp := range map[string]func(*fixture){
		"deleted": func(f *fixture) {
			require.NoError(f.t, f.Update(f.t.Context(), func(tx *Tx) error {
				tx.Delete("a")
				return nil
			}))
		},
		"replaced": func(f *fixture) {
			require.NoError(f.t, f.Update(f.t.Context(), func(tx *Tx) error {
				tx.Set("a", putCommit(tx, "afresh", nil))
				return nil
			}))
		},
		"deleted by hand, begun again and pruned": func(f *fixture) {
			f.git.Git("update-ref", "-d", f.RefName("a"))
			f.extend("a")
			f.git.Git("prune", "--expire=now")
			f.list()
		},
	} {
		t.Run(name, func(t *testing.T) {
			eachWay(t, func(t *testing.T, f *fixture) {
				tips := f.extend("a", "b")
				giveUp(f)
				assert.False(t, f.journalHolds(tips["a"]))
				assert.True(t, f.journalHolds(tips["b"]))
				f.git.Git("prune", "--expire=now")
				f.list()
				assert.False(t, f.gitHas(tips["a"]))
			})
		})
	}
}

func TestFailedWriteIsNotPutBack(t *testing.T) {
	f := newFixture(t, ways[0])
	before := f.extend("a")
	var failed ID
	builds := 0
	require.NoError(t, f.Update(t.Context(), func(tx *Tx) error {
		builds++
		if builds > 1 {
			return nil
		}
		_, err := tx.Get(t.Context(), "b")
		f.git.Git("update-ref", f.RefName("b"), string(before["a"]))
		failed = putCommit(tx, "never stored", nil, before["a"])
		tx.Set("a", failed)
		tx.Set("b", putCommit(tx, "in the way", nil))
		return err
	}))
	require.True(t, f.journalHolds(failed))
	f.git.Git("prune", "--expire=now")
	f.list()
	assert.False(t, f.gitHas(failed))
}

func TestGitTakesNoNoticeOfTheSentinel(t *testing.T) {
	f := newFixture(t, ways[0])
	f.extend("a")
	require.FileExists(t, f.sentinelPath())
	assert.Contains(t, f.git.Git("count-objects", "-v"), "\ngarbage: 0")
	f.git.Fsck()
	f.git.Git("gc", "--quiet")
	assert.False(t, f.wasPruned())
	f.git.Git("gc", "--quiet", "--prune=now")
	assert.True(t, f.wasPruned())
}

func TestOwnCopyIsKeptOfWhatCouldBeBorrowed(t *testing.T) {
	eachWay(t, func(t *testing.T, f *fixture) {
		lender := newFixture(t, f.way)
		lent := lender.attach([]byte("lent"))
		f.writeFile(f.objectsDir()+"/info/alternates", lender.objectsDir()+"\n")
		require.Equal(t, lent, f.attach([]byte("lent")))
		require.NoError(t, os.Remove(f.objectsDir()+"/info/alternates"))
		assert.Equal(t, "lent", strings.TrimSpace(f.git.Git("cat-file", "blob", string(lent))))
		f.git.Fsck()
	})
}
