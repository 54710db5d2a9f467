package session

import (
	"context"
	"errors"
	"slices"
	"time"

	"git-mail/gitmail"
	"git-mail/gitmail/internal/format"
	"git-mail/gitmail/internal/presence"
	"git-mail/refs"
)

const (
	// followFor and maxPending bound the mail that is followed for one sender.
	followFor  = gitmail.MaxDeadline + time.Hour
	maxPending = 1000
	// maxAddressed is the number of recipients past which a message is taken for an
	// announcement, which need not reach those who were offline.
	maxAddressed = 8
)

// follower finds out what has become of the mail of one mailbox.
type follower struct {
	box *gitmail.Mailbox
	now time.Time
	// sessions holds the record of each recipient, so that none is read twice.
	sessions map[string]*presence.Session
}

func newFollower(box *gitmail.Mailbox) *follower {
	return &follower{box: box, now: box.Store().Now(), sessions: map[string]*presence.Session{}}
}

func (f *follower) session(address string) *presence.Session {
	record, known := f.sessions[address]
	if !known {
		record = presence.LoadAddress(f.box.Store().Repository(), address)
		f.sessions[address] = record
	}
	return record
}

// follow takes in the mailbox's news, and gives what is still pending. While nothing
// happens, that costs one record for each recipient.
func (f *follower) follow(ctx context.Context, before presence.Sent, news gitmail.News) presence.Sent {
	after := presence.Sent{Position: string(news.Cursor)}
	moved := after.Position != before.Position
	all := slices.Clone(before.Pending)
	for _, message := range news.Sent {
		all = append(all, f.pendingOf(message)...)
	}
	if len(all) == 0 {
		return after
	}
	settled := map[string]bool{}
	for _, key := range presence.Reported(f.box.Store().Repository(), f.box.Name()) {
		settled[key] = true
	}
	for _, pending := range all {
		if settled[keyOf(&pending)] || f.now.Sub(pending.SentAt) > followFor {
			continue
		}
		settled[keyOf(&pending)] = true
		if pending.Stall == "" && f.needsLook(&pending, moved) {
			// A mailbox that cannot be read must not hold up this one's mail. It is tried again.
			if keep, err := f.look(ctx, &pending); !keep && err == nil {
				continue
			}
		}
		after.Pending = append(after.Pending, pending)
	}
	after.Pending = after.Pending[max(0, len(after.Pending)-maxPending):]
	return after
}

// pendingOf gives what there is to follow of a message that the mailbox sent.
func (f *follower) pendingOf(message gitmail.Message) (all []presence.Pending) {
	for _, to := range message.To {
		if to == gitmail.User || to == message.From || to == f.box.Name() {
			continue
		}
		pending := presence.Pending{
			Message: refs.ID(message.Commit), To: to, Holder: to, SentAt: message.CreatedAt,
			Request: message.IsRequest(), Awaited: message.Awaits(to),
			Waking:       message.IsRequest() || message.Wakes(to) != gitmail.Quiet,
			Announcement: len(message.To) > maxAddressed,
		}
		if pending.Waking {
			pending.Due = pending.SentAt.Add(StallAfter)
		}
		all = append(all, pending)
		if pending.Request {
			pending.Outcome = true
			pending.Due = time.Time{}
			all = append(all, pending)
		}
	}
	return all
}

func (f *follower) isDue(p *presence.Pending) bool { return !p.Due.IsZero() && !f.now.Before(p.Due) }

func (f *follower) needsLook(p *presence.Pending, mailboxMoved bool) bool {
	isLive := f.session(p.Holder).Live()
	if p.Absent {
		return isLive || f.isDue(p)
	}
	return !isLive || f.isDue(p) || mailboxMoved
}

// look brings p up to date, and reports whether it is still to be followed or told.
func (f *follower) look(ctx context.Context, p *presence.Pending) (keep bool, err error) {
	if !f.session(p.Holder).Live() {
		p.Holder, err = f.box.Store().Successor(ctx, p.To)
		if err != nil {
			p.Holder = p.To
			return !errors.Is(err, gitmail.ErrNoProject), nil
		}
	}
	record := f.session(p.Holder)
	switch {
	case p.Outcome:
		return f.lookAtRequest(ctx, p)
	case p.Holder == f.box.Name():
		return false, nil
	case record.Live():
		return f.lookAtLive(ctx, p, record)
	case isBetweenSessions(record):
		return true, nil
	case p.Request:
		// It fails once its target has been gone for a minute, and that is reported.
		return false, nil
	}
	inTime, err := f.cameBeforeEnd(ctx, p, record)
	switch {
	case err != nil:
		return true, err
	case inTime:
		return f.lookAtEnded(ctx, p, record)
	default:
		return f.lookAtAbsent(ctx, p)
	}
}

func (f *follower) lookAtRequest(ctx context.Context, p *presence.Pending) (keep bool, err error) {
	request, err := f.box.Request(ctx, string(p.Message))
	if err != nil {
		return !errors.Is(err, gitmail.ErrUnknownMessage), nil
	}
	// An answer is mail, and calls for attention by itself.
	if request.State == gitmail.Failed {
		p.Stall = string(RequestFailed)
	}
	p.Due = request.Deadline.Add(time.Second)
	return request.State != gitmail.Answered, nil
}

func (f *follower) lookAtLive(ctx context.Context, p *presence.Pending, record *presence.Session) (bool, error) {
	p.Absent = false
	unseen, err := f.isUnseen(ctx, p)
	switch {
	case err != nil:
		return true, err
	case !unseen:
		// The turn that is to answer it may yet die.
		p.Due = time.Time{}
		return p.Awaited && !p.Request && record.Working, nil
	case !p.Waking:
		p.Due = time.Time{}
	case f.isDue(p) && p.Request && !isOpenRequest(ctx, f.box, string(p.Message)):
		return false, nil
	case f.isDue(p):
		p.Stall = string(NotShown)
	}
	return true, nil
}

func isOpenRequest(ctx context.Context, box *gitmail.Mailbox, id string) bool {
	request, err := box.Request(ctx, id)
	return err == nil && request.Open()
}

func (f *follower) lookAtEnded(ctx context.Context, p *presence.Pending, record *presence.Session) (bool, error) {
	unseen, err := f.isUnseen(ctx, p)
	if err != nil {
		return true, err
	}
	if unseen {
		p.Stall = string(EndedUnshown)
		return true, nil
	}
	if !p.Awaited || !diedInTurn(record) {
		return false, nil
	}
	answered, err := f.isAnswered(ctx, p)
	if err == nil && !answered {
		p.Stall = string(DiedUnanswered)
	}
	return !answered, err
}

// lookAtAbsent looks at mail that came when no session held the name. The receipt said so.
func (f *follower) lookAtAbsent(ctx context.Context, p *presence.Pending) (bool, error) {
	registered := false
	err := f.at(ctx, p.Holder, func(box *gitmail.Mailbox) error {
		agent, err := box.Agent(ctx)
		registered = agent.Registered
		return err
	})
	if err != nil || registered && (!p.Awaited || p.Announcement) {
		return false, err
	}
	p.Absent = true
	p.Due = p.SentAt.Add(StallAfter)
	if !f.isDue(p) {
		return true, nil
	}
	unseen, err := f.isUnseen(ctx, p)
	if unseen {
		p.Stall = string(NotTakenUp)
	}
	return unseen, err
}

func (f *follower) at(ctx context.Context, address string, use func(*gitmail.Mailbox) error) error {
	return f.box.Store().At(ctx, address, func(there *gitmail.Store, name string) error {
		box, err := there.Mailbox(name)
		if err != nil {
			return err
		}
		return use(box)
	})
}

// isUnseen reports whether the recipient has neither been told of the message nor marked it.
func (f *follower) isUnseen(ctx context.Context, p *presence.Pending) (bool, error) {
	if p.Shown {
		return false, nil
	}
	message := gitmail.Message{Commit: string(p.Message), To: []string{p.To}, CreatedAt: p.SentAt}
	sent, err := f.box.Store().Deliveries(ctx, []gitmail.Message{message})
	if err != nil {
		return false, err
	}
	state := sent[0].Recipients[0].State
	p.Shown = state != gitmail.StateUnread && state != gitmail.StateUnknown
	return state == gitmail.StateUnread, nil
}

// isAnswered reports whether the recipient has replied or reacted to the message.
func (f *follower) isAnswered(ctx context.Context, p *presence.Pending) (bool, error) {
	_, missing, err := f.box.Replies(ctx, string(p.Message))
	if err != nil || !slices.Contains(missing, p.To) {
		return true, err
	}
	message, err := f.box.Message(ctx, string(p.Message))
	isTheirs := func(r gitmail.Reaction) bool { return slices.Contains(r.From, p.Holder) }
	return slices.ContainsFunc(message.Reactions, isTheirs), err
}

// cameBeforeEnd reports whether the message was in its recipient's mailbox while a
// session that is no longer live still held that.
func (f *follower) cameBeforeEnd(ctx context.Context, p *presence.Pending, record *presence.Session) (bool, error) {
	switch {
	case record == nil:
		return false, nil
	case !record.Ended:
		// Nobody has recorded its death yet, so when that was is not known.
		return true, nil
	case record.Ending.At.Unix() != p.SentAt.Unix():
		return record.Ending.At.After(p.SentAt), nil
	}
	// Within one second, the mailbox knows the order.
	cameLater := false
	err := f.at(ctx, p.Holder, func(box *gitmail.Mailbox) error {
		later, err := box.News(ctx, gitmail.Cursor(record.Ending.Position))
		cameLater = slices.ContainsFunc(later.Mail, func(m gitmail.Message) bool {
			return m.Commit == string(p.Message) || m.Trailer(format.KeyOrigin) == string(p.Message)
		})
		return err
	})
	return !cameLater, err
}
