package gitmail

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// ProfileNotes gives what the mailbox's owner should know after a change to its
// profile: that mail to its new alias goes to others, or to nobody.
func (m *Mailbox) ProfileNotes(ctx context.Context, change ProfileChange) []string {
	if change.Alias == nil || strings.TrimSpace(*change.Alias) == "" {
		return nil
	}
	alias := strings.TrimSpace(*change.Alias)
	book := m.store.addressBook("")
	reached, err := book.resolveList(ctx, alias)
	if errors.Is(err, ErrAmbiguous) && book.all != nil {
		if others := book.all.without(m.name).withAlias(alias); len(others) > 0 {
			const note = "that alias reaches nobody, since it is also the alias of %s; choose another."
			return []string{fmt.Sprintf(note, listNames(others, "and"))}
		}
	}
	others := slices.DeleteFunc(slices.Clone(reached), func(name string) bool { return name == m.name })
	switch {
	case err != nil || len(others) == 0:
		return nil
	case len(others) < len(reached):
		return []string{fmt.Sprintf("mail to that alias also goes to %s; choose another.", listNames(others, "and"))}
	default:
		const note = "mail to that alias goes to %s and not to you, since a mailbox's name comes first; choose another."
		return []string{fmt.Sprintf(note, listNames(others, "and"))}
	}
}

// shadowedAliasNotes says where an address that the sender gave is also somebody's
// alias. It passes over the strangers, whose suggestions say so. It looks only at
// the aliases of live agents, so that a send to a name never reads every mailbox.
func (b *addressBook) shadowedAliasNotes(ctx context.Context, strangers []Stranger) []string {
	notes := slices.Compact(slices.Sorted(slices.Values(b.notes)))
	typed := maps.Clone(b.typedBy)
	delete(typed, User)
	for _, stranger := range strangers {
		delete(typed, stranger.Name)
	}
	if len(typed) == 0 {
		return notes
	}
	leftOut := b.store.live(ctx).without(b.sender).where(func(h *holder) bool { return !b.addressed[h.Name] })
	for _, name := range slices.Sorted(maps.Keys(typed)) {
		owners := leftOut.withAlias(name).names()
		if b.addressed[name] && len(owners) > 0 {
			const note = "'%s' is also the alias of %s, but a mailbox's name comes first, so they get no copy."
			notes = append(notes, fmt.Sprintf(note, name, listNames(owners, "and")))
		}
	}
	return notes
}
