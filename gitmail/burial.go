package gitmail

import (
	"context"
	"maps"
	"slices"

	"git-mail/gitmail/internal/chain"
	"git-mail/gitmail/internal/format"
	"git-mail/gitmail/internal/index"
	"git-mail/refs"
)

// burial is what the two sides' tombstones mean for one mailbox.
type burial struct {
	name   string
	joined *format.Tombstone
	// undone are the deletions that the person has undone here since the last sync.
	undone []refs.ID
	// epochs and messages are those of the deletions that stand.
	epochs   map[string]bool
	messages map[refs.ID]bool
	// ours and theirs are the two tips, or "" for one that holds something deleted.
	ours, theirs refs.ID
	dead         []refs.ID
	rescue       rescue
}

// planBurial relies on this: every write that changes a local tombstone leaves
// the mailbox without what it lists. So a local mailbox that holds an epoch which
// was known to be dead has been put back by hand, and what the two sides share
// need be searched only when the deletions change.
func (s *Store) planBurial(ctx context.Context, at standing) (*burial, error) {
	here, err := s.readTombstone(ctx, at.name, at.ourGrave)
	if err != nil {
		return nil, err
	}
	there, err := s.readTombstone(ctx, at.name, at.theirGrave)
	if err != nil {
		return nil, err
	}
	b := &burial{name: at.name, joined: here.Join(there), epochs: map[string]bool{}, messages: map[refs.ID]bool{}, ours: at.ours, theirs: at.theirs}
	news, err := s.readDeletions(ctx, b, here.Deletions())
	if err != nil {
		return nil, err
	}
	shared := at.theirs
	if news || len(b.undone) > 0 {
		shared = ""
	}
	if err = s.killIfDeleted(ctx, b, shared, &b.ours); err == nil {
		err = s.killIfDeleted(ctx, b, b.ours, &b.theirs)
	}
	return b, err
}

// readDeletions fills in what is deleted and what is undone, and reports whether
// any deletion is not among those known here.
func (s *Store) readDeletions(ctx context.Context, b *burial, known []refs.ID) (news bool, err error) {
	held, err := s.epochsOf(ctx, b.name, b.ours)
	if err != nil {
		return false, err
	}
	blobs, err := s.repo.ReadAll(ctx, b.joined.Deletions())
	for _, blob := range blobs {
		deletion, isKnown := format.ParseDeletion(blob.Data), slices.Contains(known, blob.ID)
		if blob.Kind != refs.KindBlob {
			return false, &chain.Damage{Chain: format.TombstonePrefix + b.name, ID: blob.ID, Err: refs.ErrMissing}
		}
		if isKnown && slices.ContainsFunc(deletion.Epochs, func(epoch string) bool { return slices.Contains(held, epoch) }) {
			b.undone = append(b.undone, blob.ID)
			continue
		}
		news = news || !isKnown
		for _, epoch := range deletion.Epochs {
			b.epochs[epoch] = true
		}
		for _, message := range deletion.Messages {
			b.messages[message] = true
		}
	}
	return news, err
}

// epochsOf asks the index, unless the ref has moved on from tip.
func (s *Store) epochsOf(ctx context.Context, name string, tip refs.ID) (epochs []string, err error) {
	current := false
	if tip == "" {
		return nil, nil
	}
	if err := s.view(ctx, name, func(v *index.View) error {
		epochs, current = slices.Clone(v.Epochs), v.Tip == tip
		return nil
	}); err != nil || current {
		return epochs, err
	}
	entries, err := s.wholeSpan(ctx, name, "", tip)
	var held format.Deletion
	held.Add(entries)
	return held.Epochs, err
}

// wholeSpan is [chain.Between] where damage is an error, since mail may lie behind it.
func (s *Store) wholeSpan(ctx context.Context, name string, position, tip refs.ID) ([]*format.Entry, error) {
	span, err := chain.Between(ctx, s.repo, name, position, tip, nil)
	if err == nil && len(span.Damaged) > 0 {
		err = span.Damaged[0]
	}
	return span.Entries, err
}

// killIfDeleted clears tip if, beyond position, it holds something deleted.
func (s *Store) killIfDeleted(ctx context.Context, b *burial, position refs.ID, tip *refs.ID) error {
	entries, err := s.wholeSpan(ctx, b.name, position, *tip)
	if slices.ContainsFunc(entries, func(e *format.Entry) bool {
		return e.Kind == format.Open && b.epochs[e.Epoch] || e.Kind == format.Deliver && b.messages[e.Message]
	}) {
		b.dead, *tip = append(b.dead, *tip), ""
	}
	return err
}

// tombstone gives the one that both sides are to hold.
func (b *burial) tombstone(c *change) *format.Tombstone {
	t := b.joined
	for _, deletion := range b.undone {
		t = t.Without(deletion, c.tx.Put(refs.KindBlob, nil), c.now)
	}
	return t
}

// rescue is what dead chains hold that no deleter saw, and the living one lacks.
type rescue struct {
	// epochs go with what is kept, so that a later deletion of it lists them. A
	// clone that still holds one would else bring its profile back.
	epochs   []string
	messages []*format.Message
	marks    []format.MarkLine
	profile  map[string]any
}

func (r *rescue) writeTo(writer *chain.Writer) error {
	if !writer.Exists() && len(r.messages)+len(r.profile) == 0 {
		return nil
	}
	for _, epoch := range r.epochs {
		if err := writer.Adopt(epoch); err != nil {
			return err
		}
	}
	if err := writer.SetProfile(r.profile); err != nil {
		return err
	}
	for _, m := range r.messages {
		if err := writer.Deliver(m); err != nil {
			return err
		}
	}
	return writer.Mark(r.marks)
}

// planRescue walks whole chains, which happens once for each that dies.
func (s *Store) planRescue(ctx context.Context, b *burial, heads []refs.ID) error {
	if len(b.dead) == 0 {
		return nil
	}
	living, err := s.contentsOf(ctx, b.name, heads)
	if err != nil {
		return err
	}
	dead, err := s.contentsOf(ctx, b.name, b.dead)
	if err != nil {
		return err
	}
	unseen := slices.DeleteFunc(dead.messages, func(id refs.ID) bool { return b.messages[id] || living.holds[id] })
	stored, err := s.readStored(ctx, b.name, unseen)
	if err != nil {
		return err
	}
	for i, m := range stored {
		if m == nil {
			return &chain.Damage{Chain: b.name, ID: unseen[i], Err: refs.ErrMissing}
		}
		// A reaction to deleted mail would bring the mailbox back, and keep that mail from gc.
		if !m.IsSignal() || living.holds[m.Parent] {
			b.rescue.messages, living.holds[m.ID] = append(b.rescue.messages, m), true
		}
	}
	// A mailbox that was also opened where no deleter saw it has an owner there.
	unlisted := slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(dead.epochs))), func(epoch string) bool { return b.epochs[epoch] })
	owned := len(unlisted) > 0
	b.rescue.epochs = slices.DeleteFunc(unlisted, func(epoch string) bool { return slices.Contains(living.epochs, epoch) })
	for _, key := range slices.Sorted(maps.Keys(dead.marks)) {
		mark := dead.marks[key]
		if _, newer := living.marks[key]; !newer && (living.holds[refs.ID(mark.Argument)] || owned && mark.Verb == format.VerbPosition) {
			b.rescue.marks = append(b.rescue.marks, mark)
		}
	}
	b.rescue.profile = map[string]any{}
	for name, field := range dead.profile {
		if _, newer := living.profile[name]; owned && !newer {
			b.rescue.profile[name] = field.Value
		}
	}
	return nil
}
