package exchange

import (
	"context"
	"errors"

	"git-mail/gitmail/internal/chain"
	"git-mail/refs"
)

// plan says what one chain is to become. Making it may take long walks, so it is
// made before the write lock is taken, and again under the lock only if a ref has moved.
type plan struct {
	// heads are the tips that stay: none, one, or two of which neither descends from the other.
	heads []refs.ID
	// superseded is the tip that gives way to the other because it adds only merges, or "".
	superseded refs.ID
	// deletions is nil if neither side has a tombstone.
	deletions *deletions
	// tombstoneWaits has the chain removed, and its tombstone left to a later write.
	tombstoneWaits bool
}

// planAll plans for every chain that differs, and skips those that are damaged here.
func (x *exchange) planAll(ctx context.Context) (map[sides]*plan, error) {
	plans := map[sides]*plan{}
	for _, name := range x.differing() {
		at := x.sidesOf(name)
		p, err := x.planFor(ctx, at)
		if err == nil {
			plans[at] = p
			continue
		}
		if err := x.skipOurs(name, err); err != nil {
			return nil, err
		}
	}
	return plans, nil
}

func (x *exchange) planFor(ctx context.Context, at sides) (*plan, error) {
	if p, ok := x.plans[at]; ok {
		return p, nil
	}
	_, err := chain.ReadTip(ctx, x.repo, at.name, at.ours)
	if err != nil {
		return nil, err
	}
	p := &plan{}
	if at.ourTombstone == "" && at.theirTombstone == "" {
		p.heads, err = x.headsOf(ctx, at.name, at.ours, at.theirs)
	} else {
		p, err = x.planWithTombstones(ctx, at)
	}
	if err != nil {
		return nil, err
	}
	if err := x.dropSuperseded(ctx, at.name, p); err != nil {
		return nil, err
	}
	if err := x.checkNotRewritten(ctx, at, p.heads); err != nil {
		return nil, err
	}
	x.plans[at] = p
	return p, nil
}

func (x *exchange) planWithTombstones(ctx context.Context, at sides) (*plan, error) {
	d, err := x.applyTombstones(ctx, at)
	if err != nil {
		return nil, err
	}
	heads, err := x.headsOf(ctx, at.name, d.ours, d.theirs)
	if err != nil {
		return nil, err
	}
	d.kept, err = x.findKept(ctx, d, heads)
	return &plan{heads: heads, deletions: d}, err
}

// headsOf gives those of two tips that the other does not contain.
func (p *peer) headsOf(ctx context.Context, name string, a, b refs.ID) ([]refs.ID, error) {
	if a == "" && b == "" {
		return nil, nil
	}
	aHasAll, err := p.descends(ctx, name, a, b)
	if aHasAll || err != nil {
		return []refs.ID{a}, err
	}
	bHasAll, err := p.descends(ctx, name, b, a)
	if bHasAll || err != nil {
		return []refs.ID{b}, err
	}
	return []refs.ID{a, b}, nil
}

// descends reports whether tip is or follows ancestor, which need not be in the
// repository. Every tip follows "". The cost follows the distance between the two.
func (p *peer) descends(ctx context.Context, name string, tip, ancestor refs.ID) (bool, error) {
	if tip == "" {
		return ancestor == "", nil
	}
	newer, err := chain.ReadEntry(ctx, p.repo, name, tip)
	if err != nil {
		return false, err
	}
	if ancestor == "" || ancestor == tip {
		return true, nil
	}
	var damage *chain.Damage
	older, err := chain.ReadEntry(ctx, p.repo, name, ancestor)
	switch {
	case errors.As(err, &damage):
		return false, nil
	case err != nil:
		return false, err
	case older.Seq >= newer.Seq:
		return false, nil
	}
	span, err := chain.Between(ctx, p.repo, name, ancestor, tip, nil)
	return span.Continues, err
}
