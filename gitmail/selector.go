package gitmail

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"git-mail/gitmail/internal/format"
	"git-mail/gitmail/internal/projects"
)

// The kinds of selector, as they are written before the colon.
const (
	byRole   = "role"
	byBranch = "branch"
)

// selector is an address that stands for the live agents with a role or on a
// branch, such as role:docs.
type selector struct{ kind, value string }

func parseSelector(address string) (selector, bool) {
	kind, value, found := strings.Cut(address, ":")
	wanted := selector{kind: strings.ToLower(strings.TrimSpace(kind)), value: strings.TrimSpace(value)}
	return wanted, found && (wanted.kind == byRole || wanted.kind == byBranch)
}

func (s selector) String() string { return s.kind + ":" + s.value }

// valueOf gives a mailbox's role or branch, or "".
func (s selector) valueOf(h *holder) string {
	switch {
	case s.kind == byRole:
		return h.Profile.String(format.FieldRole)
	case h.session != nil:
		return h.session.Branch
	default:
		return ""
	}
}

func (s selector) matches(h *holder) bool { return s.accepts(s.valueOf(h)) }

// accepts takes a role in any letter case, and a branch only as git spells it.
func (s selector) accepts(value string) bool {
	if value == "" {
		return false
	}
	return value == s.value || s.kind == byRole && sameText(value, s.value)
}

// selectable keeps the agents that a selector can reach. A subagent is on its
// parent's branch, and may have no way to read mail.
func (d directory) selectable() directory {
	return d.where(func(h *holder) bool { return h.live() && h.session.Parent == "" }).listed()
}

// bySelector gives the agents that match, the sender aside. Whoever has the address
// as an alias comes after them: the alias works, yet draws off nobody's mail.
func (b *addressBook) bySelector(ctx context.Context, wanted selector, address string) ([]string, error) {
	owners, err := b.aliasOwners(ctx, address)
	if err != nil {
		return nil, err
	}
	names, failure := b.matching(ctx, wanted)
	if failure != nil {
		if owner, err := b.byAlias(ctx, address); owner != "" || err != nil {
			return []string{owner}, err
		}
		return nil, failure
	}
	for _, owner := range owners {
		if owner != b.sender && !slices.Contains(names, owner) {
			names = append(names, owner)
			const note = "%q is also the alias of '%s', who gets the mail too."
			b.notes = append(b.notes, fmt.Sprintf(note, address, owner))
		}
	}
	return names, nil
}

// matching gives at least one name, or an error. A role or a branch may hold an
// @, so what follows the last one is taken for a project only if nobody here matches.
func (b *addressBook) matching(ctx context.Context, wanted selector) ([]string, error) {
	names, err := b.matchingHere(ctx, wanted)
	if len(names) > 0 || err != nil {
		return names, err
	}
	at := strings.LastIndex(wanted.value, "@")
	if at < 0 {
		return nil, b.noMatch(wanted)
	}
	project, err := CleanName(wanted.value[at+1:])
	if _, known := projects.Find(project); err != nil || !known {
		return nil, b.noMatch(wanted)
	}
	wanted.value = wanted.value[:at]
	err = b.store.inProject(ctx, project, func(other *Store) (err error) {
		book := b
		if other.commonDir() != b.store.commonDir() {
			book = other.addressBookFromAfar(project)
		}
		names, err = book.matchingHere(ctx, wanted)
		if len(names) == 0 && err == nil {
			return book.noMatch(wanted)
		}
		return err
	})
	return names, err
}

// matchingHere may give no name.
func (b *addressBook) matchingHere(ctx context.Context, wanted selector) ([]string, error) {
	if wanted.value == "" {
		return nil, ErrInvalidName.Errorf("'%s' names no %s", wanted, wanted.kind).Hintf("give it after the colon")
	}
	all, err := b.outline(ctx)
	matches := all.live.where(wanted.matches).selectable().without(b.sender)
	return b.qualify(matches.names()), err
}

// noMatch follows [addressBook.matchingHere], and names the roles or branches that are live.
// Peers chose them, so they stand in the cause, which a face can frame, and not in the hint.
func (b *addressBook) noMatch(wanted selector) error {
	who := "no live agent"
	if slices.Contains(b.all.live.where(wanted.matches).selectable().names(), b.sender) {
		who = "no other live agent"
	}
	if b.suffix != "" {
		who += fmt.Sprintf(" in '%s'", strings.TrimPrefix(b.suffix, "@"))
	}
	peers := b.all.without(b.sender)
	var values []string
	for _, h := range peers.live.selectable() {
		if value := wanted.valueOf(h); value != "" {
			values = append(values, fmt.Sprintf("%.80q", value))
		}
	}
	slices.Sort(values)
	live := ""
	if len(values) > 0 {
		live = "; there is only " + listWords(slices.Compact(values), "and")
	}
	failure := ErrNoRecipients.Errorf("%s has the %s %.80q%s", who, wanted.kind, wanted.value, live)
	if others := peers.matching(wanted); len(others) > 0 {
		return failure.Hintf("an agent that is offline or a subagent is reached by its name: %s",
			listNames(b.qualify(others), "or"))
	}
	if b.suffix != "" {
		return failure.Hintf("'git mail map' shows who is live")
	}
	return failure.Hintf("'git mail agents' shows who is live, and their roles and branches")
}

// isOneSelector reports whether the commas in text belong to a role or a branch.
// They do if someone matches all of it, and nobody the part before the first.
func (b *addressBook) isOneSelector(ctx context.Context, text string) bool {
	first, _, hasComma := strings.Cut(text, ",")
	part, isSelector := parseSelector(first)
	if !hasComma || !isSelector {
		return false
	}
	whole, _ := parseSelector(text)
	return !b.matchesAnyone(ctx, part) && b.matchesAnyone(ctx, whole)
}

func (b *addressBook) matchesAnyone(ctx context.Context, wanted selector) bool {
	_, err := b.matching(ctx, wanted)
	return err == nil
}

// qualify gives addresses of this project as the sender must write them.
func (b *addressBook) qualify(addresses []string) []string {
	var qualified []string
	for _, address := range addresses {
		qualified = append(qualified, address+b.suffix)
	}
	return qualified
}
