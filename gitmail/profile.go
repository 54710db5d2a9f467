package gitmail

import (
	"context"
	"maps"
	"strings"

	"git-mail/gitmail/internal/chain"
	"git-mail/gitmail/internal/format"
	"git-mail/gitmail/internal/presence"
)

// Limits on a profile, in characters.
const (
	MaxAliasLength = 64
	MaxRoleLength  = 64
	MaxTitleLength = 200
)

// ProfileChange sets the fields that are not nil. An empty string clears one.
type ProfileChange struct {
	// Alias is a second address. Two mailboxes may have the same one.
	Alias *string
	Role  *string
	// Title says in a line what the agent is working on.
	Title        *string
	Discoverable *bool
}

func (p *ProfileChange) values() (map[string]any, error) {
	values := map[string]any{}
	for _, field := range []struct {
		name  string
		value *string
		limit int
	}{
		{format.FieldAlias, p.Alias, MaxAliasLength},
		{format.FieldRole, p.Role, MaxRoleLength},
		{format.FieldTitle, p.Title, MaxTitleLength},
	} {
		if field.value != nil {
			if err := checkLabel("the "+field.name, *field.value, field.limit); err != nil {
				return nil, err
			}
			values[field.name] = strings.TrimSpace(*field.value)
		}
	}
	if p.Discoverable != nil {
		values[format.FieldHidden] = !*p.Discoverable
	}
	switch alias, _ := values[format.FieldAlias].(string); {
	case strings.ContainsAny(alias, `/\`):
		return nil, ErrInvalidInput.Errorf("the alias %q holds a slash", alias).Hintf("leave the slash out")
	case sameText(alias, User):
		return nil, ErrNotAllowed.Errorf("'%s' is reserved for the person and is nobody's alias", User).Hintf("choose another alias")
	}
	return values, nil
}

// Register creates the mailbox if need be, marks it as having an owner, and
// changes its profile. It writes nothing if all that is so already.
func (m *Mailbox) Register(ctx context.Context, profile ProfileChange) (Agent, error) {
	values, err := profile.values()
	if err == nil {
		err = m.setProfile(ctx, values)
	}
	if err != nil {
		return Agent{}, err
	}
	return m.Agent(ctx)
}

func (m *Mailbox) setProfile(ctx context.Context, values map[string]any) error {
	if err := m.mayWrite(); err != nil {
		return err
	}
	return m.store.update(ctx, func(c *change) error {
		_, err := c.register(ctx, m.name, values)
		return err
	})
}

// register gives the writer of a mailbox whose owner is acting. The values,
// which may be nil, are set in the same entry.
func (c *change) register(ctx context.Context, name string, values map[string]any) (*chain.Writer, error) {
	writer, err := c.chain(ctx, name)
	if err != nil {
		return nil, err
	}
	if !writer.Profile.Bool(format.FieldRegistered) {
		session := presence.Load(c.store.repo, name)
		first := map[string]any{format.FieldRegistered: true, format.FieldAuto: session != nil && session.Auto}
		maps.Copy(first, values)
		values = first
	}
	if len(values) == 0 {
		return writer, nil
	}
	return writer, writer.SetProfile(values)
}

// Profile is like [Mailbox.Register], but with nothing to change it only reads,
// and gives [ErrNoMailbox] for a mailbox that does not exist.
func (m *Mailbox) Profile(ctx context.Context, change ProfileChange) (Agent, error) {
	if change != (ProfileChange{}) {
		return m.Register(ctx, change)
	}
	if exists, err := m.Exists(ctx); err != nil {
		return Agent{}, err
	} else if !exists {
		return Agent{}, m.store.noMailbox(ctx, m.name)
	}
	return m.Agent(ctx)
}
