package refs

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
)

var (
	// ErrNoRepository means that git finds no usable repository in the folder.
	ErrNoRepository = errors.New("not a git repository")
	// ErrMissing means that an object is absent or too damaged to read.
	ErrMissing = errors.New("missing or unreadable object")
	// ErrBrokenRefs means that git cannot read the files in which it keeps the refs.
	ErrBrokenRefs = errors.New("the repository's refs are damaged")
	// ErrReadOnly means that one of [Repo.WritableDirs] cannot be written.
	ErrReadOnly = errors.New("the git directory is read-only")
	// ErrUnconfirmed means that refs moved but the update could not be
	// completed or flushed. Readers see all of it, and the next writer finishes it.
	ErrUnconfirmed = errors.New("the write took effect but could not be confirmed on disk")

	// errRefChanged means that something outside this package moved a ref
	// before the update moved any. The update is then worked out afresh.
	errRefChanged = errors.New("a ref was moved by another program")
	// errPruned means that a prune took an object of the update before it moved any
	// ref. The update is then worked out afresh.
	errPruned = errors.New("git pruned an object as it was being stored")
	// errLockLost means that another process took the write lock before the update
	// moved any ref. The update then starts again.
	errLockLost = errors.New("this process was held up, and another took its turn to write")
)

// BusyError reports a lock that was not released in time.
type BusyError struct {
	// Path is the lock file.
	Path string
	// Holder describes the process that holds it. It is empty for one of git's
	// own .lock files, which do not say.
	Holder string
}

func (e *BusyError) Error() string {
	if e.Holder == "" {
		return fmt.Sprintf("%s is held by another git process, or was left by one", e.Path)
	}
	return fmt.Sprintf("%s is held by %s", e.Path, e.Holder)
}

// markReadOnly adds [ErrReadOnly] to a refusal by the file system.
func markReadOnly(err error) error {
	refused := errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS)
	if refused && !errors.Is(err, ErrReadOnly) && !errors.Is(err, ErrUnconfirmed) {
		return fmt.Errorf("%w: %w", ErrReadOnly, err)
	}
	return err
}

// markDiskFull adds ENOSPC to a failure of git on a full disk. It finds out by
// trying, because git often does not say why it could not write.
func (r *Repo) markDiskFull(err error) error {
	var refusal *GitError
	if !errors.As(err, &refusal) {
		return err
	}
	probe := tempName(r.StatePath("space"))
	defer os.Remove(probe)
	if errors.Is(os.WriteFile(probe, make([]byte, 1<<20), 0o666), syscall.ENOSPC) {
		return fmt.Errorf("%w: %w", err, syscall.ENOSPC)
	}
	return err
}
