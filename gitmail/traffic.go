package gitmail

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"git-mail/gitmail/internal/format"
	"git-mail/gitmail/internal/index"
	"git-mail/refs"
)

// trafficParts is the most parts that [Traffic] divides its time into.
const trafficParts = 60

// Traffic is who wrote to whom, over equal parts of a stretch of time.
type Traffic struct {
	Start time.Time
	// Step is the length of one part, a whole number of minutes.
	Step time.Duration
	// Flows has the busiest first.
	Flows []Flow
}

// Flow is the mail from one sender to one mailbox or channel.
type Flow struct {
	// To is a mailbox in To or Cc, or '#' and a channel's path.
	From, To string
	Total    int
	// Counts has a number for each part of the time, oldest first.
	Counts []int
}

// tally counts what one chain received, by sender and minute.
type tally struct {
	tip    refs.ID
	epochs []string
	newest index.Place
	total  int
	counts map[senderMinute]int
}

type senderMinute struct {
	from   string
	minute int64
}

// Traffic counts the mail of the last stretch of time or, if that is 0, all of
// it. Only the first call takes time in proportion to the mail.
func (m *Monitor) Traffic(ctx context.Context, stretch time.Duration) (Traffic, error) {
	m.talliesMu.Lock()
	defer m.talliesMu.Unlock()
	if err := m.updateTallies(ctx); err != nil {
		return Traffic{}, err
	}
	now := m.store.ledger.Now().Unix() / 60
	minutes := int64(stretch / time.Minute)
	if stretch == 0 {
		minutes = now - m.firstMinute(now) + trafficParts
	}
	step := max((minutes+trafficParts-1)/trafficParts, 1)
	start := now + 1 - step*trafficParts
	traffic := Traffic{Start: time.Unix(start*60, 0).UTC(), Step: time.Duration(step) * time.Minute}
	for name, t := range m.tallies {
		if path, ok := format.ChannelPath(name); ok {
			name = "#" + path
		}
		traffic.Flows = append(traffic.Flows, t.flows(name, start, step)...)
	}
	slices.SortFunc(traffic.Flows, func(a, b Flow) int {
		return cmp.Or(cmp.Compare(b.Total, a.Total), cmp.Compare(a.From, b.From), cmp.Compare(a.To, b.To))
	})
	return traffic, nil
}

func (m *Monitor) firstMinute(first int64) int64 {
	for _, t := range m.tallies {
		for key := range t.counts {
			first = min(first, key.minute)
		}
	}
	return first
}

// flows puts mail from a clock that runs ahead in the last part.
func (t *tally) flows(to string, start, step int64) []Flow {
	bySender := map[string]Flow{}
	for key, count := range t.counts {
		if key.minute < start {
			continue
		}
		flow, ok := bySender[key.from]
		if !ok {
			flow = Flow{From: key.from, To: to, Counts: make([]int, trafficParts)}
		}
		flow.Total += count
		flow.Counts[min((key.minute-start)/step, trafficParts-1)] += count
		bySender[key.from] = flow
	}
	return slices.Collect(maps.Values(bySender))
}

func (m *Monitor) updateTallies(ctx context.Context) error {
	tips, err := m.store.repo.List(ctx)
	if err != nil {
		return m.store.Explain(err)
	}
	tallies := make(map[string]*tally, len(tips))
	for name, tip := range tips {
		if !format.IsChain(name) {
			continue
		}
		known := cmp.Or(m.tallies[name], &tally{})
		tallies[name] = known
		if known.tip == tip {
			continue
		}
		list := index.Received
		if !format.ValidName(name) {
			list = index.Mail
		}
		err := m.store.ledger.View(ctx, name, func(v *index.View) error {
			tallies[name] = known.caughtUp(v, list)
			return nil
		})
		if err := m.store.ledger.SkipChain(err); err != nil {
			return err
		}
	}
	m.tallies = tallies
	return nil
}

// caughtUp gives a new tally of the viewed list. It counts afresh if the chain
// has begun again, or a merge has put mail among what was counted.
func (t *tally) caughtUp(v *index.View, list index.List) *tally {
	next := &tally{tip: v.Tip, epochs: v.Epochs, newest: t.newest, total: t.total, counts: map[senderMinute]int{}}
	maps.Copy(next.counts, t.counts)
	for record := range v.Newest(list, "") {
		if record.Place <= t.newest {
			break
		}
		next.newest = max(next.newest, record.Place)
		next.total++
		next.counts[senderMinute{record.From, record.Sent / 60}]++
	}
	if t.total > 0 && (next.total != v.Counts[list] || !slices.Equal(t.epochs, v.Epochs)) {
		return (&tally{}).caughtUp(v, list)
	}
	return next
}
