package gitmail

import (
	"context"
	"maps"
	"time"

	"git-mail/gitmail/internal/index"
	"git-mail/gitmail/internal/presence"
	"git-mail/refs"
)

const (
	// heardFile spares a listing of many mailboxes from opening the index of each.
	heardFile = "heard.json"
	// saveHeardAfter is how many indexes a listing has to open before it saves that file.
	saveHeardAfter = 32
)

// setLastHeard takes the [index.Summary.Heard] of the agent's mailbox, unless a session has given the time.
func (a *Agent) setLastHeard(heard int64) {
	if a.LastHeardAt.IsZero() && heard != 0 {
		a.LastHeardAt = time.Unix(heard, 0).UTC()
	}
}

// heardTimes looks up when the owners of mailboxes were last heard.
type heardTimes struct {
	store *Store
	// byTip holds each time under the mailbox's newest entry, so that none can be out of date.
	byTip map[refs.ID]int64
	// unsaved counts the times that the file lacks.
	unsaved int
}

func (s *Store) newHeardTimes() *heardTimes { return &heardTimes{store: s, byTip: map[refs.ID]int64{}} }

// heardTimesFor starts empty if the file is missing or damaged, and for live agents, whose sessions give the time.
func (s *Store) heardTimesFor(query AgentQuery) *heardTimes {
	times := s.newHeardTimes()
	if query.Live || s.ledger.WithoutIndex {
		return times
	}
	var saved map[refs.ID]int64
	if presence.ReadJSON(s.repo.StatePath(heardFile), &saved) {
		maps.Copy(times.byTip, saved)
	}
	return times
}

// add opens the mailbox's index only if it has to. Where that fails, the time stays unknown.
func (t *heardTimes) add(ctx context.Context, agent *Agent, tip refs.ID) {
	if !agent.LastHeardAt.IsZero() {
		return
	}
	if heard, known := t.byTip[tip]; known {
		agent.setLastHeard(heard)
		return
	}
	var summary index.Summary
	err := t.store.ledger.View(ctx, agent.Name, func(v *index.View) error {
		summary = v.Summary
		return nil
	})
	if err != nil {
		return
	}
	agent.setLastHeard(summary.Heard)
	if len(summary.Damaged) == 0 {
		t.byTip[summary.Tip] = summary.Heard
		t.unsaved++
	}
}

// save keeps the times of the mailboxes as they are now, if that is worth it. A failure only costs time.
func (t *heardTimes) save(all directory) {
	if t.unsaved < saveHeardAfter || t.store.ledger.WithoutIndex {
		return
	}
	current := map[refs.ID]int64{}
	for _, h := range all {
		if heard, known := t.byTip[h.ID()]; known {
			current[h.ID()] = heard
		}
	}
	_ = presence.WriteJSON(t.store.repo, t.store.repo.StatePath(heardFile), current)
}
