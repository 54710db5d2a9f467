package bridge

import (
	"context"
	"errors"
	"fmt"
	"time"

	"git-mail/cli/internal/tool"
	"git-mail/gitmail"
	"git-mail/gitmail/session"
)

const (
	// startGrace lets Pi submit the prompt on its command line, which it drops if a turn is running by then.
	startGrace = 2 * time.Second
	// configLife is how long an idle session goes by the git config that it last read.
	configLife = time.Minute
)

// attention follows Pi through its turns. It takes Pi's events one at a time, in order.
type attention struct {
	*bridge
	// store and live are nil until the session has started.
	store    *gitmail.Store
	live     *session.Session
	openedAt time.Time

	// looks is signalled whenever mail may have come.
	looks         chan struct{}
	stopAttending context.CancelFunc

	working bool
	// wakeFrom is when a turn may first be started.
	wakeFrom time.Time
	// refused says that a turn ended without the notice that it was offered.
	// Offering it again unprompted could start turns without end.
	refused bool

	// errands counts them, and so is the id of the latest.
	errands int
	errand  *errand
	footer  string
}

func newAttention(b *bridge) *attention {
	a := &attention{bridge: b, looks: make(chan struct{}, 1), stopAttending: func() {}}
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
		case <-a.looks:
			a.warn(a.look(ctx))
		case <-ctx.Done():
			a.end(ctx, "")
			return
		}
	}
}

func (a *attention) handle(ctx context.Context, r request) {
	if a.call(ctx, r) {
		return
	}
	var answer result
	var err error
	switch {
	case r.Method == "cancel":
		a.cancel(r.Target)
	case r.Method == "outcome":
		err = a.conclude(r)
	case r.Method == "start" || r.Method == "prompt":
		answer.Tools, err = a.checkIn(ctx, r)
	case a.live != nil:
		err = a.follow(ctx, r)
	}
	if !errors.Is(err, gitmail.ErrNoRepository) {
		a.warn(err)
	}
	a.answer(r, answer)
}

// checkIn starts the session unless it is live, as it is not if the folder has
// only now become a repository or its mailbox was deleted. It gives the tools on offer.
func (a *attention) checkIn(ctx context.Context, r request) ([]tool.Definition, error) {
	a.working, a.refused = r.Method == "prompt", false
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
	a.attend(ctx)
	return tool.Definitions(a.store), a.follow(ctx, r)
}

// causeOf gives Pi's reason for starting or ending a session as a cause.
func causeOf(reason string) session.Cause {
	if reason == "new" {
		return session.Clear
	}
	return session.Cause(reason)
}

func (a *attention) begin(ctx context.Context, cause session.Cause) (err error) {
	a.live, err = session.Start(ctx, a.store, session.Info{
		Ref: a.ref(), Cause: cause, Cwd: a.dir, PID: a.start.PID, CanCompact: a.start.canWake(),
		ProjectReminder: a.start.ProjectReminder, GlobalReminder: a.start.GlobalReminder,
	})
	return err
}

// reopen reads git's config anew, unless an errand is using the store.
func (a *attention) reopen(ctx context.Context) error {
	if a.errand != nil {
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
	a.store, a.live = store, session.Find(store, a.ref())
	return nil
}

// attend starts the watch anew, so that of two Pis with one session open, the one prompted last is woken.
func (a *attention) attend(ctx context.Context) {
	a.stopAttending()
	ctx, a.stopAttending = context.WithCancel(ctx)
	a.tasks.Go(func() {
		a.withSession(ctx, func(live *session.Session, _ *gitmail.Mailbox) result {
			a.warn(live.Attend(ctx, func(gitmail.State) (bool, error) {
				a.lookSoon()
				return false, nil
			}))
			return result{}
		})
	})
}

func (a *attention) lookSoon() {
	select {
	case a.looks <- struct{}{}:
	default:
	}
}

// follow takes in one event of a session that has started.
func (a *attention) follow(ctx context.Context, r request) error {
	activity := session.Activity{Title: r.Title, ContextPercent: r.ContextPercent}
	switch r.Method {
	case "prompt":
		activity.State = gitmail.Working
		return errors.Join(a.live.Update(ctx, activity), a.present(ctx, a.either(session.Prompting, session.Starting), false))
	case "step":
		return errors.Join(a.live.Update(ctx, activity), a.present(ctx, session.AfterTool, false))
	case "finishing":
		if err := a.endTurn(ctx, r); err != nil || r.Error != "" {
			return err
		}
		return a.present(ctx, a.either(session.Finishing, session.Idle), false)
	case "settled":
		a.working, activity.State = false, gitmail.Idle
		a.lookSoon()
		return errors.Join(a.endTurn(ctx, r), a.live.Update(ctx, activity))
	case "compacted":
		if err := a.begin(ctx, session.Compact); err != nil {
			return err
		}
	case "told": // A message of the person's has entered the conversation.
		activity.Prompted = true
	case "start", "changed":
	default:
		return errOtherVersion()
	}
	return a.live.Update(ctx, activity)
}

// either gives the first moment to a Pi that can be woken later, and the second to one that is about to exit.
func (a *attention) either(lasting, passing session.Moment) session.Moment {
	if a.start.canWake() {
		return lasting
	}
	return passing
}

func (a *attention) endTurn(ctx context.Context, r request) error {
	outcome := session.Outcome{Text: r.Text}
	if r.Error != "" {
		outcome.Failure = fmt.Errorf("the turn failed: %.200s", r.Error)
	}
	_, err := a.live.EndTurn(ctx, outcome)
	return err
}

// look does what mail may call for between Pi's events.
func (a *attention) look(ctx context.Context) error {
	if time.Since(a.openedAt) > configLife {
		if err := a.reopen(ctx); err != nil {
			return err
		}
	}
	if a.live == nil {
		return nil
	}
	err := errors.Join(a.showFooter(ctx), a.compact(ctx))
	if a.working || a.refused || !a.start.canWake() || time.Now().Before(a.wakeFrom) {
		return err
	}
	return errors.Join(err, a.present(ctx, session.Idle, true))
}

func (a *attention) showFooter(ctx context.Context) error {
	box, err := a.live.Mailbox()
	if err != nil {
		return err
	}
	agent, err := box.Agent(ctx)
	if err != nil {
		return err
	}
	status, err := box.Status(ctx)
	footer := "mail: " + label(agent)
	if status.Unread > 0 {
		footer += fmt.Sprintf(", %d unread", status.Unread)
	}
	if err == nil && footer != a.footer {
		a.footer = footer
		a.write(line{Footer: &footer})
	}
	return err
}

// end leaves a session that is being reloaded as it is, for the next bridge to go on with.
func (a *attention) end(ctx context.Context, reason string) {
	a.stopAttending()
	if a.errand != nil {
		a.warn(a.conclude(request{Target: a.errands, Outcome: outcomeInterrupted}))
	}
	if a.live != nil && reason != "reload" {
		a.warn(a.live.End(context.WithoutCancel(ctx), causeOf(reason)))
	}
	if a.store != nil {
		_ = a.store.Close()
	}
}
