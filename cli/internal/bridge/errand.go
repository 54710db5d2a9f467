package bridge

import (
	"context"
	"errors"

	"git-mail/cli/internal/view"
	"git-mail/gitmail"
	"git-mail/gitmail/session"
)

// noticeLimit is the size of a notice in bytes. Pi sets no limit of its own.
const noticeLimit = 16_000

var (
	errNotIdle     = gitmail.ErrBusy.Errorf("the session is no longer idle")
	errInterrupted = errors.New("the session was interrupted")
)

// errand is a call of package session that waits for Pi to do something. Pi's
// events go on meanwhile. There is one at a time.
type errand struct {
	notice  bool
	outcome chan error
	done    chan error
}

// send starts work, which may call order once. It returns when work has, or
// when Pi has been given the order; order itself returns with the outcome.
func (a *attention) send(work func(order func(line) error) error) error {
	if a.errand != nil {
		return nil
	}
	e, orders := &errand{outcome: make(chan error), done: make(chan error)}, make(chan line)
	go func() {
		e.done <- work(func(order line) error {
			orders <- order
			return <-e.outcome
		})
	}()
	select {
	case err := <-e.done:
		return err
	case order := <-orders:
		a.errands++
		a.errand, e.notice = e, order.Offer != nil
		a.write(order)
		return nil
	}
}

// conclude returns once the outcome is recorded, so that the next event finds it.
func (a *attention) conclude(r request) error {
	e := a.errand
	if e == nil || r.Target != a.errands {
		return nil
	}
	a.errand = nil
	var failure error
	switch r.Outcome {
	case outcomeDone:
	case outcomeBusy:
		failure = errNotIdle
	case outcomeInterrupted:
		failure = errInterrupted
	default:
		failure = errors.New(r.Error)
	}
	e.outcome <- failure
	err := <-e.done
	if e.notice && r.Outcome == outcomeFailed {
		a.refused = true
		return gitmail.ErrNotAllowed.Errorf("Pi did not pass a notice on to its model").Hintf("mail starts no turn until your next prompt; another extension may be changing the input")
	}
	if failure != nil && errors.Is(err, failure) {
		return nil
	}
	return err
}

func (a *attention) present(ctx context.Context, moment session.Moment, wake bool) error {
	live, id := a.live, a.errands+1
	return a.send(func(order func(line) error) error {
		return live.Present(ctx, moment, func(notice session.Notice) error {
			worded := view.NewNotice(notice, noticeLimit)
			return order(line{Offer: &offer{ID: id, User: worded.User, Text: worded.Text, Wake: wake}})
		})
	})
}

func (a *attention) compact(ctx context.Context) error {
	live, id := a.live, a.errands+1
	return a.send(func(order func(line) error) error {
		return live.Compact(ctx, func(instructions string) error {
			return order(line{Compact: &compaction{ID: id, Instructions: instructions}})
		})
	})
}
