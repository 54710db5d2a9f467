package gitmail

import (
	"context"
	"maps"
	"slices"
	"time"

	"git-mail/gitmail/internal/format"
	"git-mail/gitmail/internal/index"
	"git-mail/refs"
)

// maxNews bounds the messages that one look at the news reads.
const maxNews = 200

// News is what has reached a mailbox since some position.
type News struct {
	// Mail is still unread, oldest first. Of a great deal it holds the newest,
	// with all of the person's, and Older counts the rest.
	Mail  []Message
	Older int
	// Reactions are others' reactions to the mailbox's messages. Each has the
	// emoji as its Subject, and the message as its InReplyTo.
	Reactions []Message
	// Cursor is the position after all this.
	Cursor Cursor
}

// News gives what has come since a position, after any of the earlier messages
// whose hashes are in again. It does not wait, and costs one read of a ref when
// there is nothing.
func (m *Mailbox) News(ctx context.Context, since Cursor, again ...string) (News, error) {
	s, news := m.store, News{Cursor: since}
	if tip, err := s.repo.Get(ctx, m.name); err != nil || cursorAt(tip) == since && len(again) == 0 {
		return news, s.Explain(err)
	}
	var records []*index.Record
	err := s.ledger.View(ctx, m.name, func(v *index.View) error {
		fresh, known, err := s.deliveredSince(ctx, v, m.name, since)
		news.Cursor, records = cursorAt(v.Tip), nil
		if !known {
			fresh = slices.Collect(v.OfKind(format.SignalReaction))
			slices.Reverse(fresh)
			records = append(oldestFirst(v, index.Unread), fresh...)
			return err
		}
		for _, id := range again {
			if record := v.Find(refs.ID(id)); record != nil {
				records = append(records, record)
			}
		}
		records = append(records, fresh...)
		return nil
	})
	if err != nil {
		return news, err
	}
	var wanted []*index.Record
	for _, record := range slices.Backward(records) {
		switch signal := record.Has(index.FlagSignal); {
		case signal && record.From == m.name, !signal && !record.Unread():
		case len(wanted) < maxNews, record.From == User:
			wanted = append(wanted, record)
		case !signal:
			news.Older++
		}
	}
	slices.Reverse(wanted)
	messages, err := s.load(ctx, m.name, wanted)
	for _, message := range messages {
		if !message.stored.IsSignal() {
			news.Mail = append(news.Mail, message)
		} else if message.Trailer(format.KeySignal) == format.SignalReaction && slices.Contains(message.To, m.name) {
			news.Reactions = append(news.Reactions, message)
		}
	}
	return news, err
}

// Overdue counts the unread mail in To that came after a position and was sent
// by a given time, and gives the position after it. Mail dated in the future
// counts, so that a wrong clock holds back no later mail.
func (m *Mailbox) Overdue(ctx context.Context, since Cursor, by time.Time) (count int, after Cursor, err error) {
	err = m.store.ledger.View(ctx, m.name, func(v *index.View) error {
		if count, after = 0, since; v.UnreadTo == 0 {
			return nil
		}
		records, known, err := m.store.deliveredSince(ctx, v, m.name, since)
		if !known {
			records = oldestFirst(v, index.Unread)
		}
		for _, record := range records {
			if !record.Unread() || !record.Has(index.FlagTo) {
				continue
			} else if record.Sent > by.Unix() && record.Sent <= m.store.ledger.Now().Unix() {
				break
			}
			count, after = count+1, cursorAt(record.Entry)
		}
		return err
	})
	return count, after, err
}

// Digest sums up the posts in a channel that a member has neither read nor been told of.
type Digest struct {
	Path  string
	Count int
	// Latest is the newest of them.
	Latest Message
	// Cursor is the position after them.
	Cursor Cursor
}

// Digests gives one for each joined channel with unread posts after its position in told.
func (m *Mailbox) Digests(ctx context.Context, told map[string]Cursor) ([]Digest, error) {
	joined, err := m.joined(ctx)
	if err != nil {
		return nil, err
	}
	var digests []Digest
	for _, path := range slices.Sorted(maps.Keys(joined)) {
		digest, err := m.digest(ctx, path, joined[path], told[path])
		if err := m.store.ledger.SkipChain(err); err != nil {
			return nil, err
		}
		if err == nil && digest.Count > 0 {
			digests = append(digests, digest)
		}
	}
	return digests, nil
}

func (m *Mailbox) digest(ctx context.Context, path string, read, told Cursor) (Digest, error) {
	var records []*index.Record
	digest := Digest{Path: path}
	for _, position := range []Cursor{told, read} {
		if position == "" {
			continue
		}
		since, reached, err := m.postsSince(ctx, path, position)
		if err != nil || len(since) == 0 {
			return digest, err
		}
		// Both lists end at the newest post, so the shorter is what lies after both positions.
		if records == nil || len(since) < len(records) {
			records, digest.Cursor = since, reached
		}
	}
	for _, record := range slices.Backward(records) {
		latest, err := m.store.load(ctx, format.ChannelRef(path), []*index.Record{record})
		if len(latest) > 0 {
			digest.Count, digest.Latest = len(records), latest[0]
		}
		if err != nil || len(latest) > 0 {
			return digest, err
		}
	}
	return digest, nil
}
