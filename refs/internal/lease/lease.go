// Package lease lets one process at a time hold a folder, and asks nothing of the
// file system but that a rename is atomic. It serves where the kernel's locks do
// not exclude, as in a folder that a container shares with its host.
//
// The folder holds one empty file. Its name is "free", or else says who holds
// it. To take, renew or give up the lease is to rename that file, so of all who
// try at once, one succeeds. A holder renews it several times a second. A name
// that stays the same for a whole term has lost its holder, and may be taken.
package lease

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	// defaultTerm is longer than git waits for one of its own locks, so a git
	// command that outlives a holder has ended before the lease is taken.
	defaultTerm    = 3 * time.Second
	renewalsInTerm = 12

	freeName   = "free"
	heldPrefix = "held."
)

// ErrHeld means that someone else held the lease for as long as the caller would wait.
var ErrHeld = errors.New("the lease is held")

// Request says which lease to take, and how.
type Request struct {
	// Dir is the lease's folder. It is made if need be, but its parent is not.
	Dir string
	// Group is the same for all who wait for the same kernel lock before they ask.
	Group string
	// AloneInGroup reports whether that lock really excludes. If so, a holder from
	// the caller's group is dead, and nobody need wait for its term to end.
	AloneInGroup func() bool
	// Patience bounds the wait for a holder who lives. With none, the caller still
	// waits out the term of one who seems long dead.
	Patience time.Duration
	// Share is given each folder that is made, to set its mode.
	Share func(path string)

	// term, if not 0, stands in for the default.
	term time.Duration
}

// Lease is a lease that was taken.
type Lease struct {
	request Request

	mu sync.Mutex
	// name is the file's name, or "" once the lease is given up.
	name    string
	renewal *time.Timer
}

// Take waits for the lease, and renews it until [Lease.Release].
func Take(ctx context.Context, request Request) (*Lease, error) {
	if request.term == 0 {
		request.term = defaultTerm
	}
	l := &Lease{request: request}
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.await(ctx); err != nil {
		return nil, err
	}
	l.renewal = time.AfterFunc(request.term/renewalsInTerm, l.renew)
	return l, nil
}

func (l *Lease) await(ctx context.Context) error {
	began := time.Now()
	var seen []string
	var seenSince time.Time
	hasChanged := false
	for {
		if err := l.rename(freeName); !errors.Is(err, os.ErrNotExist) {
			return err
		}
		names, err := l.request.list()
		if err != nil {
			return err
		}
		if seenSince.IsZero() || !slices.Equal(names, seen) {
			hasChanged = !seenSince.IsZero()
			seen = names
			seenSince = time.Now()
		}
		termIsOver := time.Since(seenSince) > l.request.term
		switch {
		case len(names) == 0:
			err = l.request.create(termIsOver)
		case termIsOver || l.request.heldByDeadOfGroup(names):
			if err := l.rename(names[0]); !errors.Is(err, os.ErrNotExist) {
				return err
			}
		case hasChanged && time.Since(began) >= l.request.Patience:
			return ErrHeld
		case l.request.Patience == 0 && !slices.Contains(names, freeName) && l.request.changedLately():
			return ErrHeld
		default:
			time.Sleep(rand.N(2 * time.Millisecond))
		}
		if err := errors.Join(err, ctx.Err()); err != nil {
			return err
		}
	}
}

// rename gives the file a new name of this holder's.
func (l *Lease) rename(from string) error {
	to := fmt.Sprintf("%s%s.%016x", heldPrefix, l.request.Group, rand.Uint64())
	err := os.Rename(l.request.path(from), l.request.path(to))
	if err == nil {
		l.name = to
	}
	return err
}

func (l *Lease) renew() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.name == "" {
		return
	}
	if err := l.rename(l.name); !errors.Is(err, os.ErrNotExist) {
		l.renewal.Reset(l.request.term / renewalsInTerm)
	}
}

// Lost reports whether another has taken the lease, as happens to a holder that
// was stopped for a whole term.
func (l *Lease) Lost() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	_, err := os.Lstat(l.request.path(l.name))
	return errors.Is(err, os.ErrNotExist)
}

// Release gives the lease up. If that fails, it ends as a dead holder's does.
func (l *Lease) Release() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.name == "" {
		return
	}
	l.renewal.Stop()
	_ = os.Rename(l.request.path(l.name), l.request.path(freeName))
	l.name = ""
}

func (r Request) path(name string) string { return filepath.Join(r.Dir, name) }

// list gives the names of the lease's files. There is more than one only where a
// backup was copied over the folder.
func (r Request) list() ([]string, error) {
	entries, err := os.ReadDir(r.Dir)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, err
	}
	var names []string
	for _, entry := range entries {
		if name := entry.Name(); name == freeName || strings.HasPrefix(name, heldPrefix) {
			names = append(names, name)
		}
	}
	return names, nil
}

func (r Request) heldByDeadOfGroup(names []string) bool {
	isOutsider := func(name string) bool { return !strings.HasPrefix(name, heldPrefix+r.Group+".") }
	return !slices.ContainsFunc(names, isOutsider) && r.AloneInGroup()
}

// SeemsRenewed reports whether the lease in dir has been taken or renewed within the last term.
func SeemsRenewed(dir string) bool { return Request{Dir: dir, term: defaultTerm}.changedLately() }

// changedLately compares two clocks that may disagree. So it decides only
// whether waiting is worth while, and never whether the lease may be taken.
func (r Request) changedLately() bool {
	info, err := os.Stat(r.Dir)
	return err == nil && time.Since(info.ModTime()).Abs() < r.term
}

// create puts the folder in place with its file in one step, which fails if
// anyone else has. With force, it first removes a folder that holds only strays.
func (r Request) create(force bool) error {
	temp := fmt.Sprintf("%s.%016x.tmp", r.Dir, rand.Uint64())
	if err := os.Mkdir(temp, 0o777); err != nil {
		return err
	}
	defer os.RemoveAll(temp)
	r.Share(temp)
	if err := os.WriteFile(filepath.Join(temp, freeName), nil, 0o666); err != nil {
		return err
	}
	if force {
		if err := os.RemoveAll(r.Dir); err != nil {
			return err
		}
	}
	// This removes only an empty folder.
	_ = os.Remove(r.Dir)
	if err := os.Rename(temp, r.Dir); !errors.Is(err, os.ErrExist) {
		return err
	}
	time.Sleep(time.Millisecond)
	return nil
}
