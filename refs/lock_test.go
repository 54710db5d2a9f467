package refs

import (
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWaitOutlastsTheTimeoutOnlyWhileTheHolderRuns(t *testing.T) {
	f := newFixture(t, ways[0])
	wait := func(limit time.Duration) error {
		lock, err := f.lockAfterRunningHolder(t.Context(), writeLockName, 5*time.Millisecond, limit)
		if err == nil {
			lock.Release()
		}
		return err
	}
	var busy *BusyError

	running, err := f.TryLock(writeLockName)
	require.NoError(t, err)
	require.ErrorAs(t, wait(20*time.Millisecond), &busy, "a holder that runs may still hang")
	time.AfterFunc(100*time.Millisecond, running.Release)
	require.NoError(t, wait(time.Hour))

	// A stopped holder keeps the kernel's lock, and renews nothing.
	stopped, _, err := f.lockInKernel(t.Context(), writeLockName, time.Minute)
	require.NoError(t, err)
	defer stopped.Release()
	renewedAt := time.Now().Add(-time.Minute)
	require.NoError(t, os.Chtimes(f.leasePath(writeLockName), renewedAt, renewedAt))
	assert.ErrorAs(t, wait(time.Hour), &busy)
}
