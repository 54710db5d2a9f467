package refs

import (
	"os"

	"golang.org/x/sys/unix"
)

// bootID is the same in all containers on one running kernel, or "" if it is hidden.
func bootID() string {
	id, _ := readFile("/proc/sys/kernel/random/boot_id")
	return string(id)
}

// beginWriteback only gives the flush that follows a head start, and leaves any failure for that to report.
func beginWriteback(file *os.File) {
	_ = unix.SyncFileRange(int(file.Fd()), 0, 0, unix.SYNC_FILE_RANGE_WRITE)
}
