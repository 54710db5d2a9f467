package exchange

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"git-mail/gitmail/internal/chain"
	"git-mail/gitmail/internal/format"
	"git-mail/gitmail/internal/ledger"
	"git-mail/refs"
)

// mergeCleanUps plans the round. If another clone has retired or deleted more mailboxes than one write
// should take on, it applies that as the clone itself did: the deleted mailboxes go together, and their
// tombstones and the retirements follow in batches. Whatever else there is to do is left planned.
func (x *exchange) mergeCleanUps(ctx context.Context, pulled *arrivals) error {
	cleanUps, err := x.planCleanUps(ctx)
	if err != nil || len(cleanUps) <= ledger.BatchSize {
		return err
	}
	removals := map[sides]*plan{}
	for at, p := range cleanUps {
		if p.deletions != nil && at.ours != "" {
			removals[at] = &plan{deletions: p.deletions, tombstoneWaits: true}
		}
	}
	if err := x.carryOutUnmoved(ctx, pulled, removals); err != nil {
		return err
	}
	cleanUps, err = x.planCleanUps(ctx)
	if err != nil {
		return err
	}
	// In this order a write replaces few groups of retired mailboxes.
	order := slices.SortedFunc(maps.Keys(cleanUps), func(a, b sides) int {
		return cmp.Compare(format.RetiredGroup(a.name), format.RetiredGroup(b.name))
	})
	for part := range slices.Chunk(order, ledger.BatchSize) {
		batch := map[sides]*plan{}
		for _, at := range part {
			batch[at] = cleanUps[at]
		}
		if err := x.carryOutUnmoved(ctx, pulled, batch); err != nil {
			return err
		}
	}
	return nil
}

// planCleanUps plans for every chain, and gives the plans that only retire or remove one.
func (x *exchange) planCleanUps(ctx context.Context) (map[sides]*plan, error) {
	plans, err := x.planAll(ctx)
	if err != nil || len(plans) <= ledger.BatchSize {
		return nil, err
	}
	maps.DeleteFunc(plans, func(at sides, p *plan) bool { return !p.onlyRemoves(at) && !x.onlyRetires(ctx, at, p) })
	return plans, nil
}

// onlyRemoves reports whether the plan takes in a tombstone of the remote's, and leaves no mailbox.
func (p *plan) onlyRemoves(at sides) bool {
	isNews := at.theirTombstone != "" && at.theirTombstone != at.ourTombstone
	return isNews && len(p.heads) == 0 && p.deletions.kept.isNothing() && len(p.deletions.undone) == 0
}

// onlyRetires reports whether the plan adds one entry to our chain, which retires it.
func (x *exchange) onlyRetires(ctx context.Context, at sides, p *plan) bool {
	if p.deletions != nil || !slices.Equal(p.heads, []refs.ID{at.theirs}) {
		return false
	}
	entry, err := chain.ReadEntry(ctx, x.repo, at.name, at.theirs)
	return err == nil && entry.Kind == format.Retire && slices.Equal(entry.Previous, []refs.ID{at.ours})
}

// carryOutUnmoved carries out, in one write, those of the plans whose refs are still as they were.
func (x *exchange) carryOutUnmoved(ctx context.Context, pulled *arrivals, plans map[sides]*plan) error {
	if len(plans) == 0 {
		return nil
	}
	var names []string
	for at, p := range plans {
		if !p.tombstoneWaits {
			names = append(names, at.name, tombstoneRef(at.name))
		}
	}
	needed := *pulled
	needed.tips = named(pulled.tips, names)
	_, err := x.carryOutPlans(ctx, &needed, func(context.Context) (map[sides]*plan, error) {
		maps.DeleteFunc(plans, func(at sides, _ *plan) bool { return x.sidesOf(at.name) != at })
		return plans, nil
	})
	ledger.LetOthersWrite()
	return err
}
