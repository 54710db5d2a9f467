// Package ledger reads a repository's chains, and makes one atomic change to
// several of them. Sending, sync and doctor all stand on it.
package ledger

import (
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"git-mail/gitmail/internal/fault"
	"git-mail/gitmail/internal/format"
	"git-mail/refs"
)

// Ledger is the chains of one repository. Set its fields before the first use;
// any number of goroutines may then use it.
type Ledger struct {
	Repo *refs.Repo
	// Now gives the time of each write.
	Now func() time.Time
	// Warn hears once of each thing that is skipped.
	Warn func(error)
	// Progress hears how work of more than a moment is going.
	Progress func(task string, done, total int)
	// Proves is behind [Ledger.FromPerson]. Package trust, which stands above this one, has what it takes.
	Proves func(*format.Message) bool
	// WithoutIndex answers every query from git's objects alone.
	WithoutIndex bool
	// Wrote is set by each write that moves a ref. Whoever sees to it that the write is synced clears it.
	Wrote atomic.Bool

	warned sync.Map
	seal   sealKey
	copies copies
}

// New gives a ledger that keeps the real time and reports nothing.
func New(repo *refs.Repo) *Ledger {
	return &Ledger{Repo: repo, Now: time.Now, Warn: func(error) {}, Progress: func(string, int, int) {}}
}

// Explain is [fault.Explain] for this repository.
func (l *Ledger) Explain(err error) error { return fault.Explain(l.Repo, err) }

// Skip reports something that is passed over.
func (l *Ledger) Skip(err error) {
	err = l.Explain(err)
	_, repeated := l.warned.LoadOrStore(err.Error(), true)
	if !repeated {
		l.Warn(err)
	}
}

// SkipChain gives nil for an error that concerns one chain only, so that a
// listing can go on. It reports the chain unless it is simply not ours.
func (l *Ledger) SkipChain(err error) error {
	err = l.Explain(err)
	if !fault.IsUnusableChain(err) {
		return err
	}
	if !errors.Is(err, fault.ForeignRef) {
		l.Skip(err)
	}
	return nil
}
