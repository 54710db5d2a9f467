package session

import (
	"context"
	"errors"
	"reflect"
	"slices"

	"git-mail/gitmail"
	"git-mail/gitmail/claim"
	"git-mail/gitmail/internal/presence"
)

// Moment is a point at which a harness can take text for its model.
type Moment int

// At the first three the model is about to be called anyway, so the session
// hears all that is new. At the rest a notice costs a turn or interrupts one,
// and comes only if something calls for that.
const (
	// Starting is the start of a session, or any chance to tell one in which no
	// turn can be started. No mail is held back for later.
	Starting Moment = iota
	// Prompting is the start of a turn.
	Prompting
	// AfterTool is a tool's result on its way to the model.
	AfterTool
	// Finishing is the last chance to add to a turn, for a harness that can also
	// start one later. Mail that has waited a minute for the agent goes in here.
	Finishing
	// Idle is between turns. The notice is to start one.
	Idle
)

func (m Moment) costsNoTurn() bool { return m <= AfterTool }

// Notice is what a session is to be told, in this order.
type Notice struct {
	// FromUser is the person's own mail. Only it has the user's authority.
	FromUser []gitmail.Message
	Greeting *Greeting
	// Request is the one to answer in this turn.
	Request *gitmail.Request
	// Waking is peers' mail that is to be shown whole.
	Waking []gitmail.Message
	// Corrections supersede or retract mail that the session has seen, and that did not wake it. They are shown whole.
	Corrections []gitmail.Message
	// Replaced are requests that supersede one which the session has seen. Each gets its own turn later.
	Replaced []gitmail.Message
	// SharedWith names the other clones in which a session holds the same mailbox. A name that is not known is empty.
	SharedWith []string
	// Reports say which of the session's own messages have come to nothing.
	Reports []Report
	// Predecessors have left mail behind in the session's worktree.
	Predecessors []Predecessor
	// Quiet is the newest of the other mail, to be shown without bodies. More counts the rest.
	Quiet []gitmail.Message
	More  int
	// Reactions have the emoji as Subject, and the session's message as InReplyTo.
	Reactions []gitmail.Message
	Digests   []gitmail.Digest
	// Contests are the writes of others that the session's claims blocked.
	Contests []claim.Contest
	// Cautions are the guards' remarks on the session's own reads and writes.
	Cautions []string
	// Joined and Left name the peers that came and went.
	Joined, Left []string
	// Nudge counts unread mail to be reminded of. A notice with one has nothing else.
	Nudge int
}

// Greeting tells a fresh context who it is.
type Greeting struct {
	Self gitmail.Agent
	// Peers are the live ones.
	Peers []gitmail.Agent
	// Unread includes what an earlier context was told of.
	Unread int
	// Dropped are the ids of the questions whose turn did not finish, and that have no answer yet.
	Dropped []string
	// NeedsActor says that the session's shell cannot be told from its parent's.
	NeedsActor bool
}

// Urgent reports whether the notice would be worth a turn.
func (n *Notice) Urgent() bool {
	return len(n.FromUser)+len(n.Waking)+n.Nudge > 0 || n.Request != nil || n.hasAwaitedReport()
}

func (n *Notice) hasAwaitedReport() bool {
	return slices.ContainsFunc(n.Reports, func(r Report) bool { return r.Awaited })
}

func (n *Notice) empty() bool { return reflect.ValueOf(*n).IsZero() }

// Present calls deliver if there is anything to tell the session at this
// moment. Only once deliver has returned nil does that count as presented, so a
// crash repeats a notice and never drops one. Of several calls at once, one delivers.
func (s *Session) Present(ctx context.Context, moment Moment, deliver func(Notice) error) error {
	s.collectAdopted(ctx)
	// The usual answer is nothing, which needs no lock.
	plan, err := s.plan(ctx, moment)
	if err != nil || plan == nil {
		return err
	}
	lock, err := s.store.Repository().Lock(ctx, presence.LockName(plan.record.Actor))
	if ranOutOfPatience(ctx, err) {
		// Whoever holds the lock is giving this notice, or leaves it to the next moment.
		return nil
	}
	if err != nil {
		return s.store.Explain(err)
	}
	defer lock.Release()
	// A plan that tells nothing only moves the position on, and holds unless another has moved that.
	told := presence.LoadTold(s.store.Repository(), plan.record.Actor)
	if !plan.notice.empty() || !reflect.DeepEqual(told, plan.before) {
		plan, err = s.plan(ctx, moment)
	}
	if err != nil || plan == nil {
		return err
	}
	// A notice that starts a turn and cannot be recorded, as on a full disk, would start turns without end.
	if !moment.costsNoTurn() && !plan.notice.empty() {
		if err := presence.SaveTold(s.store.Repository(), plan.record.Actor, plan.before); err != nil {
			return s.store.Explain(err)
		}
	}
	if !plan.notice.empty() {
		if err := deliver(plan.notice); err != nil {
			return err
		}
	}
	return s.store.Explain(s.recordPresented(context.WithoutCancel(ctx), plan))
}

func (s *Session) recordPresented(ctx context.Context, p *plan) error {
	repo := s.store.Repository()
	actor := p.record.Actor
	notice := &p.notice
	failures := []error{presence.SaveTold(repo, actor, p.told), claim.Told(p.box, notice.Contests)}
	failures = append(failures, noteOrders(repo, actor, notice))
	var reported []string
	for _, report := range notice.Reports {
		reported = append(reported, report.key)
	}
	failures = append(failures, presence.AddReported(repo, actor, reported...))
	if len(without(p.before.Peers, p.told.Peers)) > 0 {
		failures = append(failures, withRecords(ctx, s.store, func() error { return retireCrashed(ctx, s.store) }))
	}
	for _, cause := range notice.uncountedWakes(actor) {
		wakes := presence.LoadWakes(repo, actor, p.now)
		failures = append(failures, wakes.Add(repo, actor, cause, p.now))
	}
	failures = append(failures, s.change(ctx, p.updateRecord))
	if notice.Request != nil {
		_, err := p.box.Begin(ctx, *notice.Request)
		failures = append(failures, err)
	}
	return errors.Join(failures...)
}

// updateRecord brings a session's record to where the plan's notice leaves it.
func (p *plan) updateRecord(record *presence.Session) {
	notice := &p.notice
	if notice.Greeting != nil {
		record.Greeted = true
	}
	if p.moment == Idle && !notice.empty() {
		record.Working = true
	}
	if notice.Urgent() && len(notice.FromUser) == 0 {
		record.Worked = false
	}
	for _, message := range notice.Waking {
		if id := questionID(&message); message.Awaits(record.Actor) && !slices.Contains(record.Asked, id) {
			record.Asked = append(slices.Clip(record.Asked), id)
		}
	}
	if len(notice.Cautions) > 0 {
		record.Cautions = without(record.Cautions, notice.Cautions)
	}
	if notice.Request != nil {
		record.Answering = notice.Request.Message.Commit
		record.Relay = true
	} else if len(notice.FromUser) > 0 {
		yieldToPerson(record)
	}
}

// uncountedWakes gives the causes of the wakes that no sender in this clone has
// counted against the budget. If they were not counted, a loop that runs through
// answers, or through a remote, would not be seen as one.
func (n *Notice) uncountedWakes(actor string) (causes []string) {
	if n.hasAwaitedReport() {
		causes = append(causes, reportCause)
	}
	if slices.ContainsFunc(n.Waking, func(m gitmail.Message) bool { return m.Answers(actor) }) {
		causes = append(causes, answerCause)
	}
	if n.Nudge > 0 {
		causes = append(causes, reminderCause)
	}
	isAskedFromAfar := n.Request != nil && !n.Request.Message.Local && !n.Request.Message.FromUser()
	if isAskedFromAfar || slices.ContainsFunc(n.Waking, func(m gitmail.Message) bool { return !m.Local }) {
		causes = append(causes, remoteCause)
	}
	return causes
}
