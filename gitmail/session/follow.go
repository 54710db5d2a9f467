package session

import (
	"cmp"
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
	maxPending = 300
	// maxAddressed is the number of recipients past which a message is taken for an
	// announcement, which need not reach those who were offline.
	maxAddressed = 8
)

// follower finds out what has become of the mail of one mailbox.
type follower struct {
	box *gitmail.Mailbox
	now time.Time
	// tellsAll says that a notice is being given anyway, and so can hold what is not worth a turn.
	tellsAll bool
	pending  []presence.Pending
	// reports are what there is to tell.
	reports []Report

	// The rest keeps anything from being read twice. States is by recipient, then by message.
	sessions map[string]*presence.Session
	live     map[string]bool
	states   map[string]map[refs.ID]gitmail.DeliveryState
	reported []string
}

func newFollower(box *gitmail.Mailbox, tellsAll bool) *follower {
	return &follower{
		box: box, now: box.Store().Now(), tellsAll: tellsAll,
		sessions: map[string]*presence.Session{}, live: map[string]bool{},
		states: map[string]map[refs.ID]gitmail.DeliveryState{},
	}
}

func (f *follower) session(address string) *presence.Session {
	record, known := f.sessions[address]
	if !known {
		record = presence.LoadAddress(f.box.Store().Repository(), address)
		f.sessions[address] = record
		f.live[address] = record.Live()
	}
	return record
}

func (f *follower) isLive(address string) bool { return f.session(address) != nil && f.live[address] }

// follow takes in the mailbox's news, and gives what is still pending. While nothing
// happens, that costs one record for each recipient.
func (f *follower) follow(ctx context.Context, before presence.Sent, news gitmail.News) presence.Sent {
	after := presence.Sent{Position: string(news.Cursor)}
	f.pending = slices.Clone(before.Pending)
	for _, message := range news.Sent {
		// What its sender has corrected is not expected to come to anything.
		f.pending = slices.DeleteFunc(f.pending, func(p presence.Pending) bool {
			return format.ShortID(p.Message) == cmp.Or(message.Supersedes, message.Retracts)
		})
		isThis := func(p presence.Pending) bool { return string(p.Message) == message.Commit }
		if !slices.ContainsFunc(before.Pending, isThis) {
			f.pending = append(f.pending, f.pendingOf(message)...)
		}
	}
	for _, pending := range f.pending {
		keep := f.now.Sub(pending.SentAt) < followFor
		if keep && f.needsLook(&pending, after.Position != before.Position) {
			keep = f.update(ctx, &pending)
		}
		if keep {
			after.Pending = append(after.Pending, pending)
		}
	}
	after.Pending = bounded(after.Pending)
	return after
}

// bounded drops the oldest of too many, and plain mail before any question.
func bounded(all []presence.Pending) []presence.Pending {
	over := len(all) - maxPending
	all = slices.DeleteFunc(all, func(p presence.Pending) bool {
		if over <= 0 || p.Awaited {
			return false
		}
		over--
		return true
	})
	return all[max(0, over):]
}

// pendingOf gives what there is to follow of a message that the mailbox sent.
func (f *follower) pendingOf(message gitmail.Message) (all []presence.Pending) {
	wasRefused := message.Kind == string(gitmail.RequestAsk) && !message.IsRequest()
	if wasRefused || !message.Local || message.Corrected() || message.Retracts != "" {
		return nil
	}
	for _, to := range message.To {
		if to == gitmail.User && !message.IsRequest() || to == message.From || to == f.box.Name() {
			continue
		}
		pending := presence.Pending{
			Message: refs.ID(message.Commit), To: to, Holder: to, SentAt: message.CreatedAt,
			Request: message.IsRequest(), Awaited: message.Awaits(to),
			Waking:       message.IsRequest() || message.Wakes(to) != gitmail.Quiet,
			Announcement: len(message.To) > maxAddressed,
			Due:          message.CreatedAt,
		}
		// The person has no session to be shown it, so only the outcome is followed.
		if to != gitmail.User {
			all = append(all, pending)
		}
		if pending.Request {
			pending.Outcome = true
			all = append(all, pending)
		}
	}
	return all
}

// needsLook reports whether something may have become of p since it was last looked at.
func (f *follower) needsLook(p *presence.Pending, mailboxMoved bool) bool {
	record := f.session(p.Holder)
	isLive := f.isLive(p.Holder)
	switch {
	case p.Stalled:
		return p.Awaited || f.tellsAll
	case !p.Due.IsZero() && !f.now.Before(p.Due):
		return true
	case p.Outcome:
		return mailboxMoved || !isLive && p.To != gitmail.User
	case p.Absent:
		return isLive || record != nil && record.Ending.Adopted != p.Adopted
	case p.Shown:
		return !isLive || slices.Contains(record.Dropped, p.Message) && !record.LastHeardAt.Equal(p.Heard)
	default:
		return !isLive || !record.LastHeardAt.Equal(p.Heard)
	}
}

// update looks at p, adds a report if it has stalled, and says whether it is still to be followed.
func (f *follower) update(ctx context.Context, p *presence.Pending) (keep bool) {
	before := *p
	p.Stalled = false
	p.Absent = false
	p.Due = time.Time{}
	stall, keep, err := f.look(ctx, p)
	if err != nil {
		// A mailbox that cannot be read must not hold up this one's mail. It is tried again.
		*p = before
		return !errors.Is(err, gitmail.ErrNoProject) && !errors.Is(err, gitmail.ErrUnknownMessage)
	}
	record := f.session(p.Holder)
	if record != nil {
		p.Heard = record.LastHeardAt
		p.Adopted = record.Ending.Adopted
	}
	if stall == "" {
		return keep
	}
	if f.reported == nil {
		f.reported = presence.Reported(f.box.Store().Repository(), f.box.Name())
	}
	key := reportKey(string(p.Message), p.To, stall, record)
	if slices.Contains(f.reported, key) {
		// A question may yet be taken up, and stall again.
		p.Absent = !f.isLive(p.Holder)
		return p.Awaited && !p.Outcome && stall != MailboxDeleted
	}
	p.Stalled = true
	f.reports = append(f.reports, Report{
		ID: format.ShortID(p.Message), To: p.To, Stall: stall, Awaited: p.Awaited, key: key,
	})
	return true
}

// look gives the reason why p has stalled, or else whether it is still to be followed.
func (f *follower) look(ctx context.Context, p *presence.Pending) (stall Stall, keep bool, err error) {
	if p.Holder != p.To || !f.isLive(p.Holder) {
		p.Holder, err = f.box.Store().Successor(ctx, p.To)
		if err != nil {
			return "", false, err
		}
	}
	record := f.session(p.Holder)
	switch {
	case p.Outcome:
		return f.lookAtRequest(ctx, p)
	case p.Holder == f.box.Name():
		return "", false, nil
	case f.isLive(p.Holder):
		return f.lookAtLive(ctx, p, record)
	case isBetweenSessions(record):
		return "", true, nil
	case p.Request:
		// It fails once its target has been gone for a minute, and that is reported.
		return "", false, nil
	case record == nil && !p.Heard.IsZero():
		return f.lookAtDeleted(ctx, p)
	}
	inTime, err := f.cameBeforeEnd(ctx, p, record)
	if err != nil {
		return "", false, err
	}
	if inTime {
		return f.lookAtEnded(ctx, p, record)
	}
	return f.lookAtAbsent(ctx, p)
}

func (f *follower) lookAtRequest(ctx context.Context, p *presence.Pending) (Stall, bool, error) {
	request, err := f.box.Request(ctx, string(p.Message))
	if request.State == gitmail.Failed {
		return RequestFailed, true, err
	}
	p.Due = request.Deadline.Add(time.Second)
	// An answer is mail, and calls for attention by itself.
	return "", request.Open(), err
}

func (f *follower) lookAtLive(ctx context.Context, p *presence.Pending, record *presence.Session) (Stall, bool, error) {
	if p.Awaited && !p.Request && slices.Contains(record.Dropped, p.Message) {
		return f.unlessAnswered(ctx, p)
	}
	unseen, err := f.isUnseen(ctx, p)
	due := p.SentAt.Add(StallAfter)
	switch {
	case err != nil:
		return "", false, err
	case !unseen:
		// The turn that is to answer it may yet come to nothing.
		return "", p.Awaited && !p.Request, nil
	case !p.Waking:
		return "", true, nil
	case f.now.Before(due):
		p.Due = due
		return "", true, nil
	case p.Request && !isOpenRequest(ctx, f.box, string(p.Message)):
		return "", false, nil
	default:
		return NotShown, true, nil
	}
}

func isOpenRequest(ctx context.Context, box *gitmail.Mailbox, id string) bool {
	request, err := box.Request(ctx, id)
	return err == nil && request.Open()
}

func (f *follower) lookAtEnded(ctx context.Context, p *presence.Pending, ended *presence.Session) (Stall, bool, error) {
	unseen, err := f.isUnseen(ctx, p)
	if unseen || err != nil {
		return EndedUnshown, true, err
	}
	if !p.Awaited || !droppedBy(ended, p.Message) {
		return "", false, nil
	}
	return f.unlessAnswered(ctx, p)
}

// lookAtDeleted looks at mail whose recipient's session has been forgotten, with its mailbox.
func (f *follower) lookAtDeleted(ctx context.Context, p *presence.Pending) (Stall, bool, error) {
	stall, keep, err := f.unlessAnswered(ctx, p)
	if stall != "" {
		stall = MailboxDeleted
	}
	return stall, keep, err
}

// unlessAnswered gives [Unanswered], unless the recipient has replied or reacted to the message.
func (f *follower) unlessAnswered(ctx context.Context, p *presence.Pending) (Stall, bool, error) {
	_, missing, err := f.box.Replies(ctx, string(p.Message))
	if err != nil || !slices.Contains(missing, p.To) {
		return "", false, err
	}
	message, err := f.box.Message(ctx, string(p.Message))
	isTheirs := func(r gitmail.Reaction) bool { return slices.Contains(r.From, p.Holder) }
	if slices.ContainsFunc(message.Reactions, isTheirs) {
		return "", false, err
	}
	return Unanswered, true, err
}

// lookAtAbsent looks at mail that came when no session held the name. The receipt said so.
func (f *follower) lookAtAbsent(ctx context.Context, p *presence.Pending) (Stall, bool, error) {
	registered := false
	err := f.at(ctx, p.Holder, func(box *gitmail.Mailbox) error {
		agent, err := box.BriefAgent(ctx)
		registered = agent.Registered
		return err
	})
	if err != nil || registered && (!p.Awaited || p.Announcement) {
		return "", false, err
	}
	if due := p.SentAt.Add(StallAfter); f.now.Before(due) {
		p.Absent = true
		p.Due = due
		return "", true, nil
	}
	unseen, err := f.isUnseen(ctx, p)
	if !unseen {
		return "", false, err
	}
	return NotTakenUp, true, nil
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
// It looks up all that is pending for that recipient at once.
func (f *follower) isUnseen(ctx context.Context, p *presence.Pending) (bool, error) {
	if f.states[p.To] == nil {
		var messages []gitmail.Message
		for _, other := range f.pending {
			if other.To == p.To {
				message := gitmail.Message{Commit: string(other.Message), To: []string{p.To}, CreatedAt: other.SentAt}
				messages = append(messages, message)
			}
		}
		sent, err := f.box.Store().Deliveries(ctx, messages)
		if err != nil {
			return false, err
		}
		f.states[p.To] = map[refs.ID]gitmail.DeliveryState{}
		for _, message := range sent {
			f.states[p.To][refs.ID(message.Commit)] = message.Recipients[0].State
		}
	}
	p.Shown = f.states[p.To][p.Message] != gitmail.StateUnread
	return !p.Shown, nil
}

// cameBeforeEnd reports whether the message was in its recipient's mailbox while a
// session that is no longer live still held that.
func (f *follower) cameBeforeEnd(ctx context.Context, p *presence.Pending, record *presence.Session) (bool, error) {
	switch {
	case record == nil:
		return false, nil
	case !record.IsHere():
		return record.Ending.At.After(p.SentAt), nil
	case !record.Ended:
		// When it died is not known. Recording that now settles it for later mail.
		_ = f.at(ctx, p.Holder, func(box *gitmail.Mailbox) error {
			return withRecords(ctx, box.Store(), func() error { return retireCrashed(ctx, box.Store()) })
		})
		record.Ended = true
		record.Ending.At = f.now.Add(time.Second)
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
