package gitmail

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"git-mail/gitmail/internal/chain"
	"git-mail/gitmail/internal/format"
	"git-mail/gitmail/internal/index"
	"git-mail/gitmail/internal/limits"
	"git-mail/refs"
)

// Receipt describes a message that is safely stored.
type Receipt struct {
	Message
	// Unregistered are the recipients that have never registered. Their mail is kept for them.
	Unregistered []Stranger
	// Inactive are the registered recipients that no live session holds. Their mail is kept too.
	Inactive []string
	// Repeated says that the draft's Key had been used, so that nothing was sent
	// and this is the first message's receipt.
	Repeated bool
	// Projects says how delivery went in each other repository that the message is for.
	Projects []Crossing
	// Notes are other things that the sender should be told.
	Notes []string
}

// outgoing is a checked draft, with what the kind of send adds to it.
type outgoing struct {
	Draft
	// fixedTo are names that come first in To and are not looked up as aliases.
	fixedTo []string
	parent  *format.Message
	// alsoTo are chains, such as a channel, that get the message without being in To or Cc.
	alsoTo []string
	// before, if not nil, runs under the write lock ahead of the deliveries. It
	// can refuse the send, add trailers, or add to the same atomic write.
	before func(*change, *format.Message) error
}

// Send stores a new message in the sender's mailbox and every recipient's, all
// at once, and registers the sender.
func (m *Mailbox) Send(ctx context.Context, draft Draft) (Receipt, error) {
	return m.send(ctx, draft, func(*outgoing) error {
		if len(draft.To)+len(draft.Cc) == 0 && draft.Channel == "" {
			return ErrNoRecipients.Errorf("the message has no recipient").
				Hintf("name one with --to; 'git mail agents' lists the names")
		}
		return nil
	})
}

// ReplyScope says who of the parent's people get a reply.
type ReplyScope int

// Neither includes the one who replies.
const (
	// ReplyAll writes to the parent's sender, To and Cc.
	ReplyAll ReplyScope = iota
	// ReplySender writes to the parent's sender.
	ReplySender
)

// Reply answers a message that the mailbox sent or received. Those in scope go
// in To. The draft's own To and Cc bring others in, who can then read what led
// up to the reply. Anyone may answer a post: the reply stays in the channel and
// goes to the post's author.
func (m *Mailbox) Reply(ctx context.Context, id string, scope ReplyScope, draft Draft) (Receipt, error) {
	return m.send(ctx, draft, func(out *outgoing) error {
		if draft.Subject != "" {
			return ErrInvalidInput.Errorf("a reply keeps its parent's subject").
				Hintf("leave the subject out, or send a new message")
		}
		parent, err := m.answerable(ctx, id)
		if err != nil {
			return err
		}
		out.parent = parent.stored
		out.Subject = parent.Subject
		out.fixedTo = []string{parent.From}
		asked, _ := CleanChannel(out.Channel)
		if parent.Channel != "" && out.Channel != "" && asked != parent.Channel {
			return ErrInvalidInput.Errorf("a reply to a post stays in #%s", parent.Channel).
				Hintf("leave --channel out, or send a new message")
		}
		out.Channel = cmp.Or(out.Channel, parent.Channel)
		if scope == ReplyAll && parent.Channel == "" {
			out.fixedTo = slices.Concat(out.fixedTo, parent.To, parent.Cc)
		}
		out.fixedTo = slices.DeleteFunc(out.fixedTo, func(name string) bool { return name == m.name })
		if len(out.fixedTo)+len(draft.To)+len(draft.Cc) == 0 && out.Channel == "" {
			return ErrNoRecipients.Errorf("nobody is left to get a reply to %s", parent.ID).
				Hintf("name someone with --to")
		}
		return nil
	})
}

// send is the path of every kind of mail. Plan says who gets it, and runs only
// if the draft is sound and its key is new.
func (m *Mailbox) send(ctx context.Context, draft Draft, plan func(*outgoing) error) (Receipt, error) {
	if err := m.checkActor(); err != nil {
		return Receipt{}, err
	}
	if err := draft.check(); err != nil {
		return Receipt{}, err
	}
	// Looking before the lock also brings the index up to date, so the look under it is short.
	first, err := m.sentWithKey(ctx, draft.Key)
	if err != nil {
		return Receipt{}, err
	}
	if first != nil {
		return m.repeat(ctx, first)
	}
	out := &outgoing{Draft: draft}
	if err := plan(out); err != nil {
		return Receipt{}, err
	}
	return m.submit(ctx, out)
}

// submit resolves the addresses and stores the message.
func (m *Mailbox) submit(ctx context.Context, out *outgoing) (Receipt, error) {
	s := m.store
	var receipt Receipt
	stored, err := m.compose(ctx, out, &receipt)
	if err != nil {
		return Receipt{}, err
	}
	var first *index.Record
	var muted []string
	err = s.update(ctx, func(c *change) (err error) {
		first, err = m.sentWithKey(ctx, out.Key)
		if err != nil || first != nil {
			return err
		}
		message := stored
		message.Trailers = slices.Clone(stored.Trailers)
		if out.before != nil {
			if err := out.before(c, &message); err != nil {
				return err
			}
		}
		if out.parent != nil {
			// Its mailboxes may have been deleted, and gc run, since it was read.
			if _, err := c.Tx.Read(ctx, out.parent.ID); err != nil {
				return unknownMessage(format.ShortID(out.parent.ID), m.name)
			}
		}
		muted = s.spendWakes(&message, out.Wake)
		receipt.Message, err = c.post(ctx, message, out.parent, out.Files, out.alsoTo)
		return err
	})
	if err != nil {
		return Receipt{}, err
	}
	if first != nil {
		return m.repeat(ctx, first)
	}
	receipt.Notes = append(receipt.Notes, mutedNotes(muted)...)
	s.deliverInOtherProjects(ctx, &receipt)
	return receipt, nil
}

// compose makes the message, and notes on the receipt what the sender should know of its addresses.
func (m *Mailbox) compose(ctx context.Context, out *outgoing, receipt *Receipt) (format.Message, error) {
	s := m.store
	book := s.addressBook(m.name)
	stored := format.Message{From: m.name, Subject: out.subject(), Body: out.Body}
	var err error
	if out.Channel != "" {
		out.Channel, err = s.existingChannel(ctx, out.Channel)
		if err != nil {
			return stored, err
		}
		out.alsoTo = append(out.alsoTo, format.ChannelRef(out.Channel))
	}
	stored.To, stored.Cc, err = book.recipients(ctx, out.fixedTo, out.To, out.Cc)
	if err != nil {
		return stored, err
	}
	addressed := slices.Concat(stored.To, stored.Cc)
	if err := book.noteAbsent(ctx, receipt, addressed, out.Strict); err != nil {
		return stored, err
	}
	receipt.Notes = book.mentionNotes(ctx, out.Body, addressed)
	receipt.Notes = append(receipt.Notes, book.misaddressedNotes(ctx, receipt.Unregistered)...)
	if out.Wake != Quiet && len(stored.To) == 0 {
		receipt.Notes = append(receipt.Notes, "nobody is woken, since only those in To can be.")
	}
	stored.Trailers = s.workTreeTrailers(ctx).With(format.KeyKey, out.Key).With(format.KeyChannel, out.Channel)
	stored.Trailers = append(stored.Trailers, out.trailers...)
	return stored, nil
}

// workTreeTrailers gives the trailers that say where the sender's worktree is.
func (s *Store) workTreeTrailers(ctx context.Context) format.Trailers {
	branch, head := s.repo.Head(ctx)
	if limits.CheckLine("the branch", branch, MaxSubjectLength) != nil {
		branch = ""
	}
	return format.Trailers{}.With(format.KeyBranch, branch).With(format.KeyHead, string(head))
}

// post completes a message and stores it. It delivers it to its sender, whom it
// registers, to its recipients and to the chains in alsoTo. An address in
// another project is left to the caller.
func (c *change) post(
	ctx context.Context, stored format.Message, parent *format.Message, files []File, alsoTo []string,
) (Message, error) {
	key, err := c.SealKey()
	if err != nil {
		return Message{}, err
	}
	var attachments []Attachment
	stored.Tree = c.store.repo.Hash(refs.KindTree, nil)
	if len(files) > 0 || !c.justStored(ctx, stored.From, stored.Tree) {
		stored.Tree, attachments = c.putFiles(files)
	}
	stored.Sent = c.Now
	stored.Date = format.Shifted(c.Now)
	if parent != nil {
		stored.Parent = parent.ID
		stored.Thread = parent.ThreadID()
		stored.Date = format.Shifted(c.Now, parent.Date)
	}
	stored.Trailers = slices.Clip(stored.Trailers).With(format.KeyNonce, chain.Token())
	data, err := stored.Encode(key)
	if err != nil {
		return Message{}, err
	}
	stored.ID = c.Tx.Put(refs.KindCommit, data)
	if format.ValidName(stored.From) {
		if _, err := c.register(ctx, stored.From, nil); err != nil {
			return Message{}, err
		}
	}
	owners := slices.Concat([]string{stored.From}, stored.To, stored.Cc, alsoTo)
	slices.Sort(owners)
	for _, name := range slices.Compact(owners) {
		if !format.IsChain(name) {
			continue
		}
		writer, err := c.Chain(ctx, name)
		if err == nil {
			err = writer.Deliver(&stored)
		}
		if err != nil {
			return Message{}, err
		}
	}
	message := c.store.publicForm(&stored, nil)
	message.Attachments = attachments
	message.Local = true
	message.Read = !slices.Contains(stored.To, stored.From) && !slices.Contains(stored.Cc, stored.From)
	return message, nil
}

// justStored reports whether the named chain's latest entry delivers a message with
// that tree, which then need not be stored and flushed again.
func (c *change) justStored(ctx context.Context, name string, tree refs.ID) bool {
	if !format.ValidName(name) {
		return false
	}
	writer, err := c.Chain(ctx, name)
	if err != nil || !writer.Exists() || writer.Entry.Kind != format.Deliver {
		return false
	}
	object, _ := c.Tx.Read(ctx, writer.Entry.Message)
	latest, err := refs.ParseCommit(object.Data)
	return err == nil && latest.Tree == tree
}

// sentWithKey gives the message that the mailbox sent with a key, or nil. With
// no key it does not touch the index.
func (m *Mailbox) sentWithKey(ctx context.Context, key string) (first *index.Record, err error) {
	if key != "" {
		err = m.store.ledger.View(ctx, m.name, func(v *index.View) error {
			first = v.FindKey(key)
			return nil
		})
	}
	return first, err
}

// repeat gives the receipt of the earlier message that has a draft's key.
func (m *Mailbox) repeat(ctx context.Context, first *index.Record) (Receipt, error) {
	s := m.store
	message, err := s.loadOne(ctx, m.name, first)
	if err != nil {
		return Receipt{}, err
	}
	// The first try may have died between moving the refs and flushing them.
	if s.repo.Unfinished() {
		if err := s.repo.Recover(ctx); err != nil {
			return Receipt{}, s.Explain(fmt.Errorf("%w: %w", refs.ErrUnconfirmed, err))
		}
	}
	receipt := Receipt{Message: message, Repeated: true}
	err = s.addressBook(m.name).noteAbsent(ctx, &receipt, slices.Concat(message.To, message.Cc), false)
	// What has since become of a recipient's mailbox must not make the send look undone.
	if err := s.ledger.SkipChain(err); err != nil {
		return Receipt{}, err
	}
	s.deliverInOtherProjects(ctx, &receipt)
	return receipt, nil
}
