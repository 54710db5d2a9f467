package main

import (
	"errors"
	"os/exec"

	"golang.org/x/sys/unix"
)

// peakResident adopts the processes that cmd leaves behind, so that they count too.
func peakResident(cmd *exec.Cmd) (int64, error) {
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return 0, err
	}
	if err := cmd.Run(); err != nil {
		return 0, err
	}
	// Wait until no child is left.
	for {
		_, err := unix.Wait4(-1, nil, 0, nil)
		if err != nil && !errors.Is(err, unix.EINTR) {
			break
		}
	}
	var usage unix.Rusage
	err := unix.Getrusage(unix.RUSAGE_CHILDREN, &usage)
	return int64(usage.Maxrss) << 10, err //nolint:unconvert // It has 32 bits on some machines.
}
