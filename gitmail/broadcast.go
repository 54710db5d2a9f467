package gitmail

import (
	"context"
	"slices"
	"time"
)

// staleAfter is how long after its session an automatically named mailbox still gets broadcasts.
const staleAfter = 24 * time.Hour

// Broadcast writes to every registered mailbox that audience matches, except
// the sender and [User]. It skips a mailbox that was named for a session and has
// been offline for a day.
func (m *Mailbox) Broadcast(ctx context.Context, audience AgentQuery, draft Draft) (Receipt, error) {
	audience.Hidden = true
	return m.send(ctx, draft, func(out *outgoing) error {
		names, err := m.store.audience(ctx, audience)
		if err != nil {
			return err
		}
		out.fixedTo = slices.DeleteFunc(names, func(name string) bool { return name == m.name })
		if err := m.addOtherProjects(ctx, audience, out); err != nil {
			return err
		}
		if len(out.fixedTo) == 0 {
			return ErrNoRecipients.Errorf("there is nobody to broadcast to").
				Hintf("'git mail agents' lists the mailboxes and their roles; only registered ones get broadcasts")
		}
		return nil
	})
}

// audience names the mailboxes of this repository that a broadcast reaches.
func (s *Store) audience(ctx context.Context, query AgentQuery) ([]string, error) {
	all, err := s.directoryFor(ctx, query)
	heard := s.heardTimesFor(query)
	defer heard.save(all)
	var names []string
	for _, h := range all {
		agent := h.agent()
		if agent.Automatic {
			heard.add(ctx, &agent, h.ID())
		}
		stale := agent.Automatic && !agent.Online() && s.ledger.Now().Sub(agent.LastHeardAt) >= staleAfter
		if agent.Registered && !stale && agent.Successor == "" && h.Name != User && query.matches(&agent) {
			names = append(names, h.Name)
		}
	}
	return names, err
}

// addOtherProjects adds the live agents of the other repositories, if the audience reaches that far.
func (m *Mailbox) addOtherProjects(ctx context.Context, audience AgentQuery, out *outgoing) error {
	agents, err := m.store.agentsElsewhere(ctx, audience)
	for _, agent := range agents {
		out.fixedTo = append(out.fixedTo, agent.Address())
	}
	return err
}
