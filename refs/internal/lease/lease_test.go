package lease

import (
	"context"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// newRequest asks as where the kernel's lock does not exclude, with a term that no test outlasts.
func newRequest(t *testing.T) Request {
	return Request{
		Dir: filepath.Join(t.TempDir(), "lease"), Group: "ours", AloneInGroup: func() bool { return false },
		Patience: time.Hour, Share: func(string) {}, term: time.Hour,
	}
}

// takeAndStop leaves the lease as a holder does that is stopped or dead.
func takeAndStop(t *testing.T, request Request) *Lease {
	held, err := Take(t.Context(), request)
	require.NoError(t, err)
	held.renewal.Stop()
	return held
}

func TestOneHolderAtATimeFromTheFirstUse(t *testing.T) {
	request := newRequest(t)
	var holders atomic.Int32
	var all sync.WaitGroup
	for range 8 {
		all.Go(func() {
			for range 20 {
				held, err := Take(t.Context(), request)
				if err != nil {
					t.Error(err)
					return
				}
				assert.EqualValues(t, 1, holders.Add(1))
				time.Sleep(100 * time.Microsecond)
				holders.Add(-1)
				held.Release()
			}
		})
	}
	all.Wait()
	left, err := filepath.Glob(filepath.Join(request.Dir+"*", "*"))
	require.NoError(t, err)
	assert.Equal(t, []string{request.path(freeName)}, left)
}

func TestDeadHolderOfTheGroupIsNotWaitedFor(t *testing.T) {
	request := newRequest(t)
	dead := takeAndStop(t, request)
	request.Patience = 0
	_, err := Take(t.Context(), request)
	require.ErrorIs(t, err, ErrHeld, "the kernel's lock proves nothing")

	request.AloneInGroup = func() bool { return true }
	outsider := request
	outsider.Group = "theirs"
	_, err = Take(t.Context(), outsider)
	require.ErrorIs(t, err, ErrHeld, "another kernel's lock proves nothing")
	require.False(t, dead.Lost())

	takeAndStop(t, request)
	assert.True(t, dead.Lost())
}

func TestSilentHolderLosesTheLeaseAfterItsTerm(t *testing.T) {
	for name, patience := range map[string]time.Duration{"patient": time.Hour, "hurried": 1, "only trying": 0} {
		t.Run(name, func(t *testing.T) {
			request := newRequest(t)
			stopped := takeAndStop(t, request)
			require.NoError(t, os.Chtimes(request.Dir, time.Time{}, time.Now().Add(-time.Hour)))
			request.Patience = patience
			request.term = 20 * time.Millisecond
			next, err := Take(t.Context(), request)
			require.NoError(t, err)
			defer next.Release()
			assert.True(t, stopped.Lost())
			stopped.Release()
			assert.NoFileExists(t, request.path(freeName), "it cannot give up what it has lost")
		})
	}
}

func TestLiveHolderIsWaitedForOnlyAsLongAsAsked(t *testing.T) {
	request := newRequest(t)
	quick := request
	quick.term = 20 * time.Millisecond
	held, err := Take(t.Context(), quick)
	require.NoError(t, err)
	defer held.Release()

	request.Patience = time.Millisecond
	_, err = Take(t.Context(), request)
	require.ErrorIs(t, err, ErrHeld)
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = Take(ended, request)
	require.ErrorIs(t, err, context.Canceled)
	assert.False(t, held.Lost())
}

func TestFolderThatLostItsFileIsMadeAgain(t *testing.T) {
	for _, strays := range [][]string{nil, {".DS_Store"}} {
		request := newRequest(t)
		request.term = 20 * time.Millisecond
		require.NoError(t, os.Mkdir(request.Dir, 0o777))
		for _, name := range strays {
			require.NoError(t, os.WriteFile(request.path(name), nil, 0o666))
		}
		held, err := Take(t.Context(), request)
		require.NoError(t, err)
		held.Release()
		assert.FileExists(t, request.path(freeName))
	}
}
