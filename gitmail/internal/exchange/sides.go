package exchange

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"git-mail/gitmail/internal/authority"
	"git-mail/gitmail/internal/chain"
	"git-mail/gitmail/internal/fault"
	"git-mail/gitmail/internal/format"
	"git-mail/gitmail/internal/inspect"
	"git-mail/refs"
)

// sides is where one chain and its tombstone stand here and on the remote.
type sides struct {
	name                         string
	ours, theirs                 refs.ID
	ourTombstone, theirTombstone refs.ID
}

func (x *exchange) sidesOf(name string) sides {
	return sides{
		name:           name,
		ours:           x.ours[name],
		theirs:         x.theirs[name],
		ourTombstone:   x.ours[tombstoneRef(name)],
		theirTombstone: x.theirs[tombstoneRef(name)],
	}
}

// tombstoneRef names a chain's tombstone. It gives "" for a chain that cannot be deleted.
func tombstoneRef(name string) string {
	if !format.ValidName(name) || authority.Reserved(name) {
		return ""
	}
	return format.TombstonePrefix + name
}

// chainOf names the chain that a ref is, or is the tombstone of. It reports
// whether git-mail could have made a ref of that name.
func chainOf(ref string) (string, bool) {
	if name, ok := strings.CutPrefix(ref, format.TombstonePrefix); ok {
		return name, tombstoneRef(name) != ""
	}
	return ref, format.IsChain(ref)
}

// differing names, sorted, the chains for which the two sides differ. It leaves out those that are skipped.
func (x *exchange) differing() []string {
	var differ []string
	inBoth := 0
	for ref, ours := range x.ours {
		theirs, isThere := x.theirs[ref]
		if isThere {
			inBoth++
		}
		if ours != theirs {
			differ = append(differ, ref)
		}
	}
	if inBoth < len(x.theirs) {
		for ref, theirs := range x.theirs {
			if theirs != "" && x.ours[ref] == "" {
				differ = append(differ, ref)
			}
		}
	}
	var names []string
	for _, ref := range differ {
		if name, ok := chainOf(ref); ok && !x.isSkipped(name) {
			names = append(names, name)
		}
	}
	return sortedSet(names)
}

// isSkipped reports whether this round leaves a ref alone. A chain and its
// tombstone move together, so to skip either is to skip both.
func (x *exchange) isSkipped(ref string) bool {
	name, _ := chainOf(ref)
	return x.skipped[name] != nil || x.skipped[tombstoneRef(name)] != nil
}

// usable gives those of one side's refs that are not skipped.
func (x *exchange) usable(side map[string]refs.ID) map[string]refs.ID {
	usable := maps.Clone(side)
	maps.DeleteFunc(usable, func(ref string, _ refs.ID) bool { return x.isSkipped(ref) })
	return usable
}

// skipRefused skips the remote's refs that have failed the checks, and have not moved since.
func (x *exchange) skipRefused() {
	for bad, cause := range x.refused {
		if x.theirs[bad.name] == bad.tip {
			x.skipTheirs(bad.name, cause)
		}
	}
}

// skipForeignNames skips the remote's refs that cannot be ours by their names,
// and any of ours that git could not create beside them.
func (x *exchange) skipForeignNames() {
	for ref := range x.theirs {
		if _, ok := chainOf(ref); ok || ref == format.RedactionsRef {
			continue
		}
		x.skipTheirs(ref, fmt.Errorf("the name was %w", format.ErrForeign))
		folder, _, nested := strings.Cut(ref, "/")
		if nested && x.ours[folder] != "" {
			x.skipTheirs(folder, fmt.Errorf("%.300q is in its way", x.repo.RefName(ref)))
		}
	}
}

// skipTheirs skips one of the remote's refs for this round.
func (x *exchange) skipTheirs(ref string, cause error) {
	code := fault.Damaged
	hint := "nothing moves for it until it is deleted there; the next sync then sends this clone's"
	future, isAhead := errors.AsType[*inspect.FutureDate](cause)
	switch {
	case isAhead && !x.fixDates:
		cause = future
		hint = "if this machine's clock is right, sync again with --fix-dates: " +
			"that gives the mail today's date for every clone, and loses none"
	case errors.Is(cause, format.ErrNewer):
		code = fault.NewerFormat
		hint = "upgrade git-mail"
	case errors.Is(cause, format.ErrForeign):
		code = fault.ForeignRef
	}
	x.skipped[ref] = code.Errorf("skipped %.300q on %s: %s", x.repo.RefName(ref), x.remote, describe(cause)).
		Hintf("%s", hint)
}

// describe says, at a bounded length, why a ref that is named elsewhere failed the checks.
func describe(cause error) string {
	if damage, ok := errors.AsType[*chain.Damage](cause); ok {
		cause = fmt.Errorf("object %s: %w", damage.ID, damage.Err)
	}
	return fmt.Sprintf("%.500s", cause.Error())
}

// skipOurs skips a local ref if err is about it alone, and gives err otherwise.
func (x *exchange) skipOurs(ref string, err error) error {
	err = x.ledger.Explain(err)
	var failure *fault.Error
	if !fault.IsUnusableChain(err) || !errors.As(err, &failure) {
		return err
	}
	x.skipped[ref] = failure.Code.Errorf("skipped %s here: %w", x.repo.RefName(ref), err).Hintf("%s", failure.Hint)
	return nil
}

// soundTips gives those of the refs that are chains with a readable tip.
func (p *peer) soundTips(ctx context.Context, tips map[string]refs.ID) (map[string]refs.ID, error) {
	var names []string
	for name := range tips {
		if format.IsChain(name) {
			names = append(names, name)
		}
	}
	objects, err := p.repo.ReadAll(ctx, tipsOf(tips, names))
	sound := map[string]refs.ID{}
	for i, object := range objects {
		if _, err := format.ParseEntry(object); err == nil {
			sound[names[i]] = object.ID
		}
	}
	return sound, err
}

// tipsOf gives the values of those of the named refs that exist.
func tipsOf(tips map[string]refs.ID, names []string) []refs.ID {
	var ids []refs.ID
	for _, name := range names {
		if tips[name] != "" {
			ids = append(ids, tips[name])
		}
	}
	return ids
}

func allTips(tips map[string]refs.ID) []refs.ID { return slices.Collect(maps.Values(tips)) }

// named gives those of the named refs that exist.
func named(tips map[string]refs.ID, names []string) map[string]refs.ID {
	found := map[string]refs.ID{}
	for _, name := range names {
		if tips[name] != "" {
			found[name] = tips[name]
		}
	}
	return found
}
