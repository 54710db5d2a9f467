package gitmail

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"git-mail/gitmail/internal/format"
	"git-mail/gitmail/internal/index"
)

// DefaultWait is how long [Mailbox.Wait] waits unless told otherwise.
const DefaultWait = time.Minute

// WaitQuery says what [Mailbox.Wait] waits for. The zero value is any unread mail.
type WaitQuery struct {
	// Timeout is [DefaultWait] if zero.
	Timeout time.Duration
	// New ignores the mail that is already there.
	New bool
	// From is a name or an alias.
	From string
	// ReplyTo is the id of a message whose direct replies are wanted.
	ReplyTo string
	// Channel waits for others' posts there in place of mail. Only a member has unread ones.
	Channel string
}

// Wait gives the unread mail that matches, oldest first, as soon as there is
// any, or [ErrTimeout]. Nothing is marked, and the mailbox need not exist yet.
func (m *Mailbox) Wait(ctx context.Context, query WaitQuery) ([]Message, error) {
	next, err := m.waiter(ctx, query)
	if err != nil {
		return nil, err
	}
	var messages []Message
	err = m.store.pollFor(ctx, cmp.Or(query.Timeout, DefaultWait), func() (done bool, err error) {
		messages, err = next()
		return len(messages) > 0, err
	})
	return messages, err
}

// nextMail gives what has come since it was last called.
type nextMail func() ([]Message, error)

func (m *Mailbox) waiter(ctx context.Context, query WaitQuery) (nextMail, error) {
	start := WatchQuery{After: Beginning}
	if query.New {
		start = WatchQuery{}
	}
	w, err := m.newWatch(ctx, start)
	if err != nil {
		return nil, err
	}
	w.narrow.from, err = m.store.resolveFilter(ctx, query.From)
	if err != nil {
		return nil, err
	}
	if query.ReplyTo != "" {
		parent, err := m.Message(ctx, query.ReplyTo)
		if err != nil {
			return nil, err
		}
		w.narrow.parent = parent.stored.ID
	}
	if query.Channel != "" {
		return m.channelWaiter(ctx, query, w.narrow)
	}
	return func() (messages []Message, err error) {
		arrivals, err := w.next(ctx)
		for _, arrival := range arrivals {
			messages = append(messages, arrival.Message)
		}
		return messages, err
	}, nil
}

func (m *Mailbox) channelWaiter(ctx context.Context, query WaitQuery, narrow filter) (nextMail, error) {
	path, err := m.store.existingChannel(ctx, query.Channel)
	if err != nil {
		return nil, err
	}
	joined, err := m.joined(ctx)
	if err != nil {
		return nil, err
	}
	position, member := joined[path]
	if query.New || !member {
		tip, err := m.store.repo.Get(ctx, format.ChannelRef(path))
		if err != nil {
			return nil, m.store.Explain(err)
		}
		position = cursorAt(tip)
	}
	return func() ([]Message, error) {
		records, reached, err := m.postsSince(ctx, path, position)
		if err != nil {
			return nil, err
		}
		position = reached
		posts, err := m.store.load(ctx, format.ChannelRef(path), slices.Collect(narrow.apply(slices.Values(records))))
		for i := range posts {
			posts[i].Read = false
		}
		return posts, err
	}, nil
}

// AwaitReply gives the first reply that the mailbox received to one of its
// messages, whether it has come already or comes within timeout. Nothing is marked.
func (m *Mailbox) AwaitReply(ctx context.Context, id string, timeout time.Duration) (Message, error) {
	var reply *index.Record
	err := m.store.pollFor(ctx, timeout, func() (bool, error) {
		err := m.view(ctx, func(v *index.View) error {
			sent, err := findRecord(v, m.name, id)
			if err != nil {
				return err
			}
			for record := range v.Newest(index.Received, "") {
				if record.Place < sent.Place {
					break
				}
				if record.Parent == sent.Message {
					reply = record
				}
			}
			return nil
		})
		return reply != nil, err
	})
	if errors.Is(err, ErrTimeout) {
		return Message{}, ErrTimeout.
			Errorf("message %s was sent, but no reply came within %s", id, timeout.Round(time.Millisecond)).
			Hintf("do not send it again; go on with 'git mail wait --reply-to %s'", id)
	}
	if err != nil {
		return Message{}, err
	}
	return m.store.loadOne(ctx, m.name, reply)
}
