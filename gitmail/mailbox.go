package gitmail

import (
	"context"
	"strings"

	"git-mail/gitmail/internal/authority"
	"git-mail/gitmail/internal/format"
	"git-mail/gitmail/internal/index"
	"git-mail/gitmail/internal/presence"
)

// User is the mailbox of the person who runs the agents. Anyone may write to
// it; only [Store.Person] sends from it.
const User = format.User

// Mailbox acts as one name. It holds no state, and need not exist yet.
type Mailbox struct {
	store *Store
	name  string
	// person is set when the caller vouches that the person is acting.
	person bool
	// giveUp is set by [Mailbox.Unless]. It is a pointer so that mailboxes can be compared.
	giveUp *func(context.Context) error
}

// Mailbox gives the mailbox of that name, in any letter case. It fails only
// with [ErrInvalidName].
func (s *Store) Mailbox(name string) (*Mailbox, error) {
	name, err := CleanName(name)
	if err != nil {
		return nil, err
	}
	return &Mailbox{store: s, name: name}, nil
}

// Person gives the mailbox [User], able to send with the user's authority. Call
// it only for what the person typed themselves, never on an agent's behalf.
func (s *Store) Person() *Mailbox { return &Mailbox{store: s, name: User, person: true} }

// Name is the mailbox's name, in lower case.
func (m *Mailbox) Name() string { return m.name }

// Store is the store that the mailbox is in.
func (m *Mailbox) Store() *Store { return m.store }

// CleanName gives a mailbox's name as it is stored, or [ErrInvalidName].
func CleanName(name string) (string, error) {
	// Only ASCII is lowered, so that no other letter passes for one of its.
	clean := strings.Map(func(c rune) rune {
		if c >= 'A' && c <= 'Z' {
			return c - 'A' + 'a'
		}
		return c
	}, name)
	if !format.ValidName(clean) {
		return "", invalidName(name)
	}
	return clean, nil
}

// Exists reports whether the mailbox has been written to, or a live session
// holds it. [User] always exists.
func (m *Mailbox) Exists(ctx context.Context) (bool, error) {
	tip, _, err := m.store.ledger.Locate(ctx, m.name)
	return tip != "" || m.existsUnwritten(), err
}

func (m *Mailbox) existsUnwritten() bool {
	return m.name == User || presence.Anywhere(m.store.repo, m.name).Live()
}

// view is [ledger.Ledger.View] for a mailbox that must exist.
func (m *Mailbox) view(ctx context.Context, ask func(*index.View) error) error {
	missing := false
	err := m.store.ledger.View(ctx, m.name, func(v *index.View) error {
		missing = v.Tip == "" && !m.existsUnwritten()
		if missing {
			return nil
		}
		return ask(v)
	})
	if err == nil && missing {
		return m.store.noMailbox(ctx, m.name)
	}
	return err
}

func (s *Store) noMailbox(ctx context.Context, name string) error {
	failure := ErrNoMailbox.Errorf("there is no mailbox '%s'", name)
	if all, err := s.outline(ctx); err == nil {
		if near := all.nearest(name); near != "" {
			return failure.Hintf("did you mean '%s'? 'git mail agents' lists the names", near)
		}
	}
	return failure.Hintf("'git mail agents' lists the names; "+
		"if this one is to be your own, run 'git mail register --actor %s'", name)
}

// checkActor refuses to write as the person unless the person is acting.
func (m *Mailbox) checkActor() error { return authority.CheckActor(m.name, m.person) }
