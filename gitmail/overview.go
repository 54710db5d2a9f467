package gitmail

import (
	"context"
	"slices"

	"git-mail/gitmail/internal/format"
	"git-mail/gitmail/internal/index"
	"git-mail/gitmail/internal/presence"
	"git-mail/gitmail/internal/putaway"
)

// Overview is how the team stands, as the person sees it.
type Overview struct {
	// Needs counts what waits for the person: open requests, other unread mail, and agents that wait for approval.
	Needs int
	// Unread counts all of the person's unread mail.
	Unread int
	// Waiting holds, newest first, every open request to the person, read or not, and the
	// newest of their other unread mail. A request that was cancelled is left out.
	Waiting []Message
	// Requests are the open requests to the person, oldest first.
	Requests []Request
	// Agents are the live ones by name, undiscoverable ones too. With [OverviewQuery.Offline],
	// they are every mailbox but [User], the stalled first and then the live.
	Agents []Backlog
	// Offline counts the mailboxes that no live session holds, but for [User] and the retired.
	Offline int
	// Sync is nil unless mail.remote is set.
	Sync *SyncState
	// Retired names the retired mailboxes, sorted.
	Retired []string
	// SuggestRetiring says that so many mailboxes are offline that they slow git down.
	SuggestRetiring bool
	// Channels are all the channels, with [OverviewQuery.Offline].
	Channels []Channel
}

// OverviewQuery says how much an [Overview] holds.
type OverviewQuery struct {
	// Unread is how many unread messages to give beside the requests.
	Unread int
	// Offline lists the offline mailboxes too. Without it they are only counted, and none of them is read.
	Offline bool
}

// Overview says who needs the person, and what each agent is doing. It marks nothing.
func (m *Monitor) Overview(ctx context.Context, query OverviewQuery) (Overview, error) {
	s := m.store
	var o Overview
	backlogs, err := m.listAgents(ctx, query, &o)
	if err != nil {
		return Overview{}, err
	}
	o.Agents = slices.DeleteFunc(backlogs, func(b Backlog) bool { return b.Name == User })
	live := map[string]bool{}
	for i := range o.Agents {
		agent := &o.Agents[i].Agent
		s.addOpenQuestion(ctx, agent)
		live[agent.Name] = agent.Online()
		if agent.WaitingFor.Kind == ForApproval {
			o.Needs++
		}
	}
	if err := s.ledger.SkipChain(s.addPersonsMail(ctx, &o, query.Unread)); err != nil {
		return Overview{}, err
	}
	o.Sync, err = s.SyncState(ctx)
	if err != nil {
		return Overview{}, err
	}
	err = s.addOffline(ctx, &o, live)
	return o, err
}

// addOffline counts the mailboxes that are not live, and names the retired. It reads none of them.
func (s *Store) addOffline(ctx context.Context, o *Overview, live map[string]bool) error {
	listing, err := s.ledger.ListWhole(ctx)
	isOffline := func(name string) bool { return format.ValidName(name) && name != User && !live[name] }
	for name := range listing.Refs {
		if isOffline(name) {
			o.Offline++
		}
	}
	for name := range listing.Retired {
		if isOffline(name) && listing.IsRetired(name) {
			o.Retired = append(o.Retired, name)
		}
	}
	slices.Sort(o.Retired)
	o.SuggestRetiring = o.Offline >= putaway.SuggestFrom
	return err
}

// listAgents gives the backlogs that a query asks for. With all mailboxes at hand, it also adds the channels.
func (m *Monitor) listAgents(ctx context.Context, query OverviewQuery, o *Overview) ([]Backlog, error) {
	if !query.Offline {
		return m.liveBacklogs(ctx)
	}
	all, unread, err := m.store.rememberedDirectory(ctx)
	if err != nil {
		return nil, err
	}
	o.Channels, err = m.store.channelReader().channelsOf(ctx, all, func(string) bool { return true })
	if err != nil {
		return nil, err
	}
	return m.rankedBacklogs(ctx, all, unread)
}

// liveBacklogs is like [Monitor.Backlogs] for the live sessions and the person, by name.
func (m *Monitor) liveBacklogs(ctx context.Context) ([]Backlog, error) {
	s := m.store
	names := []string{User}
	for _, session := range presence.LiveAnywhere(s.repo) {
		names = append(names, session.Actor)
	}
	var live directory
	for _, name := range names {
		if h, err := s.holder(ctx, name); err == nil {
			live = append(live, h)
		} else if err := s.ledger.SkipChain(err); err != nil {
			return nil, err
		}
	}
	return m.backlogsOf(ctx, live, nil)
}

// addPersonsMail adds the open requests to the person, and up to limit of their other unread messages.
func (s *Store) addPersonsMail(ctx context.Context, o *Overview, limit int) error {
	since := s.ledger.Now().Add(-MaxDeadline).Unix()
	requests, err := s.readRequests(ctx, User, func(r *index.Record) bool {
		return r.Has(index.FlagTo) && (r.Sent >= since || r.Unread())
	})
	if err != nil {
		return err
	}
	// A request that is open or was withdrawn is not counted again as unread mail.
	counted := map[string]bool{}
	for _, request := range slices.Backward(requests) {
		isOpen := request.Open() && s.expiry(ctx, &request) == ""
		if isOpen {
			o.Requests = append(o.Requests, request)
			o.Waiting = append(o.Waiting, request.Message)
		}
		isUnread := !request.Message.Read && !request.Message.Archived
		if isUnread && (isOpen || request.Reason == ReasonCancelled) {
			counted[request.Message.Commit] = true
		}
	}
	var records []*index.Record
	err = s.ledger.View(ctx, User, func(v *index.View) error {
		o.Unread = v.Counts[index.Unread]
		records = nil
		for record := range v.Newest(index.Unread, "") {
			if len(records) >= limit {
				break
			}
			if !counted[string(record.Message)] {
				records = append(records, record)
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	o.Needs += len(o.Requests) + max(0, o.Unread-len(counted))
	mail, err := s.load(ctx, User, records)
	slices.Reverse(o.Waiting)
	o.Waiting = append(o.Waiting, mail...)
	slices.SortStableFunc(o.Waiting, func(a, b Message) int { return b.CreatedAt.Compare(a.CreatedAt) })
	return err
}
