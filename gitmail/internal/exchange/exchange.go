// Package exchange syncs a repository's mail with a remote.
//
// A sync takes rounds until one succeeds. A round pulls the remote's objects and inspects them (pull.go),
// plans what each chain is to become (plan.go, and deletions.go where there is a tombstone), moves the local
// refs in one write (merge.go, but for the batches of cleanups.go), inspects what is to leave (outgoing.go), and
// pushes atomically (push.go). retired.go fits retired mailboxes into that. docs/sync.md gives the rules.
package exchange

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"git-mail/gitmail/internal/autosync"
	"git-mail/gitmail/internal/fault"
	"git-mail/gitmail/internal/ledger"
	"git-mail/gitmail/internal/peers"
	"git-mail/gitmail/internal/tips"
	"git-mail/refs"
)

// LockName is the lock that a running sync holds.
const LockName = "sync.lock"

const (
	// maxRounds bounds the tries of one sync. A try is lost to another clone's
	// push, so it is about how many clones may push at one instant.
	maxRounds = 200
	// maxStalls bounds the tries that fail though the remote has not changed.
	// Another clone's push may hold its locks, and fail too.
	maxStalls = 6
)

// errOutdated ends a round that was working from refs which have since moved, or that made work for another.
var errOutdated = fault.Busy.Errorf("the refs kept changing during the sync").Hintf("sync again")

// Options say where mail is exchanged. Package gitmail describes the fields.
type Options struct {
	Remote    string
	Progress  io.Writer
	FirstSync func(address string)
	FixDates  bool
}

// Result is what a sync did. Package gitmail describes the fields.
type Result struct {
	Remote                 string
	Pulled, Pushed         int
	PulledRefs, PushedRefs []string
	Skipped                []Skipped
	Redated                map[string]string
}

// Skipped is a ref that a sync could not use.
type Skipped struct {
	Name string
	Err  error
}

// Sync exchanges mail once. Beside an error, the result says what had been pulled by then.
func Sync(ctx context.Context, l *ledger.Ledger, options Options) (Result, error) {
	p, err := newRecordedPeer(ctx, l, options)
	if err != nil {
		return Result{}, err
	}
	result, _, err := p.sync(ctx)
	return result, err
}

// sync also gives the local refs that it has left unpushed, as they stood when it chose what to push.
func (p *peer) sync(ctx context.Context) (Result, map[string]refs.ID, error) {
	x := &exchange{
		peer:    p,
		result:  Result{Remote: p.remote.String()},
		plans:   map[sides]*plan{},
		redated: map[refs.ID]refs.ID{},
		takenIn: map[refs.ID]bool{},
	}
	lock, err := p.repo.Lock(ctx, LockName)
	if err != nil {
		return x.result, nil, p.explain(ctx, err)
	}
	defer lock.Release()
	p.repo.SweepExchanges()
	err = p.explain(ctx, x.runWithPresence(ctx))
	x.finish()
	x.recordOutcome(ctx, err)
	// The refs themselves now tell whether anything is left to push.
	p.ledger.Wrote.Store(false)
	return x.result, autosync.Moved(x.ours, x.theirs), err
}

// exchange is one sync.
type exchange struct {
	*peer
	result     Result
	quarantine *refs.Quarantine
	// ours and theirs are the refs here and on the remote, as last read.
	ours, theirs map[string]refs.ID
	// skipped says, by ref, why this round leaves it alone.
	skipped map[string]error
	plans   map[sides]*plan
	// redated gives the copy of each commit that was replaced for its date.
	redated map[refs.ID]refs.ID
	redacting
	// rewrites is nil until it is needed.
	rewrites tips.Rewrites
	// card is what this sync has yet to say of who is live here, or nil.
	card *peers.Draft
	// isPushingMail tells the push of the mail from those that may come before it, which the card must not join.
	isPushingMail bool
	// secondLooks counts the rounds given up for a listing that was caught mid-push.
	secondLooks int
	// retired is nil between rounds.
	retired *unfolding
	// takenIn has the remote's retired tips that an earlier round has pulled, to see the ref beside each in this one.
	takenIn map[refs.ID]bool
}

func (x *exchange) run(ctx context.Context) error {
	theirs, err := x.list(ctx)
	if err != nil {
		return err
	}
	if err := x.remember(); err != nil {
		return err
	}
	stamp := x.repo.Stamp()
	if x.level.holds(stamp, theirs) {
		return nil
	}
	x.level = level{}
	stalls := 0
	for round := 1; ; round++ {
		x.theirs = theirs
		start := time.Now()
		failure := x.round(ctx)
		// The channels may have been replaced though the push then failed.
		failure = cmp.Or(failure, x.movePositions(ctx), x.refusal)
		if failure == nil && len(x.skipped) == 0 && round == 1 {
			x.noteIfLevel(stamp)
		}
		worthRetrying := errors.Is(failure, errOutdated) || errors.Is(failure, refs.ErrContended)
		if !worthRetrying || round == maxRounds || stalls == maxStalls {
			return failure
		}
		// Clones that collided spread out, over a time that follows what a round costs.
		spread := time.Duration(min(round, 8)) * min(time.Since(start), time.Second)
		if err := pause(ctx, rand.N(spread+1)); err != nil {
			return err
		}
		theirs, err = x.list(ctx)
		if err != nil {
			return err
		}
		stalls++
		if !maps.Equal(theirs, x.theirs) {
			stalls = 0
		}
	}
}

func (x *exchange) round(ctx context.Context) error {
	x.skipped = map[string]error{}
	defer x.fold(ctx)
	if err := x.unfold(ctx); err != nil {
		return err
	}
	x.skipForeignNames()
	x.skipRefused()
	if err := x.skipDamaged(ctx); err != nil {
		return err
	}
	if err := x.shareRedactions(ctx); err != nil {
		return err
	}
	if x.fixDates {
		if err := x.fixTheirDates(ctx); err != nil {
			return err
		}
	}
	pushes, err := x.pullAndMerge(ctx)
	if err != nil {
		return err
	}
	if x.takeInHidden() {
		return errOutdated
	}
	if x.unlisted {
		return nil
	}
	return x.pushFolded(ctx, pushes)
}

// pullAndMerge brings this clone up to the remote, and gives what the remote then lacks.
func (x *exchange) pullAndMerge(ctx context.Context) ([]refs.Push, error) {
	differing := x.differing()
	if len(differing) == 0 {
		return nil, nil
	}
	pulled, err := x.pull(ctx, differing)
	if err != nil {
		return nil, err
	}
	if x.fixDates {
		if err := x.fixOurDates(ctx, pulled); err != nil {
			return nil, err
		}
	}
	return x.merge(ctx, pulled)
}

func (x *exchange) finish() {
	if x.quarantine != nil {
		// The next sync removes whatever is left of it.
		_ = x.quarantine.Close()
	}
	x.result.PulledRefs = sortedSet(x.result.PulledRefs)
	x.result.PushedRefs = sortedSet(x.result.PushedRefs)
	for _, name := range slices.Sorted(maps.Keys(x.skipped)) {
		x.result.Skipped = append(x.result.Skipped, Skipped{Name: name, Err: x.skipped[name]})
		x.ledger.Skip(x.skipped[name])
	}
}

func sortedSet(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
