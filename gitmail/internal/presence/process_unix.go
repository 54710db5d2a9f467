//go:build unix

package presence

import (
	"errors"
	"syscall"
)

// isUnused reports whether the kernel says that no process has that id.
func isUnused(pid int) bool { return errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) }
