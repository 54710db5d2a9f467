package refs

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func manyNames(count int) []string {
	names := make([]string, count)
	for i := range names {
		names[i] = fmt.Sprint("n", i)
	}
	return names
}

// round is what was sent to the drive before its cache was emptied, and how the repository then stood.
type round struct {
	sent          []string
	objects, refs int
}

// recordRounds gives the repository a disk like macOS's, and gives the rounds of one update, and what was sent after them.
func (f *fixture) recordRounds(build func(*Tx) error) (rounds []round, unfinished []string) {
	var mu sync.Mutex
	f.disk.send = func(file *os.File) error {
		mu.Lock()
		defer mu.Unlock()
		path, err := filepath.Rel(f.CommonDir(), file.Name())
		unfinished = append(unfinished, filepath.ToSlash(path))
		return err
	}
	f.disk.empty = func(*os.File) error {
		objects := len(f.glob(f.objectsDir(), "??", "[0-9a-f]*")) + len(f.glob(f.objectsDir(), "pack", "pack-*.idx"))
		rounds = append(rounds, round{sent: unfinished, objects: objects, refs: len(f.gitList())})
		unfinished = nil
		return nil
	}
	require.NoError(f.t, f.Update(f.t.Context(), build))
	return rounds, unfinished
}

func countWith(paths []string, part string) int {
	return len(slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !strings.Contains(path, part) }))
}

func TestAnyWriteEmptiesTheDrivesCacheThreeTimes(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows flushes no folders")
	}
	t.Parallel()
	for refs, files := range map[int]struct{ sent, named int }{1: {3, 3}, 20: {22, 22}, 1000: {2, 1}} {
		f := newFixture(t, ways[0])
		// This is the repository's first write, which also makes folders and a secret.
		rounds, unfinished := f.recordRounds(func(tx *Tx) error {
			return errors.Join(tx.CreateSecret(f.StatePath("secret.key"), nil), f.extending("entry", manyNames(refs)...)(tx))
		})
		require.Len(t, rounds, 3)
		assert.Empty(t, unfinished)

		contents, names, moves := rounds[0], rounds[1], rounds[2]
		assert.Equal(t, []int{0, 0}, []int{contents.objects, contents.refs}, "nothing has its name yet")
		assert.Equal(t, files.sent, countWith(contents.sent, "/tmp_"))
		assert.Equal(t, refs, countWith(contents.sent, stagedPrefix))
		assert.Subset(t, contents.sent, []string{".", "refs", "store", "store/" + intentName})
		assert.Equal(t, 1, countWith(contents.sent, "secret.key"))

		assert.Equal(t, []int{files.named, 0}, []int{names.objects, names.refs}, "no ref has moved yet")
		for _, folder := range f.glob(f.objectsDir(), "*") {
			if holdsAny := len(f.glob(folder, "*")) > 0; holdsAny {
				assert.Contains(t, names.sent, "objects/"+filepath.Base(folder))
			}
		}
		assert.Equal(t, round{sent: []string{"refs/store"}, objects: files.named, refs: refs}, moves)
		f.requireSettled(f.list())
	}
}

func TestAWriteFailsIfTheDrivesCacheCannotBeEmptied(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows flushes no folders")
	}
	t.Parallel()
	f := newFixture(t, ways[0])
	f.disk.empty = func(*os.File) error { return assert.AnError }
	require.ErrorIs(t, f.Update(t.Context(), f.extending("entry", "a")), assert.AnError)
	assert.Empty(t, f.gitList())
}

func TestOnlyAPassingFailureIsTriedAgain(t *testing.T) {
	inUse := errors.New("in use")
	try := func(patience time.Duration, outcomes ...error) (left int, err error) {
		err = retryWhile(func(err error) bool { return errors.Is(err, inUse) }, patience, func() error {
			outcome := outcomes[0]
			outcomes = outcomes[1:]
			return outcome
		})
		return len(outcomes), err
	}
	left, err := try(time.Second, inUse, inUse, nil, inUse)
	assert.Equal(t, []any{1, nil}, []any{left, err})
	left, err = try(time.Second, inUse, assert.AnError, nil)
	assert.Equal(t, []any{1, assert.AnError}, []any{left, err})
	left, err = try(3*time.Millisecond, inUse, inUse, inUse, nil)
	assert.Equal(t, []any{1, inUse}, []any{left, err})
}

func TestARoundWritesItsFilesBeforeItSendsAny(t *testing.T) {
	var mu sync.Mutex
	var steps []string
	writing := func(failure error) job {
		return func() (func() error, error) {
			steps = append(steps, "write")
			return func() error {
				mu.Lock()
				defer mu.Unlock()
				steps = append(steps, "send")
				return nil
			}, failure
		}
	}
	err := writeThenSend([]job{writing(nil), writing(nil), writing(assert.AnError), writing(nil)})
	require.ErrorIs(t, err, assert.AnError)
	assert.Equal(t, []string{"write", "write", "write", "send", "send"}, steps, "what was opened is still closed")
}

func TestAFailedFlushLeavesNoGitHoldingTheWriteLock(t *testing.T) {
	eachOf(t, ways[3:], func(t *testing.T, f *fixture) {
		require.NoError(t, f.Update(t.Context(), f.extending("first", "a")))
		before := f.gitList()
		lock, err := f.Lock(t.Context(), writeLockName)
		require.NoError(t, err)
		defer lock.Release()
		intent, err := f.openIntent()
		require.NoError(t, err)
		defer intent.close()
		f.disk.send = func(*os.File) error { return assert.AnError }
		failed := &write{lock: lock, intent: intent, moves: []move{{Name: "b", New: before["a"]}}}
		require.ErrorIs(t, f.backend().stage(t.Context(), failed), assert.AnError)
		assert.Nil(t, failed.updater)
		assert.Equal(t, before, f.gitList())
	})
}
