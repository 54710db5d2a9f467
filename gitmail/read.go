package gitmail

import (
	"context"
	"errors"
	"slices"

	"git-mail/gitmail/internal/index"
	"git-mail/refs"
)

// Message gives a message that the mailbox sent or received, or one that led up
// to such a message. The id is any unambiguous start of its hash, of six digits
// or more. Nothing is marked.
func (m *Mailbox) Message(ctx context.Context, id string) (Message, error) {
	message, err := m.own(ctx, id)
	if !errors.Is(err, ErrUnknownMessage) {
		return message, err
	}
	message, _, ancestorErr := m.ancestor(ctx, id)
	if errors.Is(ancestorErr, ErrUnknownMessage) {
		return Message{}, err
	}
	return message, ancestorErr
}

// Thread gives the mailbox's messages in the thread of the given one, and all
// that led up to them, parents first. Nothing is marked.
func (m *Mailbox) Thread(ctx context.Context, id string) ([]Message, error) {
	var members []*index.Record
	err := m.view(ctx, func(v *index.View) error {
		record, err := findRecord(v, m.name, id)
		if err == nil {
			members = v.Members(record.Thread)
		}
		return err
	})
	if errors.Is(err, ErrUnknownMessage) {
		_, thread, err := m.ancestor(ctx, id)
		return thread, err
	} else if err != nil {
		return nil, err
	}
	return m.store.withAncestors(ctx, m.name, members)
}

// ancestor finds a message that is not the mailbox's own but led up to one that
// is, and gives the mailbox's view of its thread too.
func (m *Mailbox) ancestor(ctx context.Context, id string) (found Message, thread []Message, err error) {
	candidates, err := m.store.storedWithPrefix(ctx, id)
	if err != nil {
		return Message{}, nil, err
	}
	var matches []refs.ID
	for _, candidate := range candidates {
		var members []*index.Record
		if err := m.view(ctx, func(v *index.View) error { members = v.Members(candidate.ThreadID()); return nil }); err != nil {
			return Message{}, nil, err
		}
		visible, err := m.store.withAncestors(ctx, m.name, members)
		if err != nil {
			return Message{}, nil, err
		}
		if i := slices.IndexFunc(visible, func(v Message) bool { return v.stored.ID == candidate.ID }); i >= 0 {
			found, thread, matches = visible[i], visible, append(matches, candidate.ID)
		}
	}
	switch len(matches) {
	case 0:
		return Message{}, nil, unknownMessage(id, m.name)
	case 1:
		return found, thread, nil
	default:
		return Message{}, nil, ambiguousID(id, matches)
	}
}

// withAncestors gives the mail among records, in their order, with each
// message's ancestors ahead of it.
func (s *Store) withAncestors(ctx context.Context, owner string, records []*index.Record) ([]Message, error) {
	records = slices.DeleteFunc(slices.Clone(records), func(r *index.Record) bool { return r.Has(index.FlagSignal) })
	own, err := s.load(ctx, owner, records)
	if err != nil {
		return nil, err
	}
	loaded := make(map[refs.ID][]Message, len(own))
	for i, message := range own {
		loaded[message.stored.ID] = own[i : i+1]
	}
	var thread []Message
	placed := map[refs.ID]bool{"": true}
	for _, message := range own {
		start := len(thread)
		for id := message.stored.ID; !placed[id]; {
			placed[id] = true
			next, ok := loaded[id]
			if !ok {
				if next, err = s.load(ctx, owner, []*index.Record{{Message: id}}); err != nil {
					return nil, err
				}
			}
			if len(next) == 0 {
				break
			}
			if id = next[0].stored.Parent; !next[0].stored.IsSignal() {
				thread = append(thread, next[0])
			}
		}
		slices.Reverse(thread[start:])
	}
	return thread, nil
}
