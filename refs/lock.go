package refs

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

const writeLockName = "write.lock"

// Lock is a kernel lock on a file in the private folder. It ends with its
// holder, so a crash leaves nothing to remove.
type Lock struct{ file *os.File }

// Lock waits for the lock of that name, which must have a dot in it. It gives
// up with a [*BusyError] after the configured timeout.
func (r *Repo) Lock(ctx context.Context, name string) (*Lock, error) {
	return r.lock(ctx, name, r.lockTimeout())
}

// TryLock is like [Repo.Lock] but does not wait.
func (r *Repo) TryLock(name string) (*Lock, error) {
	return r.lock(context.Background(), name, 0)
}

func (r *Repo) lock(ctx context.Context, name string, patience time.Duration) (*Lock, error) {
	for {
		file, err := r.openState(r.StatePath(name))
		if err != nil {
			return nil, markReadOnly(err)
		}
		if err := acquire(ctx, file, patience); err != nil {
			return nil, err
		}
		lock := &Lock{file: file}
		if lock.isCurrent() {
			lock.sign()
			return lock, nil
		}
		lock.Release()
	}
}

// acquire locks file, or closes it and says why not. It waits in the kernel,
// which hands a lock over far sooner than polling would.
func acquire(ctx context.Context, file *os.File, patience time.Duration) error {
	locked, err := lockFile(file, false)
	if locked {
		return nil
	}
	if err != nil || patience == 0 {
		_ = file.Close()
		if err != nil {
			return &os.PathError{Op: "lock", Path: file.Name(), Err: err}
		}
		return busy(file.Name())
	}
	outcome := make(chan error)
	abandoned := make(chan struct{})
	defer close(abandoned)
	go func() {
		_, err := lockFile(file, true)
		select {
		case outcome <- err:
			if err == nil {
				return
			}
		case <-abandoned:
		}
		_ = file.Close()
	}()
	select {
	case err := <-outcome:
		return err
	case <-time.After(patience):
		return busy(file.Name())
	case <-ctx.Done():
		return ctx.Err()
	}
}

func busy(path string) error {
	text, _ := readFile(path)
	holder, _, _ := bytes.Cut(text, []byte("\n"))
	if len(holder) == 0 {
		holder = []byte("another process")
	}
	return &BusyError{Path: path, Holder: string(holder)}
}

// isCurrent reports whether the locked file is still the one at its path.
func (l *Lock) isCurrent() bool {
	held, err := l.file.Stat()
	if err != nil {
		return false
	}
	named, err := os.Stat(l.file.Name())
	return err == nil && os.SameFile(held, named)
}

// sign tells those who wait who holds the lock.
func (l *Lock) sign() {
	_, _ = l.file.WriteAt(fmt.Appendf(nil, "process %d (%s) since %s\n",
		os.Getpid(), filepath.Base(os.Args[0]), time.Now().UTC().Format(time.RFC3339)), 0)
}

// Release gives the lock up.
func (l *Lock) Release() {
	_ = unlockFile(l.file)
	_ = l.file.Close()
}
