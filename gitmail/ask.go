package gitmail

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"strings"
	"time"

	"git-mail/gitmail/internal/format"
	"git-mail/gitmail/internal/index"
	"git-mail/gitmail/internal/presence"
)

// Limits on requests.
const (
	DefaultDeadline = 30 * time.Minute
	MaxDeadline     = 24 * time.Hour
	// MaxQueued is how many requests may wait for one agent.
	MaxQueued = 4

	compactDeadline = 3 * time.Minute
	// maxFailureSize bounds what an agent says of a request that failed, in bytes.
	maxFailureSize = 4000
)

// Question is what [Mailbox.Ask] asks.
type Question struct {
	// To is one name or alias in this repository.
	To            string
	Subject, Body string
	// Deadline is how long the answer may take: [DefaultDeadline] if zero.
	Deadline time.Duration
}

// Ask queues a question for a live agent, who answers when idle, one question at
// a time. A request that cannot be queued is stored all the same and comes back
// failed: offline, busy if [MaxQueued] are waiting, or with [ReasonBudget].
func (m *Mailbox) Ask(ctx context.Context, question Question) (Request, error) {
	if question.Deadline < 0 || question.Deadline > MaxDeadline {
		return Request{}, ErrInvalidInput.Errorf("a deadline of %s is out of range", question.Deadline).
			Hintf("give at most %.0fh", MaxDeadline.Hours())
	}
	draft := Draft{Subject: question.Subject, Body: question.Body}
	draft.trailers = draft.trailers.With(format.KeyKind, string(RequestAsk))
	if err := draft.check(); err != nil {
		return Request{}, err
	}
	deadline := cmp.Or(question.Deadline, DefaultDeadline)
	return m.request(ctx, question.To, &outgoing{Draft: draft}, deadline, m.refuseAsk)
}

// refuseAsk is the [refusalRule] of questions. Accepting one spends a wake.
func (m *Mailbox) refuseAsk(target *presence.Session, pending []Request) Reason {
	queued := 0
	for _, request := range pending {
		if request.State == Queued {
			queued++
		}
	}
	if queued >= MaxQueued {
		return ReasonBusy
	}
	granted := m.store.spendWake(m.name, target.Actor)
	if !granted {
		return ReasonBudget
	}
	return ""
}

func refuseCompact(target *presence.Session, pending []Request) Reason {
	switch {
	case !target.CanCompact:
		return ReasonUnsupported
	case target.Working || len(pending) > 0:
		return ReasonBusy
	default:
		return ""
	}
}

// Delegate asks the peer that [Mailbox.Select] picks. The question's To is ignored.
func (m *Mailbox) Delegate(ctx context.Context, query AgentQuery, question Question) (Request, error) {
	query.AllProjects = false
	peer, err := m.Select(ctx, query)
	if err != nil {
		return Request{}, err
	}
	question.To = peer.Name
	return m.Ask(ctx, question)
}

// Compact has an idle agent compact its context, and waits for the outcome. It
// is never queued: it fails at once if the agent is offline or busy, or if its
// harness cannot be told to.
func (m *Mailbox) Compact(ctx context.Context, to, instructions string) (Request, error) {
	out := signal(string(RequestCompact), "compact your context", nil)
	if strings.TrimSpace(instructions) != "" {
		if err := CheckBody(instructions); err != nil {
			return Request{}, err
		}
		out.Body = instructions
	}
	request, err := m.request(ctx, to, out, compactDeadline, refuseCompact)
	if err != nil || !request.Open() {
		return request, err
	}
	return m.AwaitRequest(ctx, request.Message.Commit, 2*compactDeadline)
}

// refusalRule says why a live agent with these pending requests cannot take another, or gives "".
type refusalRule func(target *presence.Session, pending []Request) Reason

// request stores a request. The refusal rule runs under the write lock.
func (m *Mailbox) request(
	ctx context.Context, to string, out *outgoing, deadline time.Duration, refusal refusalRule,
) (Request, error) {
	s := m.store
	target, err := m.target(ctx, to)
	if err != nil {
		return Request{}, err
	}
	// This brings the target's index up to date before the lock is taken.
	if _, err := s.pendingFor(ctx, target); err != nil {
		return Request{}, err
	}
	out.fixedTo = []string{target}
	out.before = func(c *change, message *format.Message) error {
		pending, err := s.pendingFor(ctx, target)
		reason := ReasonOffline
		if session := presence.Load(s.repo, target); session.Live() {
			reason = refusal(session, pending)
		}
		due := c.Now + int64(deadline.Seconds())
		message.Trailers = message.Trailers.With(format.KeyDeadline, strconv.FormatInt(due, 10))
		if reason != "" {
			message.Trailers = withState(message.Trailers, Failed, reason)
		}
		return err
	}
	receipt, err := m.submit(ctx, out)
	if err != nil {
		return Request{}, err
	}
	return newRequest(receipt.Message), nil
}

// target resolves the one whom a request is for.
func (m *Mailbox) target(ctx context.Context, to string) (string, error) {
	if err := m.checkActor(); err != nil {
		return "", err
	}
	name, err := m.store.Resolve(ctx, to)
	switch {
	case err != nil:
		return "", err
	case name == m.name:
		return "", ErrInvalidInput.Errorf("'%s' cannot make a request of itself", name).
			Hintf("'git mail agents --live' shows who can be asked")
	case !format.ValidName(name) || name == User:
		return "", ErrInvalidInput.
			Errorf("only an agent of this repository takes requests, and '%s' is not one", name).
			Hintf("use 'git mail send --to %s --wait 5m'", name)
	}
	_, err = (&Mailbox{store: m.store, name: name}).Profile(ctx, ProfileChange{})
	return name, err
}

// Cancel fails a request that the mailbox made or got. One that has ended stays as it is.
func (m *Mailbox) Cancel(ctx context.Context, id string) (Request, error) {
	request, err := m.Request(ctx, id)
	if err != nil {
		return Request{}, err
	}
	return m.advance(ctx, request, Failed, ReasonCancelled, "")
}

// Begin records that the mailbox has started on a request that it got.
// It is plumbing for package session, which calls it when it presents a request.
func (m *Mailbox) Begin(ctx context.Context, request Request) (Request, error) {
	return m.advance(ctx, request, Running, "", "")
}

// Conclude ends a request that the mailbox got and that needs no reply: as
// answered, or as failed if failure is not nil. [ErrBusy] is reported as busy.
// It is plumbing for package session, which calls it when a turn ends.
func (m *Mailbox) Conclude(ctx context.Context, request Request, failure error) (Request, error) {
	if failure == nil {
		return m.advance(ctx, request, Answered, "", "ok")
	}
	if errors.Is(failure, ErrBusy) {
		return m.advance(ctx, request, Failed, ReasonBusy, "")
	}
	text := strings.ReplaceAll(failure.Error(), "\x00", "")
	text = text[:min(len(text), maxFailureSize)]
	return m.advance(ctx, request, Failed, ReasonError, strings.ToValidUTF8(text, "?"))
}

// advance records a change of state, unless the request is already past it, and
// gives the request as it then stands.
func (m *Mailbox) advance(
	ctx context.Context, request Request, state RequestState, reason Reason, text string,
) (Request, error) {
	if err := m.checkActor(); err != nil {
		return request, err
	}
	errPast := errors.New("the request is past that state")
	subject := strings.TrimSpace("request " + string(state) + " " + string(reason))
	out := signal(signalState, subject, request.Message.stored)
	out.Body = text
	out.trailers = withState(out.trailers, state, reason)
	var err error
	out.alsoTo, err = m.store.holdersOf(ctx, request.Message)
	if err != nil {
		return request, err
	}
	out.before = func(*change, *format.Message) error {
		isThisRequest := func(r *index.Record) bool { return r.Message == request.Message.stored.ID }
		current, err := m.store.readRequests(ctx, m.name, isThisRequest)
		if err != nil {
			return err
		}
		if len(current) != 1 {
			return errPast
		}
		request = current[0]
		if !request.Open() || request.State == state {
			return errPast
		}
		return nil
	}
	receipt, err := m.submit(ctx, out)
	if errors.Is(err, errPast) {
		return request, nil
	}
	if err != nil {
		return request, err
	}
	request.apply(receipt.stored, true)
	return request, nil
}

func withState(trailers format.Trailers, state RequestState, reason Reason) format.Trailers {
	return trailers.With(format.KeyState, string(state)).With(format.KeyReason, string(reason))
}
