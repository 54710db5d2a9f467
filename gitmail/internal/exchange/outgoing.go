package exchange

import (
	"context"
	"errors"
	"maps"
	"slices"

	"git-mail/gitmail/internal/chain"
	"git-mail/gitmail/internal/fault"
	"git-mail/gitmail/internal/format"
	"git-mail/gitmail/internal/inspect"
	"git-mail/gitmail/internal/redact"
	"git-mail/refs"
)

// checkOutgoing gives the pushes that other clones will take, and skips the rest. It
// holds the refs to the checks of a pull, since one that fails them is skipped by everyone.
// Known are tips of the remote, beyond which lies all that is new to it.
func (x *exchange) checkOutgoing(
	ctx context.Context, pushes []refs.Push,
) (passed []refs.Push, known []refs.ID, err error) {
	tips := map[string]refs.ID{}
	for _, push := range pushes {
		if push.New != "" {
			tips[push.Name] = push.New
		}
	}
	// The date may lie in history that the remote has already, and that the inspection trusts.
	ahead, latest, err := x.tooLateToPush(ctx, tips)
	if err != nil {
		return nil, nil, err
	}
	for ref, newest := range ahead {
		x.holdBack(ref, &inspect.FutureDate{Time: newest})
		delete(tips, ref)
	}
	fresh, known, err := x.beyond(ctx, x.repo, tips, x.theirs)
	if errors.Is(err, refs.ErrMissing) {
		fresh, err = x.skipIncomplete(ctx, tips, known)
	}
	if err != nil {
		return nil, nil, err
	}
	if err := x.inspectOutgoing(ctx, tips, fresh, latest); err != nil {
		return nil, nil, err
	}
	return slices.DeleteFunc(pushes, func(push refs.Push) bool { return x.isSkipped(push.Name) }), known, nil
}

func (x *exchange) inspectOutgoing(ctx context.Context, tips map[string]refs.ID, fresh []refs.ID, latest int64) error {
	outgoing := rules(latest)
	outgoing.Copy = func(m *format.Message) error { return redact.CheckWiped(x.redactions, m) }
	inspector, err := inspect.New(ctx, x.repo, fresh, outgoing)
	if err != nil {
		return err
	}
	for _, ref := range slices.Sorted(maps.Keys(tips)) {
		if x.skipped[ref] != nil {
			continue
		}
		_, err := inspector.Ref(ctx, ref, tips[ref])
		if damage, ok := errors.AsType[*chain.Damage](err); ok {
			x.holdBack(ref, damage)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// skipIncomplete skips the local refs that lack objects, and lists the new objects of the others.
func (x *exchange) skipIncomplete(ctx context.Context, tips map[string]refs.ID, known []refs.ID) ([]refs.ID, error) {
	var fresh []refs.ID
	for ref, tip := range tips {
		objects, err := x.repo.Reachable(ctx, []refs.ID{tip}, known)
		if errors.Is(err, refs.ErrMissing) {
			x.skipped[ref] = fault.Damaged.Errorf("skipped %s here: %w", x.repo.RefName(ref), err).
				Hintf(fault.DoctorHint)
		} else if err != nil {
			return nil, err
		}
		fresh = append(fresh, objects...)
	}
	return fresh, nil
}

// holdBack skips a local ref that other clones would refuse.
func (x *exchange) holdBack(ref string, cause error) {
	hint := "git-mail does not write that; the mail stays here, or delete the ref and the next sync brings the remote's"
	if future, ok := errors.AsType[*inspect.FutureDate](cause); ok {
		cause = future
		hint = "the mail is safe here; sync again with --fix-dates to give it today's date and send it"
		if future.Time <= x.latestToPull() {
			hint = "the mail is safe here; set this machine's clock right, then sync again with --fix-dates " +
				"(if the clock is right, upgrade git-mail)"
		}
	}
	if unwiped, ok := errors.AsType[*redact.Unwiped](cause); ok {
		cause = unwiped
		hint = unwiped.Hint()
	}
	x.skipped[ref] = fault.Damaged.
		Errorf("did not push %s, which other clones would refuse: %s", x.repo.RefName(ref), describe(cause)).
		Hintf("%s", hint)
}
