package exchange

import (
	"context"
	"errors"
	"slices"

	"git-mail/gitmail/internal/chain"
	"git-mail/gitmail/internal/format"
	"git-mail/gitmail/internal/retired"
	"git-mail/refs"
)

// pushFolded makes a round's pushes, which take each chain for a ref. It has three steps, each begun only
// when the one before has arrived, so that at every instant the remote holds each mailbox in one place or both.
//
//  1. The remote's list takes the tips that are retired.
//  2. Its refs move, and those of the retired mailboxes go.
//  3. Its list gives up the mailboxes that have come back or were deleted.
func (x *exchange) pushFolded(ctx context.Context, pushes []refs.Push) error {
	toList, toRefs, err := x.sortPushes(ctx, slices.Concat(pushes, x.doubledOnRemote(pushes)))
	if err != nil {
		return err
	}
	listed, err := x.pushToList(ctx, toList)
	if err != nil {
		return err
	}
	var leaving, moves []refs.Push
	for _, push := range listed {
		if ref := x.retired.listed[push.Name]; ref != "" {
			moves = append(moves, refs.Push{Name: push.Name, Replaces: ref})
		}
	}
	for _, push := range toRefs {
		if x.retired.tips[push.Name] != "" {
			leaving = append(leaving, push)
		}
		if x.retired.listed[push.Name] == "" {
			push.Replaces = ""
		}
		if push.New != x.retired.listed[push.Name] {
			moves = append(moves, push)
		}
	}
	if err := x.push(ctx, moves); err != nil {
		return err
	}
	return x.takeOffList(ctx, leaving)
}

// doubledOnRemote gives a push that changes nothing for each mailbox that has none, though the
// remote both lists it and has a ref for it. One of the two is then removed like any other.
func (x *exchange) doubledOnRemote(pushes []refs.Push) []refs.Push {
	pushed := map[string]bool{}
	for _, push := range pushes {
		pushed[push.Name] = true
	}
	var doubled []refs.Push
	for name, ref := range x.retired.listed {
		if x.retired.tips[name] != "" && !pushed[name] && !x.isSkipped(name) && x.ours[name] == ref {
			doubled = append(doubled, refs.Push{Name: name, New: ref})
		}
	}
	return doubled
}

// sortPushes parts the pushes of retired tips from the others.
func (x *exchange) sortPushes(ctx context.Context, pushes []refs.Push) (toList, toRefs []refs.Push, err error) {
	for _, push := range pushes {
		isRetired, err := chain.IsRetired(ctx, x.repo, push.Name, push.New)
		switch {
		case err != nil && !retired.IsDamage(err):
			return nil, nil, err
		case isRetired:
			toList = append(toList, push)
		default:
			toRefs = append(toRefs, push)
		}
	}
	return toList, toRefs, nil
}

// pushToList is step 1. It gives the pushes whose tips the remote now lists.
func (x *exchange) pushToList(ctx context.Context, pushes []refs.Push) ([]refs.Push, error) {
	if len(pushes) == 0 || x.skipped[format.RetiredRef] != nil {
		return nil, nil
	}
	pushes, known, err := x.checkOutgoing(ctx, pushes)
	if err != nil {
		return nil, err
	}
	arrived, err := x.changeList(ctx, pushes, known)
	if !arrived {
		return nil, err
	}
	for _, push := range pushes {
		x.standIn(push.Name, push.New)
		x.result.PushedRefs = append(x.result.PushedRefs, push.Name)
	}
	x.countPushed(ctx, pushes, known)
	return pushes, nil
}

// takeOffList is step 3, for those of the pushes that step 2 has carried out.
func (x *exchange) takeOffList(ctx context.Context, pushes []refs.Push) error {
	var removals []refs.Push
	for _, push := range pushes {
		at := x.sidesOf(push.Name)
		hasNoRef := at.theirs == "" || x.retired.listed[at.name] == ""
		arrived := at.theirs == push.New || push.New == "" && hasNoRef
		if arrived && at.ourTombstone == at.theirTombstone && !x.isSkipped(at.name) {
			removals = append(removals, refs.Push{Name: at.name})
		}
	}
	_, err := x.changeList(ctx, removals, nil)
	return err
}

// changeList gives mailboxes new tips in the remote's list, or takes out those without one.
// It reports whether the remote's list is then so.
func (x *exchange) changeList(ctx context.Context, changes []refs.Push, known []refs.ID) (bool, error) {
	if len(changes) == 0 {
		return false, nil
	}
	u := x.retired
	id, err := x.changedList(ctx, changes)
	if err != nil || id == u.id {
		return err == nil, err
	}
	if !x.beginPush() {
		return false, nil
	}
	if u.id != "" {
		known = append(slices.Clip(known), u.id)
	}
	sent, err := x.sendAll(ctx, []refs.Push{{Name: format.RetiredRef, New: id, Replaces: u.id}}, known)
	if err != nil || len(sent) == 0 {
		return false, x.explainRefusal(err)
	}
	u.id = id
	delete(x.theirs, format.RetiredRef)
	return true, nil
}

// changedList stores the remote's list, with the changes made, in the quarantine. There it
// can go on naming a tip that failed the checks, and whose objects the repository was not given.
func (x *exchange) changedList(ctx context.Context, changes []refs.Push) (refs.ID, error) {
	if err := x.openQuarantine(); err != nil {
		return "", err
	}
	set, err := retired.Open(ctx, x.quarantine.Repo, x.retired.id)
	if err != nil {
		return "", err
	}
	for _, change := range changes {
		var tip *format.Entry
		if change.New != "" {
			tip, err = chain.ReadEntry(ctx, x.repo, change.Name, change.New)
			if err != nil {
				return "", err
			}
		}
		if err := set.Put(ctx, change.Name, tip); err != nil {
			return "", err
		}
	}
	var failures []error
	id := set.Save(func(kind refs.Kind, data []byte) refs.ID {
		id, err := x.quarantine.Put(kind, data)
		failures = append(failures, err)
		return id
	})
	return id, errors.Join(failures...)
}
