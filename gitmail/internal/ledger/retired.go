package ledger

import (
	"context"
	"maps"
	"slices"

	"git-mail/gitmail/internal/chain"
	"git-mail/gitmail/internal/format"
	"git-mail/gitmail/internal/retired"
	"git-mail/refs"
)

// Listing is the namespace at one instant, with the ref of the retired mailboxes unfolded.
type Listing struct {
	// Refs are the refs as git has them.
	Refs map[string]refs.ID
	// Retired are the tips that [format.RetiredRef] keeps. A name is in Refs too only if a
	// program that knows nothing of retiring has made that ref; see [Ledger.Reunite].
	Retired map[string]refs.ID
}

// Tips gives the refs as they would be if no mailbox were retired. Tombstones and foreign refs are among them.
func (l Listing) Tips() map[string]refs.ID {
	tips := maps.Clone(l.Refs)
	if tips == nil || len(l.Retired) > 0 {
		tips = make(map[string]refs.ID, len(l.Refs)+len(l.Retired))
		maps.Copy(tips, l.Retired)
		maps.Copy(tips, l.Refs)
	}
	delete(tips, format.RetiredRef)
	return tips
}

// IsRetired reports whether the named mailbox is retired.
func (l Listing) IsRetired(name string) bool { return l.Retired[name] != "" && l.Refs[name] == "" }

// Doubled names, sorted, the mailboxes that are retired and yet have a ref.
func (l Listing) Doubled() []string {
	var names []string
	for name := range l.Refs {
		if l.Retired[name] != "" {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// List reads every ref, and the tip of every retired mailbox. It writes nothing, so it may
// be called within a [Change]. It reports and skips retired mailboxes that cannot be listed.
func (l *Ledger) List(ctx context.Context) (Listing, error) {
	listed, err := l.Repo.List(ctx)
	if err != nil {
		return Listing{}, l.Explain(err)
	}
	tips, err := retired.ReadAll(ctx, l.Repo, listed[format.RetiredRef])
	if retired.IsDamage(err) {
		l.Skip(err)
		err = nil
	}
	return Listing{Refs: listed, Retired: tips}, l.Explain(err)
}

// ListWhole is [Ledger.List] after [Ledger.Reunite], so that each chain has one tip. It is not for use
// within a [Change]. Where it cannot write, it says so and lists things as they are.
func (l *Ledger) ListWhole(ctx context.Context) (Listing, error) {
	listing, err := l.List(ctx)
	if err != nil || len(listing.Doubled()) == 0 {
		return listing, err
	}
	if err := l.Reunite(ctx, listing.Doubled()); err != nil {
		l.Skip(err)
	}
	return l.List(ctx)
}

// Kept is a mailbox or a channel, wherever its tip is kept.
type Kept struct {
	// Name is the name that its ref has, or would have.
	Name    string
	Tip     refs.ID
	Retired bool
}

// Chains lists every mailbox and channel by name, retired ones too. It is not for use within a [Change].
func (l *Ledger) Chains(ctx context.Context) ([]Kept, error) {
	listing, err := l.ListWhole(ctx)
	tips := listing.Tips()
	var chains []Kept
	for _, name := range slices.Sorted(maps.Keys(tips)) {
		if format.IsChain(name) {
			chains = append(chains, Kept{Name: name, Tip: tips[name], Retired: listing.IsRetired(name)})
		}
	}
	return chains, err
}

// Locate is [retired.Locate] for this repository.
func (l *Ledger) Locate(ctx context.Context, name string) (tip refs.ID, isRetired bool, err error) {
	tip, isRetired, err = retired.Locate(ctx, l.Repo, name)
	return tip, isRetired, l.Explain(err)
}

// Reunite gives each of the named mailboxes one tip, if it is retired and yet has a ref.
// The first release makes such a ref when it writes to that name, or syncs.
func (l *Ledger) Reunite(ctx context.Context, names []string) error {
	for i, part := range slices.Collect(slices.Chunk(names, BatchSize)) {
		if i > 0 {
			LetOthersWrite()
		}
		err := l.Update(ctx, func(c *Change) error {
			for _, name := range part {
				if err := l.SkipChain(c.reunite(ctx, name)); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *Change) reunite(ctx context.Context, name string) error {
	live, err := c.Tx.Get(ctx, name)
	if err != nil {
		return err
	}
	kept, err := c.retiredTip(ctx, name)
	if err != nil || live == "" || kept == "" {
		return err
	}
	tip, err := c.join(ctx, name, live, kept)
	if err != nil {
		return err
	}
	c.fromSet[name] = true
	c.Move(name, tip)
	return nil
}

// join gives a tip that holds all that two others do.
func (c *Change) join(ctx context.Context, name string, a, b refs.ID) (refs.ID, error) {
	for _, pair := range [][2]refs.ID{{a, b}, {b, a}} {
		span, err := chain.Walk(ctx, c.ledger.Repo, name, pair[1], pair[0], func(*format.Entry) {}, nil)
		if err != nil || span.Continues {
			return pair[0], err
		}
	}
	other, err := chain.ReadTip(ctx, c.Tx, name, b)
	if err != nil {
		return "", err
	}
	writer, err := chain.NewWriterAt(ctx, c.Tx, name, a, c.Now)
	if err != nil {
		return "", err
	}
	err = writer.Merge(other)
	return writer.ID(), err
}
