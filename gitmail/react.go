package gitmail

import (
	"context"
	"slices"

	"git-mail/gitmail/internal/format"
	"git-mail/gitmail/internal/index"
	"git-mail/gitmail/internal/limits"
	"git-mail/refs"
)

// React acknowledges any message that the mailbox can read, and marks it read.
// The reaction is shown with the message and mentioned once to its author. It
// is never unread and wakes nobody.
func (m *Mailbox) React(ctx context.Context, id, emoji string) (Receipt, error) {
	if err := m.mayWrite(); err != nil {
		return Receipt{}, err
	}
	if err := limits.CheckEmoji(emoji); err != nil {
		return Receipt{}, err
	}
	message, err := m.visible(ctx, id)
	if err != nil {
		return Receipt{}, err
	}
	out := signal(format.SignalReaction, emoji, message.stored)
	out.before = func(c *change, _ *format.Message) error {
		own, err := c.Chain(ctx, m.name)
		if err != nil || message.Read || !own.Exists() {
			return err
		}
		return own.Mark([]format.MarkLine{{Verb: format.VerbRead, Argument: message.Commit}})
	}
	// It goes wherever the message is, but brings no deleted mailbox back.
	if out.alsoTo, err = m.store.holdersOf(ctx, message); err != nil {
		return Receipt{}, err
	}
	if message.From != m.name && slices.Contains(out.alsoTo, message.From) || isQualified(message.From) {
		out.fixedTo = []string{message.From}
	}
	return m.submit(ctx, out)
}

// signal starts something that is not mail. Its subject is its content.
func signal(kind, subject string, parent *format.Message) *outgoing {
	return &outgoing{Draft: Draft{Subject: subject, trailers: format.Trailers{}.With(format.KeySignal, kind)}, parent: parent}
}

// holdersOf names the chains that got a message and still exist, the channel first.
func (s *Store) holdersOf(ctx context.Context, message Message) ([]string, error) {
	tips, err := s.repo.List(ctx)
	names := slices.Concat([]string{format.ChannelRef(message.Channel), message.From}, message.To, message.Cc)
	return slices.DeleteFunc(names, func(name string) bool { return !format.IsChain(name) || !tips[name].Valid() }), s.Explain(err)
}

// AddReactions fills in the messages' Reactions, as their authors see them.
func (s *Store) AddReactions(ctx context.Context, messages []Message) error {
	return s.addReactions(ctx, "", messages)
}

// addReactions takes the reactions to a post from its channel, and those to
// other mail from the named chain, or from any that holds it if name is "".
func (s *Store) addReactions(ctx context.Context, name string, messages []Message) error {
	bySource := map[string][]*Message{}
	for i := range messages {
		message, source := &messages[i], name
		if format.ValidChannel(message.Channel) {
			source = format.ChannelRef(message.Channel)
		} else if source == "" {
			holders, err := s.holdersOf(ctx, *message)
			if err != nil {
				return err
			} else if len(holders) == 0 {
				continue
			}
			source = holders[0]
		}
		if message.stored != nil {
			bySource[source] = append(bySource[source], message)
		}
	}
	for source, messages := range bySource {
		if err := s.ledger.SkipChain(s.addReactionsFrom(ctx, source, messages)); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) addReactionsFrom(ctx context.Context, source string, messages []*Message) error {
	byID, threads := map[refs.ID]*Message{}, map[refs.ID]bool{}
	crossed := false
	for _, message := range messages {
		byID[message.stored.ID], threads[message.stored.ThreadID()], message.Reactions = message, true, nil
		crossed = crossed || slices.ContainsFunc(message.To, isQualified) || slices.ContainsFunc(message.Cc, isQualified)
	}
	var signals []*index.Record
	err := s.ledger.View(ctx, source, func(v *index.View) error {
		signals = slices.DeleteFunc(possibleReactions(v, threads, crossed), func(r *index.Record) bool { return !r.Has(index.FlagSignal) || byID[r.Parent] == nil })
		return nil
	})
	if err != nil {
		return err
	}
	stored, err := s.ledger.Messages(ctx, source, messageIDs(signals))
	for _, reaction := range stored {
		if reaction != nil && reaction.Trailers.Get(format.KeySignal) == format.SignalReaction && byID[reaction.Answers()] != nil {
			byID[reaction.Answers()].addReaction(reaction.Subject, reaction.From, s.ledger.IsLocal(reaction))
		}
	}
	return err
}

// possibleReactions gives records, oldest first, among which are the reactions in
// those threads. One that crossed from another project is in no thread.
func possibleReactions(v *index.View, threads map[refs.ID]bool, crossed bool) (records []*index.Record) {
	if crossed {
		records = slices.Collect(v.OfKind(format.SignalReaction))
		slices.Reverse(records)
		return records
	}
	// Most chains have no reaction at all, and their threads need not be gone through.
	for range v.OfKind(format.SignalReaction) {
		for thread := range threads {
			records = append(records, v.Members(thread)...)
		}
		break
	}
	return records
}

func (m *Message) addReaction(emoji, from string, local bool) {
	i := slices.IndexFunc(m.Reactions, func(r Reaction) bool { return r.Emoji == emoji })
	if i < 0 {
		i, m.Reactions = len(m.Reactions), append(m.Reactions, Reaction{Emoji: emoji})
	}
	if r := &m.Reactions[i]; !slices.Contains(r.From, from) {
		if r.From = append(r.From, from); !local {
			r.Synced = append(r.Synced, from)
		}
	}
}
