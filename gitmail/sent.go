package gitmail

import (
	"context"
	"slices"

	"git-mail/gitmail/internal/format"
	"git-mail/gitmail/internal/index"
	"git-mail/gitmail/internal/presence"
	"git-mail/refs"
)

// DeliveryState is how far a message has come with one recipient.
type DeliveryState string

// The states of a delivery.
const (
	StateUnread DeliveryState = "unread"
	// StatePresented means that the recipient's session was told of it, but it is not read.
	StatePresented DeliveryState = "presented"
	StateRead      DeliveryState = "read"
	StateArchived  DeliveryState = "archived"
	// StateDeleted means that the recipient's mailbox no longer holds it.
	StateDeleted DeliveryState = "deleted"
	// StateUnknown means that the recipient's mailbox cannot be read from here.
	StateUnknown DeliveryState = "unknown"
)

// Recipient is one of a message's recipients.
type Recipient struct {
	Name  string
	State DeliveryState
}

// SentMessage is a message with the state of each delivery, To first.
type SentMessage struct {
	Message
	Recipients []Recipient
}

// Sent lists the mail that the mailbox sent, newest first.
func (m *Mailbox) Sent(ctx context.Context, paging Paging) (Page[SentMessage], error) {
	page, err := m.list(ctx, index.Sent, filter{}, paging)
	if err != nil {
		return Page[SentMessage]{}, err
	}
	sent, err := m.store.Deliveries(ctx, page.Items)
	return withItems(page, sent), err
}

// Deliveries looks up how far messages have come with each of their recipients.
func (s *Store) Deliveries(ctx context.Context, messages []Message) ([]SentMessage, error) {
	type delivery struct {
		message *Message
		state   *DeliveryState
	}
	sent := make([]SentMessage, len(messages))
	byName := map[string][]delivery{}
	for i, message := range messages {
		names := slices.Concat(message.To, message.Cc)
		sent[i] = SentMessage{Message: message, Recipients: make([]Recipient, len(names))}
		for j, name := range names {
			sent[i].Recipients[j] = Recipient{Name: name, State: StateUnknown}
			byName[name] = append(byName[name], delivery{&messages[i], &sent[i].Recipients[j].State})
		}
	}
	for name, deliveries := range byName {
		if !format.ValidName(name) {
			continue
		}
		err := s.ledger.View(ctx, name, func(v *index.View) error {
			presented, err := s.presented(ctx, v, name)
			if err != nil {
				return err
			}
			for _, d := range deliveries {
				*d.state = deliveryState(v.Find(refs.ID(d.message.Commit)), presented)
			}
			return nil
		})
		if err := s.ledger.SkipChain(err); err != nil {
			return nil, err
		}
	}
	return sent, nil
}

func deliveryState(record *index.Record, presented func(*index.Record) bool) DeliveryState {
	switch {
	case record == nil:
		return StateDeleted
	case record.Has(index.FlagArchived):
		return StateArchived
	case record.Has(index.FlagRead):
		return StateRead
	case presented(record):
		return StatePresented
	default:
		return StateUnread
	}
}

// presented gives the test of whether a session of the viewed mailbox was told of a message.
func (s *Store) presented(ctx context.Context, v *index.View, name string) (func(*index.Record) bool, error) {
	told := presence.LoadTold(s.repo, name)
	later, known, err := s.deliveredSince(ctx, v, name, Cursor(told.Position))
	untold := map[refs.ID]bool{}
	for _, id := range append(messageIDs(later), told.Held...) {
		untold[id] = true
	}
	return func(r *index.Record) bool { return known && !untold[r.Message] }, err
}
