package exchange

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"git-mail/gitmail/internal/chain"
	"git-mail/gitmail/internal/format"
	"git-mail/gitmail/internal/inspect"
	"git-mail/gitmail/internal/ledger"
	"git-mail/refs"
)

// maxSecondLooks bounds the waits for a push that was caught half done.
const maxSecondLooks = 3

// arrivals is what a pull brought into the repository.
type arrivals struct {
	// tips are the remote's refs that passed inspection, by name.
	tips map[string]refs.ID
	// bases names the local refs whose objects the new history may need.
	bases   []string
	objects map[refs.ID]refs.Object
	// holders lists, for each new message, the chains that deliver it.
	holders  map[refs.ID][]string
	messages map[refs.ID]*format.Message
}

func newArrivals() *arrivals {
	return &arrivals{
		tips:     map[string]refs.ID{},
		objects:  map[refs.ID]refs.Object{},
		holders:  map[refs.ID][]string{},
		messages: map[refs.ID]*format.Message{},
	}
}

func (a *arrivals) add(ref string, tip refs.ID, findings inspect.Findings) {
	a.tips[ref] = tip
	for _, object := range findings.Objects {
		a.objects[object.ID] = object
	}
	for _, message := range findings.Delivered {
		a.messages[message.ID] = message
		a.holders[message.ID] = append(a.holders[message.ID], ref)
	}
}

// pull brings in the objects of the remote's refs that pass inspection, and
// skips the other refs. It moves none.
func (x *exchange) pull(ctx context.Context, differing []string) (*arrivals, error) {
	pulled := newArrivals()
	wanted, err := x.wanted(ctx, differing)
	if err != nil || len(wanted) == 0 {
		return pulled, err
	}
	fresh, err := x.fetchAll(ctx, wanted)
	if err != nil {
		return nil, err
	}
	if err := x.redactTheirs(ctx, wanted); err != nil {
		return nil, err
	}
	pulled.bases = slices.Collect(maps.Keys(x.ours))
	if err := x.inspect(ctx, wanted, fresh, pulled); err != nil {
		return nil, err
	}
	if err := x.checkWhole(ctx, pulled); err != nil {
		return nil, err
	}
	return pulled, x.quarantine.Admit(ctx, slices.Collect(maps.Values(pulled.objects)))
}

// wanted names those of the remote's refs for the named chains that may hold something that this clone lacks.
func (x *exchange) wanted(ctx context.Context, names []string) ([]string, error) {
	// To miss objects one by one is slow, since each is then sought in the journal.
	lacking, err := x.unreadable(ctx, tipsOf(x.theirs, names))
	if err != nil {
		return nil, err
	}
	var wanted []string
	for _, name := range names {
		at := x.sidesOf(name)
		held := at.theirs
		if lacking[at.theirs] {
			held = ""
		}
		haveAll, err := x.descends(ctx, name, at.ours, held)
		if err != nil {
			if err := x.skipOurs(name, err); err != nil {
				return nil, err
			}
			continue
		}
		if !haveAll || lacking[at.theirs] {
			wanted = append(wanted, name)
		}
		if at.theirTombstone != "" && at.theirTombstone != at.ourTombstone {
			wanted = append(wanted, tombstoneRef(name))
		}
	}
	return wanted, nil
}

// fetchAll is like fetch, but first makes the quarantine if there is none.
func (x *exchange) fetchAll(ctx context.Context, wanted []string) ([]refs.ID, error) {
	if err := x.openQuarantine(); err != nil {
		return nil, err
	}
	if len(wanted) == 0 {
		return nil, nil
	}
	return x.fetch(ctx, wanted)
}

// fetch brings refs into the quarantine and lists their new objects. It goes by
// what arrived and not by git's exit code, which a damaged ref in this clone spoils.
// One broken ref fails git's whole fetch, so it then tries each half.
func (x *exchange) fetch(ctx context.Context, wanted []string) ([]refs.ID, error) {
	refusal := x.fetchTips(ctx, wanted)
	fresh, _, lack := x.beyond(ctx, x.quarantine.Repo, named(x.theirs, wanted), x.ours)
	if !errors.Is(lack, refs.ErrMissing) {
		return fresh, lack
	}
	// A remote that has moved on, or a transfer that failed, is no reason to skip a ref.
	now, err := x.list(ctx)
	switch {
	case err != nil:
		return nil, err
	case !slices.Equal(tipsOf(now, wanted), tipsOf(x.retired.listed, wanted)):
		return nil, errOutdated
	case refusal != nil && !errors.Is(refusal, refs.ErrMissing):
		return nil, x.unreachable(refusal)
	case len(wanted) == 1:
		x.skipTheirs(wanted[0], cmp.Or(refusal, lack))
		return nil, nil
	}
	first, err := x.fetch(ctx, wanted[:len(wanted)/2])
	if err != nil {
		return nil, err
	}
	second, err := x.fetch(ctx, wanted[len(wanted)/2:])
	return append(first, second...), err
}

// inspect adds to pulled the wanted refs that keep the rules, and skips the others.
func (x *exchange) inspect(ctx context.Context, wanted []string, fresh []refs.ID, pulled *arrivals) error {
	inspector, err := inspect.New(ctx, x.quarantine, fresh, x.rulesForArrivals(ctx, x.redactions))
	if err != nil {
		return err
	}
	passed := map[string]inspect.Findings{}
	for _, ref := range wanted {
		if x.skipped[ref] != nil {
			continue
		}
		var damage *chain.Damage
		findings, err := inspector.Ref(ctx, ref, x.theirs[ref])
		switch {
		case errors.As(err, &damage):
			x.refused[remoteRef{ref, x.theirs[ref]}] = err
			x.skipTheirs(ref, err)
		case err != nil:
			return err
		default:
			passed[ref] = findings
		}
	}
	for _, ref := range wanted {
		if findings, ok := passed[ref]; ok && !x.isSkipped(ref) {
			pulled.add(ref, x.theirs[ref], findings)
		}
	}
	return nil
}

// checkWhole guards against a listing that was made while another clone's push
// was moving its refs one by one. If a new message lacks one of its owners, and
// that ref has moved since, the round starts over.
func (x *exchange) checkWhole(ctx context.Context, pulled *arrivals) error {
	lacking := map[string]bool{}
	for id, message := range pulled.messages {
		for _, owner := range ledger.Owners(message) {
			if x.skipped[owner] == nil && !slices.Contains(pulled.holders[id], owner) {
				lacking[owner] = true
			}
		}
	}
	if len(lacking) == 0 || x.secondLooks == maxSecondLooks {
		return nil
	}
	now, err := x.list(ctx)
	if err != nil {
		return err
	}
	for owner := range lacking {
		if now[owner] != x.retired.listed[owner] {
			x.secondLooks++
			return errOutdated
		}
	}
	return nil
}
