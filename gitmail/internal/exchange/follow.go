package exchange

import (
	"context"
	"errors"
	"maps"
	"time"

	"git-mail/gitmail/internal/autosync"
	"git-mail/gitmail/internal/fault"
	"git-mail/gitmail/internal/ledger"
	"git-mail/gitmail/internal/peers"
	"git-mail/refs"
)

const (
	// firstTimeout is how long a sync may take before it counts as hung on a dead
	// connection. It doubles each time it runs out, so a slow one gets through.
	firstTimeout = 2 * time.Minute
	// gatherTime is how long local writes are left to gather before they are pushed.
	gatherTime = 50 * time.Millisecond
)

// Following says how a remote is followed.
type Following struct {
	// Interval, if not 0, is the time between polls whether or not anybody waits.
	Interval time.Duration
	// Shift is set for the follower of mail.autoSync, and says when that ends.
	Shift *autosync.Shift
	// HasOpenQuestion reports whether someone in this clone awaits an answer.
	HasOpenQuestion func(context.Context) bool
	// Report hears of each sync, and gives false to end the following.
	Report func(Result, error) bool
}

// Follow syncs at once, after each local write as soon as the budget of pushes allows, and at
// every poll. It gives an error if ctx ends or no later try could succeed.
func Follow(ctx context.Context, l *ledger.Ledger, options Options, following Following) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	p, err := newRecordedPeer(ctx, l, options)
	if err != nil {
		return err
	}
	p.remote.Unattended = true
	p.announce()
	f := newFollower(ctx, p, following)
	defer f.place.Leave()
	f.presenceDue = p.cardIsDue
	f.othersLive = func() bool { return peers.AnyLive(l.Repo) }
	return f.run(ctx)
}

type follower struct {
	*peer
	Following
	schedule *autosync.Schedule
	// place is held only by a person's follower of mail.remote. An automatic one's is in its shift.
	place *autosync.Place
	moved <-chan struct{}
	// presenceDue reports whether the remote should hear who is live here. It is asked about once a second.
	presenceDue func(context.Context) bool
	// othersLive reports whether another clone has someone who might write.
	othersLive func() bool

	timeout time.Duration
	hasLed  bool
	// refusal is the error of a refused push, until a push succeeds.
	refusal error

	// seen are the local refs that the remote lacked at seenStamp, and unsent says how soon they should leave.
	seen      map[string]refs.ID
	seenStamp string
	unsent    autosync.Urgency
	// stuck are the refs that a sync which was free to push has not pushed.
	stuck map[string]refs.ID
	// hasQuestion is nil until it is needed after a sync.
	hasQuestion *bool
}

func newFollower(ctx context.Context, p *peer, following Following) *follower {
	limit, limitErr := autosync.PushLimit(p.repo, p.remote.IsLocal())
	interval, intervalErr := autosync.Interval(p.repo)
	for _, err := range []error{limitErr, intervalErr} {
		if err != nil {
			p.ledger.Skip(err)
		}
	}
	if following.Interval != 0 {
		interval = following.Interval
	}
	f := &follower{
		peer:      p,
		Following: following,
		schedule:  autosync.NewSchedule(p.record, limit, interval, time.Now()),
		place:     autosync.NewPlace(p.repo),
		moved:     p.repo.Watch(ctx),
		timeout:   firstTimeout,
	}
	if following.Shift != nil {
		f.schedule.HeedEarlierDenial(time.Now())
	}
	return f
}

func (f *follower) run(ctx context.Context) error {
	for {
		if goOn, err := f.awaitWork(ctx); err != nil || !goOn {
			return err
		}
		isFirst := f.schedule.IsFirst()
		result, err := f.syncAtPace(ctx)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		// Whoever has just started it can put the credentials right, and start it again.
		isDeniedAtOnce := isFirst && f.Shift == nil && errors.Is(err, refs.ErrDenied) && !f.schedule.PushFails()
		if errors.Is(err, fault.UnsuitableRemote) || isDeniedAtOnce {
			return err
		}
		if err == nil && f.schedule.PushFails() {
			err = f.refusal
		}
		// What was pulled is reported even if the settings have changed meanwhile.
		_, placeErr := f.holdPlace(ctx)
		goOn := f.Report(result, err)
		if placeErr != nil || !goOn {
			return placeErr
		}
	}
}

// syncAtPace pushes only if the schedule allows, and tells that how the sync ended.
func (f *follower) syncAtPace(ctx context.Context) (Result, error) {
	mayPush := f.schedule.MayPush(time.Now())
	f.holdPushes = !mayPush
	f.heldBack = false
	f.onPush = func() {
		hasRoom, err := f.schedule.CountPush(time.Now())
		skipUnrecorded(f.ledger, err)
		f.holdPushes = !hasRoom
	}
	result, unpushed, err := f.syncInTime(ctx)
	if err == nil && mayPush && !f.heldBack {
		f.stuck = unpushed
	}
	if errors.Is(err, fault.PushRefused) {
		f.refusal = err
	}
	f.schedule.NoteSync(autosync.Sync{
		Err: err, HeldBack: f.heldBack, Pushed: len(result.PushedRefs) > 0, MovedMail: result.Pulled+result.Pushed > 0,
	}, time.Now())
	f.hasQuestion = nil
	f.review(ctx, true)
	return result, err
}

func (f *follower) syncInTime(ctx context.Context) (Result, map[string]refs.ID, error) {
	timed, stop := context.WithTimeout(ctx, f.timeout)
	defer stop()
	if f.Shift != nil {
		var stopGuard func()
		timed, stopGuard = f.Shift.Guard(timed)
		defer stopGuard()
	}
	result, unpushed, err := f.sync(timed)
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		err = fault.Unreachable.Errorf("the sync with %s did not end within %s", f.remote, f.timeout).
			Hintf("check the network")
		skipUnrecorded(f.ledger, f.record.NoteFailure(autosync.NewFailure(err)))
		f.timeout *= 2
	}
	return result, unpushed, err
}

// awaitWork returns true once a sync is due, and false if an automatic follower is to end.
func (f *follower) awaitWork(ctx context.Context) (bool, error) {
	for {
		f.review(ctx, false)
		goOn, err := f.holdPlace(ctx)
		if err != nil || !goOn {
			return false, err
		}
		if f.Shift != nil && f.Shift.IsOver(f.schedule, func() { f.review(ctx, false) }) {
			return false, nil
		}
		wait := f.schedule.UntilSync(time.Now(), func() bool { return f.somebodyWaits(ctx) })
		if wait <= 0 {
			return true, f.prepare(ctx)
		}
		select {
		case <-time.After(wait):
		case <-f.moved:
		case <-ctx.Done():
			return false, ctx.Err()
		}
	}
}

// prepare is the last step before a sync.
func (f *follower) prepare(ctx context.Context) error {
	if f.unsent != autosync.Nothing {
		if err := pause(ctx, gatherTime); err != nil {
			return err
		}
	}
	if f.Shift != nil {
		return f.Shift.CheckSettings(ctx)
	}
	return nil
}

// review tells the schedule what there is to push. Unless told to, it reads no mail while the refs stay as they are.
func (f *follower) review(ctx context.Context, anew bool) {
	hasChanged := f.findUnsent(ctx, anew)
	urgency := f.unsent
	if f.presenceDue(ctx) {
		urgency = max(urgency, autosync.Mail)
	}
	if f.Shift == nil && f.schedule.IsFirst() {
		urgency = autosync.Waking
	}
	f.schedule.NoteUnsent(urgency, hasChanged, time.Now())
}

// findUnsent reports whether the refs that the remote lacks have changed.
// If the refs or the mail cannot be read, the next sync will say why.
func (f *follower) findUnsent(ctx context.Context, anew bool) bool {
	stamp := f.repo.Stamp()
	if !anew && stamp != "" && stamp == f.seenStamp {
		return false
	}
	moved, theirs, err := f.record.Moved(ctx)
	if err != nil {
		return false
	}
	hasChanged := !maps.Equal(moved, f.seen)
	if hasChanged || anew {
		unsent, _ := autosync.FindUnsent(ctx, f.ledger, autosync.Moved(moved, f.stuck), theirs)
		f.unsent = unsent.Urgency
	}
	f.seen = moved
	f.seenStamp = stamp
	return hasChanged
}

// holdPlace reports false if an automatic follower must give way. A person's never does.
func (f *follower) holdPlace(ctx context.Context) (bool, error) {
	succeeds := f.schedule.Succeeds()
	switch {
	case f.Shift != nil:
		return f.Shift.Hold(ctx, succeeds)
	case !f.isConfigured:
	case succeeds && !f.hasLed:
		f.hasLed = true
		// Without its place, a follower only has another beside it.
		_ = f.place.TakeOver()
	default:
		_, _ = f.place.Hold(ctx, succeeds)
	}
	return true, nil
}

func (f *follower) somebodyWaits(ctx context.Context) bool {
	if f.Interval != 0 || autosync.IsAwaited(f.repo) || f.othersLive() && autosync.HasListener(f.repo) {
		return true
	}
	if f.hasQuestion == nil {
		f.hasQuestion = new(f.HasOpenQuestion(ctx))
	}
	return *f.hasQuestion
}
