package gitmail

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"git-mail/gitmail/internal/format"
	"git-mail/gitmail/internal/presence"
)

// State is what an agent is doing.
type State string

// An agent is offline unless a live session holds its mailbox, on this
// machine or in a clone that follows the same remote.
const (
	Offline State = "offline"
	Idle    State = "idle"
	Working State = "working"
)

// Agent is a mailbox's profile, with what is known of its session.
type Agent struct {
	Name, Alias, Role, Title string
	// Project is empty for an agent of the store's own repository.
	Project string
	// Registered is false for a mailbox that has only been written to.
	Registered bool
	// Discoverable is false for a mailbox that is left out of listings.
	Discoverable bool
	// Automatic says that git-mail made up the name for a session.
	Automatic bool
	State     State
	// WaitingFor is zero unless its live session waits for someone.
	WaitingFor Waiting
	// Wakeable says that mail can start a turn in its live session when that is idle.
	Wakeable bool
	// Successor names the mailbox that gets this one's mail, if another has taken its place.
	Successor string

	// The rest describes the latest session, if there was one.

	// Clone names the clone that the session is in, or is empty for this one. Of a
	// session elsewhere, neither the id nor any path is known.
	Clone string
	// AlsoIn names the other clones in which a live session holds the same mailbox, with ", " between.
	AlsoIn                string
	Harness, SessionID    string
	Cwd, WorkTree, Branch string
	// Parent is the mailbox of the session that started this one.
	Parent string
	// ContextPercent is how full the model's context is, or nil if unknown.
	ContextPercent *float64
	// StartedAt is zero without a session. LastHeardAt is then when the owner last wrote,
	// read or changed its profile, and zero if it never has. Mail to the mailbox does not count.
	StartedAt, LastHeardAt time.Time
}

// Address is what reaches the agent from the store that listed it.
func (a *Agent) Address() string {
	if a.Project == "" {
		return a.Name
	}
	return a.Name + "@" + a.Project
}

// Online reports whether a live session holds the mailbox.
func (a *Agent) Online() bool { return a.State != Offline }

func (h *holder) agent() Agent {
	a := Agent{
		Name:         h.Name,
		Alias:        h.Profile.String(format.FieldAlias),
		Role:         h.Profile.String(format.FieldRole),
		Title:        h.Profile.String(format.FieldTitle),
		Registered:   h.registered(),
		Discoverable: !h.Profile.Bool(format.FieldHidden),
		Automatic:    h.Profile.Bool(format.FieldAuto) || (h.session != nil && h.session.Auto),
		State:        Offline,
		Successor:    h.successorName(),
	}
	if h.session != nil {
		a.addSession(h.session)
	}
	return a
}

func (a *Agent) addSession(s *presence.Session) {
	a.Title = cmp.Or(a.Title, s.Title)
	if !s.IsHere() {
		a.Clone = s.Elsewhere.Clone
	}
	a.Harness = s.Harness
	a.SessionID = s.ID
	a.Parent = s.Parent
	a.Cwd = s.Cwd
	a.WorkTree = s.WorkTree
	a.Branch = s.Branch
	a.ContextPercent = s.ContextPercent
	a.StartedAt = s.StartedAt.UTC().Truncate(time.Second)
	a.LastHeardAt = s.LastHeardAt.UTC().Truncate(time.Second)
	if s.Live() {
		a.State = Idle
		if s.Working {
			a.State = Working
		}
		a.Wakeable = s.Wakeable()
		a.AlsoIn = strings.Join(s.SharedWith(), ", ")
		if !s.ApprovalSince.IsZero() {
			a.WaitingFor = Waiting{Kind: ForApproval, Since: s.ApprovalSince.UTC().Truncate(time.Second)}
		}
	}
}

// AgentQuery narrows [Store.Agents]. The zero value gives every discoverable mailbox.
type AgentQuery struct {
	// Role, in any letter case, keeps only agents with that role.
	Role string
	// Live keeps only agents that are online.
	Live bool
	// Foreground keeps only agents without a parent, and Subagents only those with one.
	Foreground, Subagents bool
	// Cwd and WorkTree keep only agents whose session is there.
	Cwd, WorkTree string
	// Hidden adds the mailboxes that are not discoverable.
	Hidden bool
	// AllProjects adds the live agents of the other repositories on this machine.
	AllProjects bool
}

func (q *AgentQuery) matches(a *Agent) bool {
	return (a.Discoverable || q.Hidden) &&
		(q.Role == "" || sameText(a.Role, q.Role)) &&
		(!q.Live || a.Online()) &&
		(!q.Foreground || a.Parent == "") &&
		(!q.Subagents || a.Parent != "") &&
		(q.Cwd == "" || a.Cwd == q.Cwd) &&
		(q.WorkTree == "" || a.WorkTree == q.WorkTree)
}

// Agents lists mailboxes by name.
func (s *Store) Agents(ctx context.Context, query AgentQuery) ([]Agent, error) {
	all, err := s.directoryFor(ctx, query)
	heard := s.heardTimesFor(query)
	defer heard.save(all)
	var agents []Agent
	for _, h := range all {
		if agent := h.agent(); query.matches(&agent) {
			s.checkSuccessor(ctx, &agent)
			heard.add(ctx, &agent, h.ID())
			s.addOpenQuestion(ctx, &agent)
			agents = append(agents, agent)
		}
	}
	if err != nil {
		return nil, err
	}
	elsewhere, err := s.agentsElsewhere(ctx, query)
	return append(agents, elsewhere...), err
}

// Select picks a live peer to give work to: one that can be woken if there is any, then
// an idle one, then one in this clone, and then the one whose context is emptiest. It never picks a subagent.
func (m *Mailbox) Select(ctx context.Context, query AgentQuery) (Agent, error) {
	peer, err := m.selectKnown(ctx, query)
	if errors.Is(err, ErrNoRecipients) && m.store.starter.CatchUp(ctx) {
		return m.selectKnown(ctx, query)
	}
	return peer, err
}

// selectKnown goes by what this clone has heard of the others so far.
func (m *Mailbox) selectKnown(ctx context.Context, query AgentQuery) (Agent, error) {
	query.Live = true
	query.Foreground = true
	peers, err := m.store.Agents(ctx, query)
	if err != nil {
		return Agent{}, err
	}
	peers = slices.DeleteFunc(peers, func(a Agent) bool { return a.Address() == m.name })
	if len(peers) == 0 {
		failure := ErrNoRecipients.Errorf("no other agent is live")
		if query.Role != "" {
			failure = ErrNoRecipients.Errorf("no other live agent has the role %q", query.Role)
		}
		return Agent{}, failure.Hintf("'git mail agents' shows who is live, and their roles")
	}
	return slices.MinFunc(peers, func(a, b Agent) int { return cmp.Compare(a.load(), b.load()) }), nil
}

// load orders agents for [Mailbox.Select]. One that does not report its context counts as over full.
func (a *Agent) load() float64 {
	load := 101.0
	if a.ContextPercent != nil {
		load = *a.ContextPercent
	}
	if a.Clone != "" {
		load += 200
	}
	if a.State == Working {
		load += 1000
	}
	if !a.Wakeable {
		load += 10000
	}
	return load
}

// Agent describes the mailbox. One that does not exist is not registered.
func (m *Mailbox) Agent(ctx context.Context) (Agent, error) {
	h, err := m.store.holder(ctx, m.name)
	if err != nil {
		return Agent{}, err
	}
	agent := h.agent()
	m.store.checkSuccessor(ctx, &agent)
	m.store.newHeardTimes().add(ctx, &agent, h.ID())
	m.store.addOpenQuestion(ctx, &agent)
	return agent, nil
}

// BriefAgent is like [Mailbox.Agent], but opens no index and reads no mail. So the agent
// waits for nothing but an approval, and only a session says when it was last heard.
func (m *Mailbox) BriefAgent(ctx context.Context) (Agent, error) {
	h, err := m.store.holder(ctx, m.name)
	if err != nil {
		return Agent{}, err
	}
	agent := h.agent()
	m.store.checkSuccessor(ctx, &agent)
	return agent, nil
}

// checkSuccessor has an agent name the mailbox that really gets its mail, as after its successor was deleted.
func (s *Store) checkSuccessor(ctx context.Context, agent *Agent) {
	if agent.Successor == "" {
		return
	}
	agent.Successor, _ = s.Successor(ctx, agent.Name)
	if agent.Successor == agent.Name {
		agent.Successor = ""
	}
}
