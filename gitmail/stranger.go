package gitmail

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"git-mail/gitmail/internal/format"
)

// Stranger is a recipient that has never registered.
type Stranger struct {
	Name string
	// Nearest is the one address that was probably meant, such as theo or role:docs, or "".
	Nearest string
	// Advice says what was probably meant, where "did you mean Nearest" would not say it all.
	Advice string
}

// Suggestion says in whole sentences what was probably meant, or is "". Of what
// peers chose it holds only names, so it needs no frame.
func (s Stranger) Suggestion() string {
	if s.Advice == "" && s.Nearest != "" {
		return didYouMean([]string{s.Nearest})
	}
	return s.Advice
}

func didYouMean(addresses []string) string { return "Did you mean " + listNames(addresses, "or") + "?" }

func (s Stranger) refusal() error {
	failure := ErrUnregistered.Errorf("'%s' has never registered", s.Name)
	suggestion := s.Suggestion()
	if suggestion == "" {
		return failure.Hintf("'git mail agents' lists the names; without --strict the mail is sent all the same")
	}
	return failure.Hintf("%s Without --strict the mail is sent all the same",
		strings.ToLower(suggestion[:1])+suggestion[1:])
}

// stranger makes the one best guess at what a name that has never registered stands for.
func (b *addressBook) stranger(ctx context.Context, name string) (Stranger, error) {
	all, err := b.outline(ctx)
	if err != nil {
		return Stranger{}, err
	}
	sender := cmp.Or(b.typedBy[name], b.sender)
	others := all.without(sender)
	owners := slices.DeleteFunc(others.withAlias(name), func(owner string) bool { return owner == name })
	if len(owners) > 0 {
		stranger := b.meaning(name, owners)
		stranger.Advice = "A mailbox's name comes before an alias. " + stranger.Suggestion()
		return stranger, nil
	}
	if slices.Contains([]string{"human", "person", "operator"}, name) {
		return b.meaning(name, []string{User}), nil
	}
	if addresses := others.live.selectorsFor(name); len(addresses) > 0 {
		return b.meaning(name, addresses), nil
	}
	if advice := b.adviceOnWord(ctx, name, sender); advice != "" {
		return Stranger{Name: name, Advice: advice}, nil
	}
	return b.meaning(name, others.alike(name)), nil
}

// meaning gives the stranger that probably stands for one of the addresses, which may be none.
func (b *addressBook) meaning(name string, addresses []string) Stranger {
	stranger := Stranger{Name: name + b.suffix}
	addresses = b.qualify(addresses)
	switch {
	case len(addresses) == 1:
		stranger.Nearest = addresses[0]
	case len(addresses) > 1:
		stranger.Advice = didYouMean(addresses)
	}
	return stranger
}

// adviceOnWord is for a name that stands for no other agent, but for a channel, everyone or the sender.
func (b *addressBook) adviceOnWord(ctx context.Context, name, sender string) string {
	if b.suffix != "" {
		return ""
	}
	if _, err := b.store.existingChannel(ctx, name); err == nil {
		return fmt.Sprintf("To post in the channel, use --channel %s instead.", name)
	}
	switch name {
	case "all", "everyone", "everybody", "broadcast":
		return "It is only one mailbox; to reach everyone, use 'git mail broadcast'."
	case "me", "self":
		return fmt.Sprintf("It is not your mailbox, which is '%s'.", sender)
	default:
		return ""
	}
}

// selectorsFor gives role:name or branch:name, if that reaches someone.
func (d directory) selectorsFor(name string) []string {
	for _, kind := range []string{byRole, byBranch} {
		wanted := selector{kind: kind, value: name}
		if len(d.where(wanted.matches).selectable()) > 0 {
			return []string{wanted.String()}
		}
	}
	return nil
}

// alike gives the addresses that name is most like, by the first rule that finds any.
func (o outline) alike(name string) []string {
	if longer := o.startingWith(name + "-"); len(longer) > 0 {
		return longer
	}
	if offline := o.matching(selector{kind: byRole, value: name}); len(offline) > 0 {
		return offline
	}
	live := o.live.selectable()
	endsBranch := func(h *holder) bool { return strings.EqualFold(path.Base(h.session.Branch), name) }
	if onBranch := live.where(endsBranch); len(onBranch) > 0 {
		return onBranch.names()
	}
	if typo := o.mistyped(name); typo != "" {
		return []string{typo}
	}
	var roles []string
	for _, h := range live {
		// Only a role that is spelled like a name is safe to show outside the frame.
		if role, err := CleanName(h.Profile.String(format.FieldRole)); err == nil {
			roles = append(roles, role)
		}
	}
	if role := closest(name, roles); role != "" {
		return []string{selector{kind: byRole, value: role}.String()}
	}
	const shortestPrefix = 3
	if len(name) < shortestPrefix {
		return nil
	}
	return o.startingWith(name)
}

// listNames lists names in a sentence, each in single quotes.
func listNames(names []string, conjunction string) string {
	var quoted []string
	for _, name := range names {
		quoted = append(quoted, "'"+name+"'")
	}
	return listWords(quoted, conjunction)
}

// listWords lists the first few of one or more words in a sentence, and counts the rest.
func listWords(words []string, conjunction string) string {
	const most = 8
	if len(words) > most+1 {
		words = append(words[:most:most], fmt.Sprintf("%d more", len(words)-most))
	}
	last := len(words) - 1
	if last == 0 {
		return words[0]
	}
	return strings.Join(words[:last], ", ") + " " + conjunction + " " + words[last]
}
