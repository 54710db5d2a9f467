package exchange

import (
	"context"
	"slices"

	"git-mail/gitmail/internal/chain"
	"git-mail/gitmail/internal/format"
	"git-mail/gitmail/internal/index"
	"git-mail/gitmail/internal/ledger"
	"git-mail/refs"
)

// deletions is what the two sides' tombstones mean for one mailbox.
type deletions struct {
	name string
	// joined holds the deletions of both tombstones.
	joined *format.Tombstone
	// undone are the deletions that the person has undone here since the last sync.
	undone []refs.ID
	// epochs and messages are what the other deletions list.
	epochs   map[string]bool
	messages map[refs.ID]bool
	// ours and theirs are the two tips, or "" for one that holds something deleted.
	ours, theirs refs.ID
	// dropped are the tips that hold something deleted.
	dropped []refs.ID
	kept    kept
}

// applyTombstones works out which of a mailbox's two tips must be dropped.
//
// Every write that changes a local tombstone leaves the mailbox without what the
// tombstone lists. Two things follow. If the local mailbox holds an epoch that
// was already known to be deleted, the person has put it back by hand. And the
// history that both sides share needs searching only when the deletions change.
func (p *peer) applyTombstones(ctx context.Context, at sides) (*deletions, error) {
	here, err := p.ledger.Tombstone(ctx, at.name, at.ourTombstone)
	if err != nil {
		return nil, err
	}
	there, err := p.ledger.Tombstone(ctx, at.name, at.theirTombstone)
	if err != nil {
		return nil, err
	}
	d := &deletions{
		name:     at.name,
		joined:   here.Join(there),
		epochs:   map[string]bool{},
		messages: map[refs.ID]bool{},
		ours:     at.ours,
		theirs:   at.theirs,
	}
	anyNew, err := p.readDeletions(ctx, d, here.Deletions())
	if err != nil {
		return nil, err
	}
	searched := at.theirs
	if anyNew || len(d.undone) > 0 {
		searched = ""
	}
	d.ours, err = p.dropIfDeleted(ctx, d, searched, d.ours)
	if err != nil {
		return nil, err
	}
	d.theirs, err = p.dropIfDeleted(ctx, d, d.ours, d.theirs)
	return d, err
}

// readDeletions fills in what is deleted and what is undone, and reports whether
// any deletion is not among those known here.
func (p *peer) readDeletions(ctx context.Context, d *deletions, known []refs.ID) (bool, error) {
	held, err := p.epochsOf(ctx, d.name, d.ours)
	if err != nil {
		return false, err
	}
	blobs, err := p.repo.ReadAll(ctx, d.joined.Deletions())
	if err != nil {
		return false, err
	}
	isHeld := func(epoch string) bool { return slices.Contains(held, epoch) }
	anyNew := false
	for _, blob := range blobs {
		if blob.Kind != refs.KindBlob {
			return false, &chain.Damage{Chain: format.TombstonePrefix + d.name, ID: blob.ID, Err: refs.ErrMissing}
		}
		deletion := format.ParseDeletion(blob.Data)
		switch {
		case !slices.Contains(known, blob.ID):
			anyNew = true
		case slices.ContainsFunc(deletion.Epochs, isHeld):
			d.undone = append(d.undone, blob.ID)
			continue
		}
		for _, epoch := range deletion.Epochs {
			d.epochs[epoch] = true
		}
		for _, message := range deletion.Messages {
			d.messages[message] = true
		}
	}
	return anyNew, nil
}

// epochsOf gives the epochs that a chain holds at tip. It asks the index, unless the ref has moved on.
func (p *peer) epochsOf(ctx context.Context, name string, tip refs.ID) ([]string, error) {
	if tip == "" {
		return nil, nil
	}
	var epochs []string
	var indexed refs.ID
	err := p.ledger.View(ctx, name, func(v *index.View) error {
		epochs = slices.Clone(v.Epochs)
		indexed = v.Tip
		return nil
	})
	if err != nil || indexed == tip {
		return epochs, err
	}
	entries, err := p.ledger.Entries(ctx, name, "", tip)
	var held format.Deletion
	held.Add(entries)
	return held.Epochs, err
}

// dropIfDeleted gives "" if the entries after searched, up to tip, hold something deleted, and else tip.
func (p *peer) dropIfDeleted(ctx context.Context, d *deletions, searched, tip refs.ID) (refs.ID, error) {
	entries, err := p.ledger.Entries(ctx, d.name, searched, tip)
	if err != nil || !slices.ContainsFunc(entries, d.lists) {
		return tip, err
	}
	d.dropped = append(d.dropped, tip)
	return "", nil
}

// lists reports whether an entry opens a deleted epoch or delivers a deleted message.
func (d *deletions) lists(entry *format.Entry) bool {
	switch entry.Kind {
	case format.Open:
		return d.epochs[entry.Epoch]
	case format.Deliver:
		return d.messages[entry.Message]
	default:
		return false
	}
}

// tombstone gives the one that both sides are to hold.
func (d *deletions) tombstone(c *ledger.Change) *format.Tombstone {
	tombstone := d.joined
	for _, deletion := range d.undone {
		empty := c.Tx.Put(refs.KindBlob, nil)
		tombstone = tombstone.Without(deletion, empty, c.Now)
	}
	return tombstone
}
