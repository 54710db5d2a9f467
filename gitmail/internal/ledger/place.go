package ledger

import (
	"context"
	"maps"
	"sync"

	"git-mail/gitmail/internal/chain"
	"git-mail/gitmail/internal/format"
	"git-mail/gitmail/internal/retired"
	"git-mail/refs"
)

// placement is what a change knows of retired mailboxes. Until the change ends, each chain that
// it writes has a ref. Then [Change.place] keeps each where its tip says that it belongs.
type placement struct {
	// set is nil until it is needed, which it is not for a mailbox that has a ref.
	set *retired.Set
	// fromSet has the mailboxes whose retired tip this change has taken up.
	fromSet map[string]bool
	// moved has the chains that were given to [Change.Move].
	moved map[string]bool
}

func newPlacement() placement { return placement{fromSet: map[string]bool{}, moved: map[string]bool{}} }

// TipOf gives a chain's tip as this change would leave it, wherever it is kept, or "" if there is none.
func (c *Change) TipOf(ctx context.Context, name string) (refs.ID, error) {
	id, err := c.Tx.Get(ctx, name)
	if err != nil || id != "" || c.moved[name] || !format.CanRetire(name) {
		return id, err
	}
	id, err = c.retiredTip(ctx, name)
	if retired.IsDamage(err) {
		c.ledger.Skip(err)
		return "", nil
	}
	if id != "" {
		c.fromSet[name] = true
	}
	return id, err
}

// Move gives a chain another tip, or deletes it if the tip is "". The chain is
// kept with the retired ones if [chain.IsRetired] says so, and else under its own ref.
func (c *Change) Move(name string, tip refs.ID) {
	c.moved[name] = true
	c.Tx.Set(name, tip)
	if writer := c.writers[name]; writer != nil && writer.ID() != tip {
		delete(c.writers, name)
	}
}

func (c *Change) retiredTip(ctx context.Context, name string) (refs.ID, error) {
	if c.set == nil {
		id, err := c.Tx.Get(ctx, format.RetiredRef)
		if err != nil {
			return "", err
		}
		c.set, err = retired.Open(ctx, c.ledger.Repo, id)
		if err != nil {
			return "", err
		}
	}
	return c.set.Get(ctx, name)
}

// place ends a change. It does nothing for one that only added to chains which have refs.
func (c *Change) place(ctx context.Context) error {
	if len(c.moved)+len(c.fromSet) == 0 {
		return nil
	}
	before := sync.OnceValues(func() (map[string]refs.ID, error) { return c.ledger.Repo.List(ctx) })
	names := maps.Clone(c.moved)
	maps.Copy(names, c.fromSet)
	for name := range names {
		// What cannot be read keeps its ref, where it is seen and loses nothing.
		if err := c.placeOne(ctx, name, before); err != nil && !retired.IsDamage(err) {
			return err
		}
	}
	if c.set != nil && c.set.Changed() {
		c.Tx.Set(format.RetiredRef, c.set.Save(c.Tx.Put))
	}
	return nil
}

// placeOne calls before, which lists the refs as the change found them, only if it must.
func (c *Change) placeOne(ctx context.Context, name string, before func() (map[string]refs.ID, error)) error {
	tip, err := c.Tx.Get(ctx, name)
	onlyRead := tip == "" && !c.moved[name]
	if err != nil || onlyRead || !format.CanRetire(name) {
		return err
	}
	kept, err := c.retiredTip(ctx, name)
	if err != nil {
		return err
	}
	if kept != "" && !c.fromSet[name] {
		listed, err := before()
		// Behind a ref lies a retired tip that this change has not seen, and so must not replace.
		if err != nil || listed[name] != "" {
			return err
		}
	}
	isRetired, err := chain.IsRetired(ctx, c.Tx, name, tip)
	if err != nil {
		return err
	}
	if !isRetired {
		return c.set.Put(ctx, name, nil)
	}
	entry, err := chain.ReadEntry(ctx, c.Tx, name, tip)
	if err != nil {
		return err
	}
	c.Tx.Delete(name)
	return c.set.Put(ctx, name, entry)
}
