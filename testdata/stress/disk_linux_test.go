package stress

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"git-mail/testdata/scratch"
)

// ownMountsVariable tells a copy of the tests that it has a mount namespace of its own.
const ownMountsVariable = "STRESS_OWN_MOUNTS"

// diskSize has room for the mail of every try, which stays.
const diskSize = 8 << 20

// TestFullDisk tries each write on a small file system with no page free, then
// a few, and so on until the write fits.
func TestFullDisk(t *testing.T) {
	t.Parallel()
	if scratch.Outer(ownMountsVariable) == "" {
		runWithOwnMounts(t)
		return
	}
	eachKind(t, func(t *testing.T, start *store) {
		stockAndPack(start)
		disk := t.TempDir()
		require.NoError(t, syscall.Mount("tmpfs", disk, "tmpfs", 0, fmt.Sprint("size=", diskSize)))
		t.Cleanup(func() { require.NoError(t, syscall.Unmount(disk, syscall.MNT_DETACH)) })
		s := start.copyTo(t, disk)
		for _, next := range []func() *write{
			func() *write { return s.send(team...) }, s.ack, func() *write { return s.batch(packedBatch) },
		}[:scaled(2, 3)] {
			free := 0
			for ; !s.tryWithFreePages(next(), free); free += scaled(2, 1) {
				require.Less(t, free, 80, "the write never fits")
			}
			require.Positive(t, free, "the disk was not full")
		}
	})
}

func (s *store) tryWithFreePages(w *write, free int) (succeeded bool) {
	// Readers then have an index to save, and no room for it.
	s.removeIndexes()
	filler := filepath.Join(s.git.Dir, "filler")
	require.ErrorIs(s.t, os.WriteFile(filler, make([]byte, diskSize), 0o644), syscall.ENOSPC)
	info, err := os.Stat(filler)
	require.NoError(s.t, err)
	require.NoError(s.t, os.Truncate(filler, info.Size()-int64(free*os.Getpagesize())))

	p := s.try(w)
	succeeded = p.ProcessState.Success()
	if !succeeded {
		require.Contains(s.t, []string{"disk_full", "unconfirmed"}, p.failure().Code, p)
	}
	s.requireLedger("on the full disk", s.askGitMail())
	require.NoError(s.t, os.Remove(filler))
	s.requireRecovers()
	return succeeded
}

// runWithOwnMounts runs this test again in new user and mount namespaces, where
// it needs no privilege and its mounts end with it.
func runWithOwnMounts(t *testing.T) {
	self, err := os.Executable()
	require.NoError(t, err)
	cmd := exec.CommandContext(t.Context(), self, "-test.run=^"+t.Name()+"$", fmt.Sprint("-test.short=", testing.Short()))
	cmd.Env = append(os.Environ(), ownMountsVariable+"=1", binaryVariable+"="+builtBinary(t))
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	var out strings.Builder
	cmd.Stdout = &out
	cmd.Stderr = &out
	if err := cmd.Start(); err != nil {
		t.Skipf("this system allows no user namespace: %v", err)
	}
	require.NoError(t, cmd.Wait(), &out)
}
