package refs

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"git-mail/refs/internal/lease"
)

const (
	writeLockName = "write.lock"
	leaseFolder   = "leases.d"
	// longestWrite ends the wait for a writer that runs, and yet may hang.
	longestWrite = 5 * time.Minute
)

// Lock excludes every other holder of a lock of its name, and a crash leaves
// nothing to remove. It is the kernel's lock on a file in the private folder,
// and then a lease. The first makes waiting cheap and ends with its holder. The
// second excludes also where the first does not, as in a container's shared folder.
type Lock struct {
	file  *os.File
	lease *lease.Lease
}

// Lock waits for the lock of that name, which must have a dot in it. It gives
// up with a [*BusyError] after the configured timeout, or sooner under [WithPatience].
// With none configured, the wait for the write lock goes on while its holder runs.
func (r *Repo) Lock(ctx context.Context, name string) (*Lock, error) {
	if name == writeLockName {
		timeout, isSet := r.configuredTimeout()
		if isSet {
			return r.lock(ctx, name, timeout)
		}
		return r.lockAfterRunningHolder(ctx, name, timeout, longestWrite)
	}
	allowed, end := BeginWait(ctx, r.lockTimeout())
	defer end()
	return r.lock(ctx, name, allowed)
}

// lockAfterRunningHolder waits again after each timeout, for limit in all, unless the holder has stopped.
// A write that must be whole, such as a large batch, can take longer than is worth waiting for a stopped one.
func (r *Repo) lockAfterRunningHolder(ctx context.Context, name string, timeout, limit time.Duration) (*Lock, error) {
	began := time.Now()
	for {
		lock, err := r.lock(ctx, name, timeout)
		_, isBusy := errors.AsType[*BusyError](err)
		if !isBusy || !lease.SeemsRenewed(r.leasePath(name)) || time.Since(began) >= limit {
			return lock, err
		}
	}
}

// TryLock is like [Repo.Lock] but does not wait.
func (r *Repo) TryLock(name string) (*Lock, error) {
	return r.lock(context.Background(), name, 0)
}

// RemoveLock removes the files of a lock that nobody will need again.
func (r *Repo) RemoveLock(name string) error {
	return errors.Join(os.RemoveAll(r.StatePath(name)), os.RemoveAll(r.leasePath(name)))
}

func (r *Repo) leasePath(name string) string {
	return r.StatePath(leaseFolder, strings.ReplaceAll(filepath.ToSlash(name), "/", "+"))
}

func (r *Repo) lock(ctx context.Context, name string, patience time.Duration) (*Lock, error) {
	began := time.Now()
	lock, info, err := r.lockInKernel(ctx, name, patience)
	if err != nil {
		return nil, err
	}
	request := lease.Request{
		Dir:          r.leasePath(name),
		Group:        lockGroup(info),
		AloneInGroup: sync.OnceValue(lock.kernelExcludes),
		Share:        r.Share,
	}
	if patience > 0 {
		request.Patience = max(patience-time.Since(began), time.Millisecond)
	}
	lock.lease, err = r.takeLease(ctx, request)
	if err != nil {
		lock.Release()
		if errors.Is(err, lease.ErrHeld) {
			return nil, busy(r.StatePath(name))
		}
		return nil, markReadOnly(err)
	}
	lock.sign()
	return lock, nil
}

func (r *Repo) takeLease(ctx context.Context, request lease.Request) (*lease.Lease, error) {
	taken, err := lease.Take(ctx, request)
	if !errors.Is(err, os.ErrNotExist) {
		return taken, err
	}
	if err := r.makeDir(r.StatePath(leaseFolder)); err != nil {
		return nil, err
	}
	return lease.Take(ctx, request)
}

// lockInKernel gives a Lock without its lease, and describes its file.
func (r *Repo) lockInKernel(ctx context.Context, name string, patience time.Duration) (*Lock, os.FileInfo, error) {
	path := r.StatePath(name)
	for {
		file, err := r.openState(path)
		if err != nil {
			return nil, nil, markReadOnly(err)
		}
		if err := acquire(ctx, file, patience); err != nil {
			return nil, nil, err
		}
		lock := &Lock{file: file}
		if held := statIfAt(file, path); held != nil {
			return lock, held, nil
		}
		// Someone has removed the file meanwhile.
		lock.Release()
	}
}

// statIfAt describes an open file, or gives nil if path no longer names it.
func statIfAt(file *os.File, path string) os.FileInfo {
	held, heldErr := file.Stat()
	named, namedErr := os.Stat(path)
	if heldErr != nil || namedErr != nil || !os.SameFile(held, named) {
		return nil
	}
	return held
}

var kernelName = sync.OnceValue(func() string {
	if id := bootID(); id != "" {
		return id
	}
	host, _ := os.Hostname()
	return host
})

// lockGroup is the same for all who reach the file through one kernel and one file system.
func lockGroup(info os.FileInfo) string {
	sum := sha256.Sum256(fmt.Append(nil, kernelName(), device(info), inode(info)))
	return fmt.Sprintf("%x", sum[:8])
}

// kernelExcludes finds out by trying to take the kernel's lock a second time.
func (l *Lock) kernelExcludes() bool { return isLocked(l.file.Name()) }

// lost reports whether another process has taken the lock. That happens only
// where the kernel's lock does not exclude, to a holder that was stopped for seconds.
func (l *Lock) lost() bool { return l.lease.Lost() }

// acquire locks file, or closes it and says why not. It waits in the kernel,
// which hands a lock over far sooner than polling would.
func acquire(ctx context.Context, file *os.File, patience time.Duration) error {
	locked, err := lockFile(file, false)
	hasNoLocks := errors.Is(err, errors.ErrUnsupported) || errors.Is(err, syscall.ENOLCK)
	if locked || hasNoLocks {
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

// sign tells those who wait who holds the lock.
func (l *Lock) sign() {
	_, _ = l.file.WriteAt(fmt.Appendf(nil, "process %d (%s) since %s\n",
		os.Getpid(), filepath.Base(os.Args[0]), time.Now().UTC().Format(time.RFC3339)), 0)
}

// Release gives the lock up.
func (l *Lock) Release() {
	if l.lease != nil {
		l.lease.Release()
	}
	_ = unlockFile(l.file)
	_ = l.file.Close()
}
