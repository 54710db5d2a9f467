package exchange

import (
	"context"
	"errors"
	"maps"
	"slices"

	"git-mail/gitmail/internal/chain"
	"git-mail/gitmail/internal/format"
	"git-mail/gitmail/internal/index"
	"git-mail/gitmail/internal/inspect"
	"git-mail/gitmail/internal/ledger"
	"git-mail/gitmail/internal/redate"
	"git-mail/refs"
)

// fixTheirDates replaces the remote's refs that are dated too far ahead by copies with the
// same mail. It goes before the local refs, so that a clone that loses a race to do this
// has changed nothing, and takes the winner's copies.
func (x *exchange) fixTheirDates(ctx context.Context) error {
	wanted, err := x.wanted(ctx, x.differing())
	if err != nil {
		return err
	}
	known, err := x.soundTips(ctx, x.ours)
	if err != nil {
		return err
	}
	if _, err := x.fetchAll(ctx, wanted); err != nil {
		return err
	}
	copier, ahead, err := x.prepareCopies(ctx, x.quarantine.Repo, x.usable(x.theirs))
	if err != nil || len(ahead) == 0 {
		return err
	}
	copies := map[string]refs.ID{}
	err = x.tryEach(ahead, func(ref string) (err error) {
		copies[ref], err = copier.Copy(ctx, ref, x.theirs[ref])
		return err
	})
	if err != nil {
		return err
	}
	if err := x.admitCopies(ctx, &copier.Made, copies, allTips(known), rules(x.latestToPull())); err != nil {
		return err
	}
	var pushes []refs.Push
	for ref, tip := range copies {
		pushes = append(pushes, refs.Push{Name: ref, New: tip, Replaces: x.theirs[ref]})
	}
	if err := x.send(ctx, pushes); err != nil {
		return err
	}
	maps.Copy(x.theirs, copies)
	x.noteCopies(copier)
	return nil
}

// admitCopies brings the copies into the repository, if they pass as anything else from the remote must.
func (x *exchange) admitCopies(
	ctx context.Context, made *chain.Made, copies map[string]refs.ID, known []refs.ID, rules inspect.Rules,
) error {
	if err := made.Store(ctx, x.quarantine); err != nil {
		return err
	}
	fresh, err := x.quarantine.Reachable(ctx, allTips(copies), known)
	if err != nil {
		return err
	}
	inspector, err := inspect.New(ctx, x.quarantine, fresh, rules)
	if err != nil {
		return err
	}
	passed := newArrivals()
	err = x.tryEach(slices.Sorted(maps.Keys(copies)), func(ref string) error {
		findings, err := inspector.Ref(ctx, ref, copies[ref])
		passed.add(ref, copies[ref], findings)
		return err
	})
	if err != nil {
		return err
	}
	return x.quarantine.Admit(ctx, slices.Collect(maps.Values(passed.objects)))
}

// tryEach runs try on some of the remote's refs. If any proves to be
// damaged, the round starts over without those.
func (x *exchange) tryEach(names []string, try func(ref string) error) error {
	var outcome error
	for _, ref := range names {
		err := try(ref)
		if _, ok := errors.AsType[*chain.Damage](err); ok {
			x.refused[remoteRef{ref, x.theirs[ref]}] = err
			outcome = errOutdated
		} else if err != nil {
			return err
		}
	}
	return outcome
}

// fixOurDates replaces the local refs that are dated too far ahead, in one write.
func (x *exchange) fixOurDates(ctx context.Context, pulled *arrivals) error {
	copier, ahead, err := x.prepareCopies(ctx, x.repo, x.ours)
	if err != nil || len(ahead) == 0 {
		return err
	}
	// The copier remembers its work, so under the lock it copies only what is written meanwhile.
	if _, err := x.copyOurs(ctx, copier); err != nil {
		return err
	}
	var copies map[string]refs.ID
	err = x.ledger.Update(ctx, func(c *ledger.Change) error {
		if err := x.listOurs(ctx); err != nil {
			return err
		}
		if err := x.checkStillThere(ctx, pulled); err != nil {
			return err
		}
		copies, err = x.copyOurs(ctx, copier)
		copier.Put(c.Tx)
		for ref, tip := range copies {
			c.Move(ref, tip)
		}
		return err
	})
	if err != nil {
		return err
	}
	maps.Copy(x.ours, copies)
	x.result.PulledRefs = slices.AppendSeq(x.result.PulledRefs, maps.Keys(copies))
	x.noteCopies(copier)
	return nil
}

// copyOurs gives the new tips of the local refs that need one, and skips those that are damaged.
func (x *exchange) copyOurs(ctx context.Context, copier *redate.Copier) (map[string]refs.ID, error) {
	ahead, err := datedAfter(ctx, x.repo, x.ours, copier.Latest)
	if err != nil {
		return nil, err
	}
	copies := map[string]refs.ID{}
	for ref := range ahead {
		tip, err := copier.Copy(ctx, ref, x.ours[ref])
		if err == nil {
			copies[ref] = tip
		} else if err := x.skipOurs(ref, err); err != nil {
			return nil, err
		}
	}
	return copies, nil
}

// prepareCopies names those of one side's refs that are dated too far ahead. The
// copier knows of the copies that those chains already hold, on either side.
func (x *exchange) prepareCopies(
	ctx context.Context, objects *refs.Repo, side map[string]refs.ID,
) (*redate.Copier, []string, error) {
	latest, err := x.latestToPush(ctx, objects)
	if err != nil {
		return nil, nil, err
	}
	ahead, err := datedAfter(ctx, objects, side, latest)
	if err != nil {
		return nil, nil, err
	}
	now := x.now()
	if now > latest {
		now = latest - maxClockLead
	}
	// A clone without a key has sealed nothing.
	key, _ := x.ledger.SealKey()
	// Two clones that do this on the same day make the same commits.
	copier := redate.New(objects, redate.Options{Latest: latest, Today: now - now%day, SealKey: key, Home: x.repo})
	names := slices.Sorted(maps.Keys(ahead))
	for _, tip := range slices.Concat(tipsOf(x.ours, names), tipsOf(x.usable(x.theirs), names)) {
		// A history that lacks objects is named when it is copied or pushed.
		if err := copier.Learn(ctx, tip); err != nil && !errors.Is(err, refs.ErrMissing) {
			return nil, nil, err
		}
	}
	return copier, names, nil
}

func (x *exchange) noteCopies(copier *redate.Copier) {
	maps.Copy(x.redated, copier.Copies())
	for old, now := range copier.Mail() {
		if x.result.Redated == nil {
			x.result.Redated = map[string]string{}
		}
		x.result.Redated[format.ShortID(old)] = format.ShortID(now)
	}
}

// movePositions moves each member's position in a channel from an entry that was
// replaced to its copy. If there was one, it starts another round to push that.
func (x *exchange) movePositions(ctx context.Context) error {
	if len(x.redated) == 0 {
		return nil
	}
	marks, err := x.movedPositions(ctx)
	if err != nil || len(marks) == 0 {
		return err
	}
	err = x.ledger.Update(ctx, func(c *ledger.Change) error {
		for name, lines := range marks {
			writer, err := c.Chain(ctx, name)
			if err == nil && writer.Exists() {
				err = writer.Mark(lines)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return errOutdated
}

// movedPositions gives, by mailbox, the marks that movePositions is to write.
func (x *exchange) movedPositions(ctx context.Context) (map[string][]format.MarkLine, error) {
	names, err := x.ledger.ChainNames(ctx)
	if err != nil {
		return nil, err
	}
	marks := map[string][]format.MarkLine{}
	for _, name := range names {
		var positions map[string]index.Position
		err := x.ledger.View(ctx, name, func(v *index.View) error {
			positions = maps.Clone(v.Positions)
			return nil
		})
		if err := x.ledger.SkipChain(err); err != nil {
			return nil, err
		}
		for _, path := range slices.Sorted(maps.Keys(positions)) {
			if entry, ok := x.redated[positions[path].Entry]; ok {
				mark := format.MarkLine{Verb: format.VerbPosition, Argument: path + " " + string(entry)}
				marks[name] = append(marks[name], mark)
			}
		}
	}
	return marks, nil
}
