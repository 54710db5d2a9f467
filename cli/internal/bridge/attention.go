package bridge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"git-mail/cli/internal/autoretire"
	"git-mail/cli/internal/harness"
	"git-mail/cli/internal/tool"
	"git-mail/cli/internal/view"
	"git-mail/gitmail"
	"git-mail/gitmail/session"
)

const (
	// startGrace delays the first wake, so that a terminal can submit the prompt on its
	// command line. Pi drops that prompt if a turn is already running.
	startGrace = 2 * time.Second
	// writeTime is how long a working session lets a write go on, often its own, before it looks at the mail.
	writeTime = 3 * time.Millisecond
	// configLife is how long an idle session goes by the git config that it last read.
	configLife = time.Minute
)

// attention follows a session through its turns. It takes the harness's events one at a time, in order.
type attention struct {
	*bridge
	// store and live are nil until the session has started.
	store    *gitmail.Store
	live     *session.Session
	openedAt time.Time

	// checks is signalled whenever mail may have come.
	checks        chan struct{}
	stopAttending context.CancelFunc
	// attending is held by the one watch for mail that runs.
	attending sync.Mutex

	working bool
	// wakeFrom is when a turn may first be started.
	wakeFrom time.Time
	// noticeDropped says that a turn ended without the notice that it was offered.
	// Offering it again before the next prompt could start turns without end.
	noticeDropped bool

	// pending is the order that the harness has yet to report on, if any. Its id is lastOrderID.
	pending     *order
	lastOrderID int

	// footer is what the harness was last given to show.
	footer string
}

func newAttention(b *bridge) *attention {
	a := &attention{bridge: b, checks: make(chan struct{}, 1), stopAttending: func() {}}
	if b.start.Mode == modeTerminal {
		a.wakeFrom = time.Now().Add(startGrace)
	}
	return a
}

func (a *attention) run(ctx context.Context, first request, requests <-chan request) {
	a.handle(ctx, first)
	for {
		select {
		case r := <-requests:
			if r.Method == "end" {
				a.end(ctx, r.Reason)
				a.answer(r, result{})
				return
			}
			a.handle(ctx, r)
		case <-a.checks:
			a.warn(a.checkMail(ctx))
		case <-ctx.Done():
			a.end(ctx, string(session.Crash))
			return
		}
	}
}

func (a *attention) handle(ctx context.Context, r request) {
	started := a.startCall(ctx, r)
	if started {
		return
	}
	var answer result
	var err error
	switch {
	case r.Method == "cancel":
		a.cancel(r.Target)
	case r.Method == "outcome":
		err = a.finishOrder(r)
	case r.Method == "start" || r.Method == "prompt":
		answer.Tools, err = a.checkIn(ctx, r)
	case r.Method == "cleared":
		err = a.clear(ctx, r.Start.SessionID)
	case a.live != nil:
		err = a.follow(ctx, r)
	}
	if !errors.Is(err, gitmail.ErrNoRepository) {
		a.warn(err)
	}
	a.answer(r, answer)
}

// checkIn starts the session if need be, and gives the tools on offer. A prompt
// may have to start it too: the folder may only now have become a repository,
// or the session's mailbox may have been deleted.
func (a *attention) checkIn(ctx context.Context, r request) ([]tool.Definition, error) {
	a.working = r.Method == "prompt"
	a.noticeDropped = false
	cause := session.Resume
	if r.Method == "start" {
		cause = causeOf(a.start.Reason)
	}
	if err := a.reopen(ctx); err != nil {
		return nil, err
	}
	if a.live == nil || r.Method == "start" {
		if err := a.begin(ctx, cause); err != nil {
			return nil, err
		}
	}
	a.keep(ctx)
	a.attend(ctx)
	return tool.Definitions(a.store), a.follow(ctx, r)
}

// clear goes on with the same mailbox in another session.
func (a *attention) clear(ctx context.Context, sessionID string) error {
	a.warn(a.interruptOrder())
	a.sessionID.Store(&sessionID)
	a.noticeDropped = false
	if err := a.reopen(ctx); err != nil {
		return err
	}
	if err := a.begin(ctx, session.Clear); err != nil {
		return err
	}
	a.attend(ctx)
	return nil
}

// causeOf gives the harness's reason for starting or ending a session as a cause.
func causeOf(reason string) session.Cause {
	if reason == "new" {
		return session.Clear
	}
	return session.Cause(reason)
}

func (a *attention) begin(ctx context.Context, cause session.Cause) (err error) {
	a.live, err = session.Start(ctx, a.store, session.Info{
		Ref: a.ref(), Cause: cause, Cwd: a.dir, ParentID: a.start.ParentID, PID: cmp.Or(a.start.PID, os.Getpid()),
		CanCompact: a.start.canWake(), Unwakeable: !a.start.canWake(),
		ProjectReminder: a.start.ProjectReminder, GlobalReminder: a.start.GlobalReminder,
	})
	autoretire.StartIfDue(a.store)
	// A store starts the follower of mail.autoSync as it is closed, and the session's own stays open.
	if brief, openErr := a.open(ctx); openErr == nil {
		_ = brief.Close()
	}
	return err
}

// reopen reads git's config anew, unless an order is using the store.
func (a *attention) reopen(ctx context.Context) error {
	if a.pending != nil {
		return nil
	}
	a.openedAt = time.Now()
	store, err := a.open(ctx)
	if err != nil {
		return err
	}
	if a.store != nil {
		_ = a.store.Close()
	}
	a.store = store
	a.live = session.Find(store, a.ref())
	return nil
}

// keep shows that the session is running, for as long as the bridge is.
func (a *attention) keep(ctx context.Context) {
	if !a.live.NeedsKeeping() {
		return
	}
	a.tasks.Go(func() {
		a.withSession(ctx, func(live *session.Session, _ *gitmail.Mailbox) result {
			// Without it, only a death that cannot be seen is noticed later.
			_ = live.Keep(ctx)
			return result{}
		})
	})
}

// attend starts watching for mail, anew at each prompt. If two terminals have the
// same session open, the one that was prompted last is then the one woken.
func (a *attention) attend(ctx context.Context) {
	a.stopAttending()
	ctx, a.stopAttending = context.WithCancel(ctx)
	a.tasks.Go(func() {
		// If the last watch were slow to start, it could take over from this one, and then stop.
		a.attending.Lock()
		defer a.attending.Unlock()
		a.withSession(ctx, func(live *session.Session, _ *gitmail.Mailbox) result {
			a.warn(live.Attend(ctx, func(state gitmail.State) (bool, error) {
				if state == gitmail.Working {
					time.Sleep(writeTime)
				}
				a.checkSoon()
				return false, nil
			}))
			return result{}
		})
	})
}

func (a *attention) checkSoon() {
	select {
	case a.checks <- struct{}{}:
	default:
	}
}

// follow takes in one event of a session that has started.
func (a *attention) follow(ctx context.Context, r request) error {
	activity := session.Activity{Title: r.Title, ContextPercent: r.ContextPercent}
	switch r.Method {
	case "prompt":
		activity.State = gitmail.Working
		return a.updateAndPresent(ctx, activity, a.moment(session.Prompting, session.Starting))
	case "step":
		isWork := func(c toolCall) bool { return !harness.IsMail(c.Name, c.Input) }
		activity.Worked = slices.ContainsFunc(r.Calls, isWork)
		return a.updateAndPresent(ctx, activity, session.AfterTool)
	case "spoke": // The turn may be about to end, and its session with it.
		return a.present(ctx, session.Finishing, false)
	case "working": // It may have had no prompt.
		a.working = true
		activity.State = gitmail.Working
	case "approval":
		activity.NeedsApproval = true
	case "finishing":
		if err := a.endTurn(ctx, r); err != nil {
			return err
		}
		// A notice would keep a failed turn going.
		if r.Error != "" {
			return nil
		}
		return a.present(ctx, a.moment(session.Finishing, session.Idle), false)
	case "settled":
		a.working = false
		activity.State = gitmail.Idle
		a.checkSoon()
		endErr := a.endTurn(ctx, r)
		return errors.Join(endErr, a.live.Update(ctx, activity))
	case "compacted":
		if err := a.begin(ctx, session.Compact); err != nil {
			return err
		}
	case "told": // A message of the person's has entered the conversation.
		activity.Prompted = true
	case "start", "changed":
	default:
		return errOtherVersion(a.harness)
	}
	return a.live.Update(ctx, activity)
}

func (a *attention) updateAndPresent(ctx context.Context, activity session.Activity, moment session.Moment) error {
	updateErr := a.live.Update(ctx, activity)
	return errors.Join(updateErr, a.present(ctx, moment, false))
}

// moment chooses what an event counts as. A session that ends after its prompt
// cannot be woken later, so no mail may be held back for that.
func (a *attention) moment(ifWakeable, ifExiting session.Moment) session.Moment {
	if a.start.canWake() {
		return ifWakeable
	}
	return ifExiting
}

func (a *attention) endTurn(ctx context.Context, r request) error {
	outcome := session.Outcome{Text: r.Text}
	if r.Error != "" {
		outcome.Failure = fmt.Errorf("the turn failed: %.200s", r.Error)
	}
	_, err := a.live.EndTurn(ctx, outcome)
	return err
}

// checkMail runs between events. It updates the footer, serves a request
// to compact, and wakes an idle session if mail calls for that.
func (a *attention) checkMail(ctx context.Context) error {
	if time.Since(a.openedAt) > configLife {
		if err := a.reopen(ctx); err != nil {
			return err
		}
	}
	if a.live == nil {
		return nil
	}
	footerErr := a.showFooter(ctx)
	compactErr := a.compact(ctx)
	var wakeErr error
	if a.mayWake() {
		wakeErr = a.present(ctx, session.Idle, true)
	}
	return errors.Join(footerErr, compactErr, wakeErr)
}

func (a *attention) mayWake() bool {
	return a.start.canWake() && !a.working && !a.noticeDropped && !time.Now().Before(a.wakeFrom)
}

func (a *attention) showFooter(ctx context.Context) error {
	box, err := a.live.Mailbox()
	if err != nil {
		return err
	}
	agent, err := box.BriefAgent(ctx)
	if err != nil {
		return err
	}
	status, err := box.Status(ctx)
	if err != nil {
		return err
	}
	footer := view.StatusLine(agent, status)
	if footer != a.footer {
		a.footer = footer
		a.write(line{Footer: &footer})
	}
	return nil
}

// end ends the session, unless Pi is only reloading its extensions: the next bridge then goes on with it.
func (a *attention) end(ctx context.Context, reason string) {
	a.stopAttending()
	a.warn(a.interruptOrder())
	if a.live != nil && reason != "reload" {
		a.warn(a.live.End(context.WithoutCancel(ctx), causeOf(reason)))
	}
	if a.store != nil {
		_ = a.store.Close()
	}
}
