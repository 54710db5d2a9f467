package session

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"git-mail/gitmail"
	"git-mail/gitmail/internal/presence"
)

// ErrEndedEarly is within the [gitmail.ErrTimeout] of a wait that did not use up its time,
// because the waiter has mail to act on first, or because the one it waits for has gone.
var ErrEndedEarly = errors.New("the wait ended early")

// Wait is like [gitmail.Mailbox.Wait], but may end early.
func Wait(ctx context.Context, box *gitmail.Mailbox, query gitmail.WaitQuery) ([]gitmail.Message, error) {
	if query.ReplyTo == "" && query.From == "" && query.Channel == "" {
		return box.Wait(ctx, query)
	}
	w := &waiter{box: box, forAll: query.All, resume: "wait again"}
	var err error
	if query.ReplyTo != "" {
		w.sent, err = box.Message(ctx, query.ReplyTo)
		w.targets = w.sent.To
	}
	if query.From != "" && err == nil {
		// A name that cannot be resolved is left for the wait to refuse.
		from, _ := box.Store().Resolve(ctx, query.From)
		w.targets = []string{from}
	}
	if query.New && err == nil {
		w.position, err = box.Cursor(ctx)
	}
	if err != nil {
		return nil, err
	}
	return box.Unless(w.check).Wait(ctx, query)
}

// AwaitReply is like [gitmail.Mailbox.AwaitReply] for a message just sent, but may end early.
func AwaitReply(
	ctx context.Context, box *gitmail.Mailbox, sent gitmail.Message, timeout time.Duration,
) (gitmail.Message, error) {
	w := &waiter{
		box: box, sent: sent, targets: sent.To, subject: fmt.Sprintf("message %s was sent, but ", sent.ID),
		resume: fmt.Sprintf("go on with 'git mail wait --reply-to %s'", sent.ID),
	}
	return box.Unless(w.check).AwaitReply(ctx, sent.ID, timeout)
}

// AwaitRequest is like [gitmail.Mailbox.AwaitRequest], but may end early.
func AwaitRequest(
	ctx context.Context, box *gitmail.Mailbox, request gitmail.Request, timeout time.Duration,
) (gitmail.Request, error) {
	id := request.Message.ID
	w := &waiter{
		box: box, sent: request.Message, targets: []string{request.To},
		subject: fmt.Sprintf("request %s is still open, but ", id),
		resume:  fmt.Sprintf("go on with 'git mail request show %s --wait 5m'", id),
	}
	return box.Unless(w.check).AwaitRequest(ctx, request.Message.Commit, timeout)
}

// waiter looks for a reason to end one wait.
type waiter struct {
	box *gitmail.Mailbox
	// sent is the message whose answer is awaited, if any.
	sent gitmail.Message
	// targets are those who could end the wait, and forAll says that it takes all of them.
	targets []string
	forAll  bool
	// position is where the mail starts that has yet to be looked through.
	position gitmail.Cursor
	// subject starts the error, and resume ends its hint.
	subject, resume string
}

func (w *waiter) check(ctx context.Context) error {
	if err := w.checkMail(ctx); err != nil {
		return err
	}
	return w.checkTargets(ctx)
}

// checkMail looks for mail that calls for attention, and that the waiter has not been shown.
func (w *waiter) checkMail(ctx context.Context) error {
	if w.box.Name() == gitmail.User {
		return nil
	}
	var held []string
	if w.position == "" {
		told := presence.LoadTold(w.box.Store().Repository(), w.box.Name())
		w.position = gitmail.Cursor(told.Position)
		held = append(texts(told.Held), w.waitingTargets(ctx)...)
	}
	news, err := w.box.News(ctx, w.position, held...)
	if err != nil {
		return err
	}
	w.position = news.Cursor
	for _, m := range news.Mail {
		// Nothing records what a script has been shown, so only recent mail counts for one.
		isOld := w.box.Store().Now().Sub(m.CreatedAt) > StallAfter
		if isOld && !presence.Load(w.box.Store().Repository(), w.box.Name()).Live() {
			continue
		}
		if !w.comesFirst(ctx, &m) {
			continue
		}
		from := m.From
		if m.FromUser() {
			from = "the user"
		}
		return gitmail.ErrTimeout.
			Errorf("%s%w: %s has sent you %s, which comes first", w.subject, ErrEndedEarly, from, m.ID).
			Hintf("read it with 'git mail read %s', reply if it asks something, and then %s", m.ID, w.resume)
	}
	return nil
}

// waitingTargets gives the hashes of the unread mail with which the wait's targets wait for
// the waiter. It counts even if it has been shown, or each would wait for the other.
func (w *waiter) waitingTargets(ctx context.Context) (ids []string) {
	for _, target := range w.targets[:min(len(w.targets), maxAddressed)] {
		query := gitmail.InboxQuery{Unread: true, From: target, Since: w.box.Store().Now().Add(-StallAfter)}
		page, _ := w.box.Inbox(ctx, query)
		for _, message := range page.Items {
			if message.SenderWaits() {
				ids = append(ids, message.Commit)
			}
		}
	}
	return ids
}

// comesFirst picks the person's mail, mail whose sender is waiting, mail that is to
// interrupt, and a question from the very one who is waited for.
func (w *waiter) comesFirst(ctx context.Context, m *gitmail.Message) bool {
	name := w.box.Name()
	isAwaited := m.SenderWaits() && m.Awaits(name)
	switch {
	case m.Read || m.Archived || m.From == name:
		return false
	case m.IsRequest():
		return isOpenRequest(ctx, w.box, m.Commit)
	case m.Wakes(name) == gitmail.Quiet:
		return isAwaited && slices.Contains(m.To, name)
	case m.FromUser(), isAwaited:
		return true
	case w.sent.ID != "" && m.InReplyTo == w.sent.ID:
		return false
	default:
		return m.Wake == gitmail.Notify || m.Wake == gitmail.Trigger && slices.Contains(w.targets, m.From)
	}
}

// checkTargets ends a wait that nobody is left to answer. A wait for everyone also ends
// once for each that has gone, so that the waiter can replace it.
func (w *waiter) checkTargets(ctx context.Context) error {
	awaited := slices.DeleteFunc(slices.Clone(w.targets), func(name string) bool { return name == w.box.Name() })
	gone := slices.DeleteFunc(slices.Clone(awaited), func(name string) bool {
		return w.endedSession(ctx, name) == nil
	})
	if len(gone) > 0 && w.forAll {
		var err error
		_, awaited, err = w.box.Replies(ctx, w.sent.Commit)
		if err != nil {
			return err
		}
		gone = slices.DeleteFunc(gone, func(name string) bool { return !slices.Contains(awaited, name) })
	}
	if len(gone) == 0 {
		return nil
	}
	repo := w.box.Store().Repository()
	untold := without(w.keys(ctx, gone), presence.Reported(repo, w.box.Name()))
	// Without a session nothing records what has been told, so such a wait goes on for the rest.
	isNews := w.forAll && len(untold) > 0 && presence.Load(repo, w.box.Name()) != nil
	if len(gone) < len(awaited) && !isNews {
		return nil
	}
	markReported(w.box, untold...)
	return gitmail.ErrTimeout.
		Errorf("%s%w: the session of %s has ended", w.subject, ErrEndedEarly, strings.Join(gone, " and of ")).
		Hintf("its mail is kept for whoever resumes or adopts that mailbox; ask someone else, or %s", w.resume)
}

func (w *waiter) keys(ctx context.Context, gone []string) (keys []string) {
	for _, target := range gone {
		if w.sent.ID != "" {
			keys = append(keys, reportKey(w.sent.Commit, target, EndedUnshown, w.endedSession(ctx, target)))
		}
	}
	return keys
}

// endedSession gives the last session to have had an address's mail on this machine, if that has gone, or nil.
func (w *waiter) endedSession(ctx context.Context, address string) *presence.Session {
	store := w.box.Store()
	record := presence.LoadAddress(store.Repository(), address)
	if record == nil || record.Live() {
		return nil
	}
	if successor, err := store.Successor(ctx, address); err == nil {
		record = presence.LoadAddress(store.Repository(), successor)
	}
	if record.Live() || isBetweenSessions(record) {
		return nil
	}
	return record
}
