package gitmail

import (
	"context"
	"slices"
	"strings"
	"unicode/utf8"

	"git-mail/gitmail/internal/fault"
	"git-mail/gitmail/internal/format"
)

// addressBook resolves the addresses of one message. It lists the
// mailboxes only for an address that is not a registered name.
type addressBook struct {
	store  *Store
	sender string
	// suffix is "@project" if the sender is in another project than the store's.
	suffix string
	// all is nil until [addressBook.outline] has read it.
	all *outline
	// known holds each resolved name's mailbox, so that none is read twice.
	known map[string]*holder
	// typedBy has the names that were given as addresses, each with its sender, since a batch has several.
	typedBy map[string]string
	// addressed has the recipients of the message.
	addressed map[string]bool
	// notes say where an address reached more than its sender may think.
	notes []string
}

func (s *Store) addressBook(sender string) *addressBook {
	return &addressBook{store: s, sender: sender, known: map[string]*holder{}, typedBy: map[string]string{}}
}

// addressBookFromAfar is for a sender in another project, who knows this one by that name.
func (s *Store) addressBookFromAfar(project string) *addressBook {
	book := s.addressBook("")
	book.suffix = "@" + project
	return book
}

func (b *addressBook) outline(ctx context.Context) (outline, error) {
	if b.all == nil {
		all, err := b.store.outline(ctx)
		if err != nil {
			return outline{}, err
		}
		b.all = &all
	}
	return *b.all, nil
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
	b.addressed = seen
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

// resolveList resolves addresses with commas between them. An alias, a role or
// a branch may itself hold a comma.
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
	if b.isOneSelector(ctx, addresses) {
		return b.expand(ctx, strings.TrimSpace(addresses))
	}
	var names []string
	distinct := map[string]bool{}
	for address := range strings.SplitSeq(addresses, ",") {
		address = strings.TrimSpace(address)
		if address == "" {
			continue
		}
		reached, err := b.expand(ctx, address)
		if err != nil {
			return nil, err
		}
		names = append(names, reached...)
		for _, name := range reached {
			distinct[name] = true
		}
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

// mayBeOneAlias reports whether text has commas, yet is not a list of mailboxes and live agents.
func (b *addressBook) mayBeOneAlias(ctx context.Context, text string) (bool, error) {
	if !strings.Contains(text, ",") || utf8.RuneCountInString(text) > MaxAliasLength {
		return false, nil
	}
	for part := range strings.SplitSeq(text, ",") {
		if wanted, ok := parseSelector(part); ok && b.matchesAnyone(ctx, wanted) {
			continue
		}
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

// expand gives the mailboxes that one address stands for. There is at least one.
func (b *addressBook) expand(ctx context.Context, address string) ([]string, error) {
	if wanted, ok := parseSelector(address); ok {
		return b.bySelector(ctx, wanted, address)
	}
	name, err := b.byName(ctx, address)
	return []string{name}, err
}

// resolve is [addressBook.expand] for a place that takes one mailbox.
func (b *addressBook) resolve(ctx context.Context, address string) (string, error) {
	names, err := b.expand(ctx, address)
	if err != nil {
		return "", err
	}
	if len(names) > 1 {
		return "", ErrAmbiguous.Errorf("%.80q stands for %s", address, listNames(names, "and")).
			Hintf("use one of those names")
	}
	return names[0], nil
}

// byName prefers a mailbox's name, then an alias, then a name that is new, so
// that nobody can take an alias to draw off another's mail.
func (b *addressBook) byName(ctx context.Context, address string) (string, error) {
	name, invalid := CleanName(address)
	if invalid == nil {
		b.typedBy[name] = b.sender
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

// aliasOwners names the mailboxes that have an alias. It reads each, since one
// may have been damaged after the roster noted it.
func (b *addressBook) aliasOwners(ctx context.Context, alias string) ([]string, error) {
	all, err := b.outline(ctx)
	if err != nil {
		return nil, err
	}
	var owners []string
	for _, name := range all.withAlias(alias) {
		if _, err := b.holder(ctx, name); err == nil {
			owners = append(owners, name)
		} else if err := b.store.ledger.SkipChain(err); err != nil {
			return nil, err
		}
	}
	return owners, nil
}

func (b *addressBook) byAlias(ctx context.Context, alias string) (string, error) {
	owners, err := b.aliasOwners(ctx, alias)
	if err != nil {
		return "", err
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
		stranger, err := b.stranger(ctx, name)
		if err != nil {
			return err
		}
		if strict {
			return stranger.refusal()
		}
		receipt.Unregistered = append(receipt.Unregistered, stranger)
	}
	return nil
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
	case strings.Contains(name, ":"):
		return failure.Hintf("a name has no colon; a recipient may also be role:ROLE or branch:BRANCH")
	case len(strings.Fields(name)) > 1, strings.Contains(name, ";"):
		return failure.Hintf("a name is one word, and several recipients have commas between them; " +
			"'git mail agents' lists the names")
	default:
		return failure.Hintf("use up to 64 letters, digits, '-' and '_', starting with a letter or digit, " +
			"and no Windows device name such as 'con'")
	}
}

// Resolve gives the mailbox that a name or an alias stands for. The mailbox need not exist.
// For role:ROLE or branch:BRANCH it gives the one live agent that matches, or
// [ErrNoRecipients] if none does and [ErrAmbiguous] if several do.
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
