package session

import (
	"context"
	"time"

	"git-mail/gitmail"
	"git-mail/gitmail/internal/format"
	"git-mail/gitmail/internal/presence"
	"git-mail/refs"
)

// StallAfter is how long mail may go unseen before its sender is told.
const StallAfter = 10 * time.Minute

// Stall says why a message has come to nothing.
type Stall string

// The reasons that a sender is given.
const (
	// EndedUnshown means that the recipient's session ended without having been shown the message.
	EndedUnshown Stall = "ended"
	// DiedUnanswered means that it was shown a question, and died during a turn without having answered.
	DiedUnanswered Stall = "died"
	// NotTakenUp means that no session has held the name for [StallAfter].
	NotTakenUp Stall = "not taken up"
	// NotShown means that a live session has not been shown waking mail within [StallAfter].
	NotShown Stall = "not shown"
	// RequestFailed means that the message is a request, and has failed.
	RequestFailed Stall = "failed"
)

// Report tells a sender what has become of one message to one recipient.
type Report struct {
	// ID is the message's, and To the recipient.
	ID, To string
	Stall  Stall
	// Awaited says that the sender expected an answer, so that the report is worth a turn.
	Awaited bool
	// Request is set for [RequestFailed].
	Request *gitmail.Request

	key string
}

// reportKey stands for a message to one recipient among those that have been reported.
func reportKey(message, to string) string { return format.ShortID(refs.ID(message)) + " " + to }

// outcomeKey is like reportKey, for the end of a request.
func outcomeKey(request string) string { return format.ShortID(refs.ID(request)) }

func keyOf(p *presence.Pending) string {
	if p.Outcome {
		return outcomeKey(string(p.Message))
	}
	return reportKey(string(p.Message), p.To)
}

// addReports puts in the notice what there is to tell of the session's own mail.
func (p *plan) addReports(ctx context.Context, news gitmail.News) (err error) {
	if p.before.Sent.Position != p.before.Position {
		news, err = p.box.News(ctx, gitmail.Cursor(p.before.Sent.Position))
		if err != nil {
			return err
		}
	}
	// What is reported stays pending until the next look, which finds it among the reported.
	p.told.Sent = newFollower(p.box).follow(ctx, p.before.Sent, news)
	for _, pending := range p.told.Sent.Pending {
		if pending.Stall == "" {
			continue
		}
		report := Report{
			ID: format.ShortID(pending.Message), To: pending.To, Stall: Stall(pending.Stall),
			Awaited: pending.Awaited, key: keyOf(&pending),
		}
		if pending.Outcome {
			request, err := p.box.Request(ctx, string(pending.Message))
			if err != nil {
				continue
			}
			report.Request = &request
		}
		p.notice.Reports = append(p.notice.Reports, report)
	}
	return nil
}

// MarkOutcomeShown is [gitmail.Mailbox.MarkAnswerShown], and also keeps a failure
// from being told again. Call it once a request's state has reached the reader.
func MarkOutcomeShown(ctx context.Context, box *gitmail.Mailbox, request gitmail.Request) error {
	if request.State == gitmail.Failed && request.MadeBy(box.Name()) {
		markReported(box, outcomeKey(request.Message.Commit))
	}
	return box.MarkAnswerShown(ctx, request)
}

// markReported records what a command has told a session. If that fails, a notice tells it again.
func markReported(box *gitmail.Mailbox, keys ...string) {
	repo := box.Store().Repository()
	if presence.Load(repo, box.Name()) != nil {
		_ = presence.AddReported(repo, box.Name(), keys...)
	}
}
