// Package roster says how every mailbox can be addressed, without reading every mailbox.
//
// Its file is a cache. Each line holds only under the tip that it names, so a reader
// lists the refs, and reads the mailboxes that have moved since.
package roster

import (
	"context"
	"maps"
	"slices"

	"git-mail/gitmail/internal/chain"
	"git-mail/gitmail/internal/format"
	"git-mail/gitmail/internal/ledger"
	"git-mail/refs"
)

// saveAfter is how many mailboxes the file must lack, or have wrong, before a reader saves it.
const saveAfter = 16

// Entry is the part of a mailbox's profile by which it is found or suggested.
type Entry struct {
	Name, Alias, Role  string
	Registered, Hidden bool
	tip                refs.ID
}

func entryOf(tip *chain.Tip) Entry {
	return Entry{
		Name:       tip.Name,
		Alias:      tip.Profile.String(format.FieldAlias),
		Role:       tip.Profile.String(format.FieldRole),
		Registered: tip.Profile.Bool(format.FieldRegistered),
		Hidden:     tip.Profile.Bool(format.FieldHidden),
		tip:        tip.ID(),
	}
}

// Read gives, in no order, the mailboxes that have a ref, and those whose tips the caller has read.
// It reports and skips a mailbox that it cannot read.
func Read(ctx context.Context, l *ledger.Ledger, known []*chain.Tip) ([]Entry, error) {
	unread, err := l.Repo.List(ctx)
	if err != nil {
		return nil, l.Explain(err)
	}
	for _, tip := range known {
		delete(unread, tip.Name)
	}
	entries := make([]Entry, 0, len(unread)+len(known))
	dropped := 0
	for entry := range load(l) {
		if unread[entry.Name] != entry.tip {
			dropped++
			continue
		}
		entries = append(entries, entry)
		delete(unread, entry.Name)
	}
	moved, err := readEntries(ctx, l, unread)
	if err != nil {
		return nil, err
	}
	entries = append(entries, moved...)
	if max(len(moved), dropped) >= saveAfter {
		save(l, entries)
	}
	for _, tip := range known {
		entries = append(entries, entryOf(tip))
	}
	return entries, nil
}

// readEntries goes by name, so that its reports come in the same order each time.
func readEntries(ctx context.Context, l *ledger.Ledger, tips map[string]refs.ID) ([]Entry, error) {
	var entries []Entry
	for _, name := range slices.Sorted(maps.Keys(tips)) {
		if !format.ValidName(name) {
			continue
		}
		tip, err := chain.ReadTip(ctx, l.Repo, name, tips[name])
		if err == nil {
			entries = append(entries, entryOf(tip))
		} else if err := l.SkipChain(err); err != nil {
			return nil, err
		}
	}
	return entries, nil
}
