package gitmail

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"git-mail/gitmail/internal/fault"
	"git-mail/gitmail/internal/format"
)

// addressBook resolves the addresses of one message. It reads the whole
// directory only for an address that is not a registered name.
type addressBook struct {
	store  *Store
	sender string
	all    directory
	// known holds each resolved name's mailbox, so that none is read twice.
	known map[string]*holder
}

func (s *Store) addressBook(sender string) *addressBook {
	return &addressBook{store: s, sender: sender, known: map[string]*holder{}}
}

func (b *addressBook) directory(ctx context.Context) (directory, error) {
	var err error
	if b.all == nil {
		b.all, err = b.store.directory(ctx)
	}
	return b.all, err
}

func (b *addressBook) holder(ctx context.Context, name string) (*holder, error) {
	if h, ok := b.known[name]; ok {
		return h, nil
	}
	h, err := b.store.holder(ctx, name)
	if err == nil {
		b.known[name] = h
	}
	return h, err
}

// recipients resolves To and Cc. Repeats collapse, and To wins.
func (b *addressBook) recipients(
	ctx context.Context, fixedTo, to, cc []string,
) (toNames, ccNames []string, err error) {
	seen := map[string]bool{}
	add := func(list *[]string, names []string) error {
		for _, name := range names {
			if !seen[name] {
				seen[name] = true
				*list = append(*list, name)
			}
		}
		return checkRecipientCount(len(seen))
	}
	if err := add(&toNames, fixedTo); err != nil {
		return nil, nil, err
	}
	for i, addresses := range slices.Concat(to, cc) {
		list := &toNames
		if i >= len(to) {
			list = &ccNames
		}
		names, err := b.resolveList(ctx, addresses)
		if err == nil {
			err = add(list, names)
		}
		if err != nil {
			return nil, nil, err
		}
	}
	return toNames, ccNames, nil
}

func checkRecipientCount(count int) error {
	if count > MaxRecipients {
		return ErrTooLarge.Errorf("the message has over %d recipients", MaxRecipients).Hintf("send it in parts")
	}
	return nil
}

// resolveList resolves addresses with commas between them. An alias may itself hold a comma.
func (b *addressBook) resolveList(ctx context.Context, addresses string) ([]string, error) {
	mayBeAlias, err := b.mayBeOneAlias(ctx, addresses)
	if err != nil {
		return nil, err
	}
	if mayBeAlias {
		if name, err := b.byAlias(ctx, addresses); name != "" || err != nil {
			return []string{name}, err
		}
	}
	var names []string
	distinct := map[string]bool{}
	for address := range strings.SplitSeq(addresses, ",") {
		address = strings.TrimSpace(address)
		if address == "" {
			continue
		}
		name, err := b.resolve(ctx, address)
		if err != nil {
			return nil, err
		}
		names = append(names, name)
		distinct[name] = true
		if err := checkRecipientCount(len(distinct)); err != nil {
			return nil, err
		}
	}
	if len(names) == 0 {
		_, err := CleanName(addresses)
		return nil, err
	}
	return names, nil
}

// mayBeOneAlias reports whether text has commas, yet is not a list of mailboxes.
func (b *addressBook) mayBeOneAlias(ctx context.Context, text string) (bool, error) {
	if !strings.Contains(text, ",") || utf8.RuneCountInString(text) > MaxAliasLength {
		return false, nil
	}
	for part := range strings.SplitSeq(text, ",") {
		name, _ := CleanName(strings.TrimSpace(part))
		if name == "" {
			return true, nil
		}
		if taken, err := b.isMailbox(ctx, name); !taken {
			return true, err
		}
	}
	return false, nil
}

// resolve prefers a mailbox's name, then an alias, then a name that is new, so
// that nobody can take an alias to draw off another's mail.
func (b *addressBook) resolve(ctx context.Context, address string) (string, error) {
	name, invalid := CleanName(address)
	if invalid == nil {
		if taken, err := b.isMailbox(ctx, name); taken || err != nil {
			return name, err
		}
	} else if isQualified(address) {
		name, invalid = b.store.resolveQualified(ctx, address)
		if invalid == nil {
			return name, nil
		}
	}
	if owner, err := b.byAlias(ctx, address); owner != "" || err != nil {
		return owner, err
	}
	return name, invalid
}

func (b *addressBook) isMailbox(ctx context.Context, name string) (bool, error) {
	h, err := b.holder(ctx, name)
	return err == nil && (name == b.sender || name == User || h.exists()), err
}

func (b *addressBook) byAlias(ctx context.Context, alias string) (string, error) {
	all, err := b.directory(ctx)
	if err != nil {
		return "", err
	}
	var owners []string
	for _, h := range all {
		if own := h.Profile.String(format.FieldAlias); own != "" && sameText(own, alias) {
			owners = append(owners, h.Name)
		}
	}
	if len(owners) > 1 {
		return "", ErrAmbiguous.Errorf("%q is the alias of %s", alias, strings.Join(owners, ", ")).
			Hintf("use one of those names")
	}
	return strings.Join(owners, ""), nil
}

// noteAbsent notes on the receipt which recipients never registered and which are
// offline. If strict, one that never registered is an error.
func (b *addressBook) noteAbsent(ctx context.Context, receipt *Receipt, names []string, strict bool) error {
	for _, name := range names {
		if name == b.sender || name == User {
			continue
		}
		if !format.ValidName(name) {
			if err := b.store.noteElsewhere(ctx, receipt, name, strict); err != nil {
				return err
			}
			continue
		}
		h, err := b.holder(ctx, name)
		if err != nil {
			return err
		}
		if h.registered() {
			if !h.session.Live() {
				receipt.Inactive = append(receipt.Inactive, name)
			}
			continue
		}
		all, err := b.directory(ctx)
		if err != nil {
			return err
		}
		stranger := Stranger{Name: name, Nearest: all.nearest(name)}
		if strict {
			return stranger.refusal()
		}
		receipt.Unregistered = append(receipt.Unregistered, stranger)
	}
	return nil
}

// misaddressedNotes says how to reach what a recipient that has never registered may stand for.
func (b *addressBook) misaddressedNotes(ctx context.Context, strangers []Stranger) (notes []string) {
	for _, stranger := range strangers {
		name := stranger.Name
		if _, err := b.store.existingChannel(ctx, name); err == nil {
			const note = "'%s' was taken for a mailbox; to post in the channel, use --channel %s instead."
			notes = append(notes, fmt.Sprintf(note, name, name))
			continue
		}
		switch name {
		case "all", "everyone", "everybody", "broadcast":
			const note = "'%s' is only one mailbox; to reach everyone, use 'git mail broadcast'."
			notes = append(notes, fmt.Sprintf(note, name))
		case "me", "self":
			notes = append(notes, fmt.Sprintf("'%s' is not your mailbox, which is '%s'.", name, b.sender))
		case "human", "person", "operator":
			notes = append(notes, fmt.Sprintf("'%s' is not the person's mailbox, which is '%s'.", name, User))
		}
	}
	return notes
}

// invalidName refuses a name. If it is written as in a chat or an e-mail, the hint says how it is written here.
func invalidName(name string) error {
	failure := ErrInvalidName.Errorf("%.80q is not a valid name", name)
	_, domain, _ := strings.Cut(name, "@")
	switch {
	case strings.HasPrefix(name, "@"):
		return failure.Hintf("leave out the @")
	case strings.HasPrefix(name, "#") && format.ValidChannel(strings.ToLower(name[1:])):
		return failure.Hintf("that is a channel; use --channel %s", name[1:])
	case strings.ContainsAny(domain, ".>"):
		return failure.Hintf("give the mailbox's name alone, not an e-mail address; 'git mail agents' lists the names")
	case strings.ContainsAny(name, "[]<>()'\"`“”‘’"):
		return failure.Hintf("leave out the brackets and quotes")
	case strings.Contains(name, ",") && strings.Trim(name, ", ") != "":
		return failure.Hintf("give one name here")
	case len(strings.Fields(name)) > 1, strings.Contains(name, ";"):
		return failure.Hintf("a name is one word, and several recipients have commas between them; " +
			"'git mail agents' lists the names")
	default:
		return failure.Hintf("use up to 64 letters, digits, '-' and '_', starting with a letter or digit, " +
			"and no Windows device name such as 'con'")
	}
}

// Stranger is a recipient that has never registered.
type Stranger struct {
	Name string
	// Nearest is a known name that is close enough to be what was meant, or "".
	Nearest string
}

func (s Stranger) refusal() error {
	failure := ErrUnregistered.Errorf("'%s' has never registered", s.Name)
	if s.Nearest != "" {
		return failure.Hintf("did you mean '%s'? Without --strict the mail is sent all the same", s.Nearest)
	}
	return failure.Hintf("'git mail agents' lists the names; without --strict the mail is sent all the same")
}

// Resolve gives the mailbox that a name or an alias stands for. The mailbox need not exist.
func (s *Store) Resolve(ctx context.Context, address string) (string, error) {
	return s.addressBook("").resolve(ctx, strings.TrimSpace(address))
}

// resolveFilter is [Store.Resolve] for a query's optional sender or recipient.
func (s *Store) resolveFilter(ctx context.Context, address string) (string, error) {
	lower := strings.ToLower(address)
	inOtherProject := isQualified(address) && format.ValidAddress(lower)
	if address == "" || inOtherProject {
		return lower, nil
	}
	name, err := s.Resolve(ctx, address)
	if fault.IsUnusableChain(err) {
		return CleanName(address)
	}
	return name, err
}
