package exchange

import (
	"context"
	"maps"
	"slices"

	"git-mail/gitmail/internal/chain"
	"git-mail/gitmail/internal/format"
	"git-mail/refs"
)

// kept is what a deleted mailbox keeps. A deletion removes only what the
// deleting clone had seen, so the rest of a dropped chain is written again.
type kept struct {
	// epochs go with what is kept, so that a later deletion lists them. Without
	// that, a clone that still holds one would bring its profile back.
	epochs   []string
	messages []*format.Message
	heldFor  map[refs.ID]string
	marks    []format.MarkLine
	profile  map[string]any
}

// isNothing reports whether nothing is kept that calls for a chain of its own.
func (k *kept) isNothing() bool { return len(k.messages) == 0 && len(k.profile) == 0 }

func (k *kept) writeTo(writer *chain.Writer) error {
	if !writer.Exists() && k.isNothing() {
		return nil
	}
	for _, epoch := range k.epochs {
		if err := writer.Adopt(epoch); err != nil {
			return err
		}
	}
	if err := writer.SetProfile(k.profile); err != nil {
		return err
	}
	for _, message := range k.messages {
		if err := writer.DeliverFor(k.heldFor[message.ID], message); err != nil {
			return err
		}
	}
	return writer.Mark(k.marks)
}

// findKept gives what the dropped tips hold that is neither deleted nor in heads.
// It walks whole chains, which happens once for each that is dropped.
func (p *peer) findKept(ctx context.Context, d *deletions, heads []refs.ID) (kept, error) {
	if len(d.dropped) == 0 {
		return kept{}, nil
	}
	staying, err := p.contentsOf(ctx, d.name, heads)
	if err != nil {
		return kept{}, err
	}
	dropped, err := p.contentsOf(ctx, d.name, d.dropped)
	if err != nil {
		return kept{}, err
	}
	messages, err := p.keptMessages(ctx, d, dropped, staying)
	if err != nil {
		return kept{}, err
	}
	k := kept{messages: messages, heldFor: dropped.heldFor, profile: map[string]any{}}
	// A mailbox that was also opened where no deleting clone saw it has an owner there.
	hasOwner := false
	for _, epoch := range sortedSet(dropped.epochs) {
		if d.epochs[epoch] {
			continue
		}
		hasOwner = true
		if !slices.Contains(staying.epochs, epoch) {
			k.epochs = append(k.epochs, epoch)
		}
	}
	for _, matter := range slices.Sorted(maps.Keys(dropped.marks)) {
		mark := dropped.marks[matter]
		_, overruled := staying.marks[matter]
		applies := staying.holds[refs.ID(mark.Argument)] || hasOwner && mark.Verb == format.VerbPosition
		if applies && !overruled {
			k.marks = append(k.marks, mark)
		}
	}
	for name, field := range dropped.profile {
		_, overruled := staying.profile[name]
		if hasOwner && !overruled {
			k.profile[name] = field.Value
		}
	}
	return k, nil
}

// keptMessages gives the dropped messages to deliver again, and adds them to what staying holds.
func (p *peer) keptMessages(ctx context.Context, d *deletions, dropped, staying *contents) ([]*format.Message, error) {
	var unseen []refs.ID
	for _, id := range dropped.messages {
		if !d.messages[id] && !staying.holds[id] {
			unseen = append(unseen, dropped.commits[id])
		}
	}
	stored, err := p.ledger.Messages(ctx, d.name, unseen)
	if err != nil {
		return nil, err
	}
	var messages []*format.Message
	for i, message := range stored {
		if message == nil {
			return nil, &chain.Damage{Chain: d.name, ID: unseen[i], Err: refs.ErrMissing}
		}
		// A reaction to deleted mail would bring the mailbox back, and keep that mail from gc.
		if message.IsSignal() && !staying.holds[message.Parent] {
			continue
		}
		messages = append(messages, message)
		staying.holds[message.ID] = true
	}
	return messages, nil
}
