package exchange

import (
	"cmp"
	"context"
	"errors"
	"maps"

	"git-mail/gitmail/internal/fault"
	"git-mail/gitmail/internal/format"
	"git-mail/gitmail/internal/ledger"
	"git-mail/gitmail/internal/retired"
	"git-mail/refs"
)

// A round works as if no mailbox were retired: it begins by unfolding the ref of the retired ones
// on both sides, and ends by folding it again. Package ledger keeps each local chain where it
// belongs, and retiredpush.go does so on the remote.

// unfolding is what a round knows of the retired mailboxes.
type unfolding struct {
	ours ledger.Listing
	// listed are the remote's refs as the round found them.
	listed map[string]refs.ID
	// id is the commit that now lists the remote's retired mailboxes, and tips is what it listed at first.
	id   refs.ID
	tips map[string]refs.ID
	// standIns are the values in theirs that are no refs of the remote.
	standIns map[string]refs.ID
	// hidden names the mailboxes for which a retired tip stands in theirs, though the remote has a ref too.
	hidden []string
}

// listOurs reads the local refs, as they would be if no mailbox were retired.
func (x *exchange) listOurs(ctx context.Context) error {
	listing, err := x.ledger.List(ctx)
	x.ours = listing.Tips()
	return err
}

// unfold begins a round. It reads the local refs, and adds the retired mailboxes to both sides.
func (x *exchange) unfold(ctx context.Context) error {
	ours, err := x.ledger.ListWhole(ctx)
	if err != nil {
		return err
	}
	x.ours = ours.Tips()
	u := &unfolding{
		ours: ours, listed: maps.Clone(x.theirs), id: x.theirs[format.RetiredRef], standIns: map[string]refs.ID{},
	}
	x.retired = u
	delete(x.theirs, format.RetiredRef)
	u.tips, err = x.theirRetired(ctx)
	for name, tip := range u.tips {
		if x.theirs[name] != "" {
			if x.hasTakenIn(ctx, name, tip) {
				continue
			}
			u.hidden = append(u.hidden, name)
		}
		x.standIn(name, tip)
	}
	return err
}

func (x *exchange) standIn(name string, tip refs.ID) {
	x.theirs[name] = tip
	x.retired.standIns[name] = tip
}

// hasTakenIn reports whether this clone has all that it is to have of one of the remote's retired tips.
func (x *exchange) hasTakenIn(ctx context.Context, name string, tip refs.ID) bool {
	holds, _ := x.descends(ctx, name, x.ours[name], tip)
	return holds || x.takenIn[tip]
}

// takeInHidden reports whether the round has pulled a retired tip of a mailbox that also has a ref on the
// remote, as when a push was cut short or crossed another. The next round must pull that ref before any push.
func (x *exchange) takeInHidden() bool {
	found := false
	for _, name := range x.retired.hidden {
		if !x.isSkipped(name) {
			x.takenIn[x.retired.tips[name]] = true
			found = true
		}
	}
	return found
}

// theirRetired gives the tips of the remote's retired mailboxes, with their objects in the
// repository or the quarantine. If the list on either side cannot be used, it skips that ref.
func (x *exchange) theirRetired(ctx context.Context) (map[string]refs.ID, error) {
	u := x.retired
	ourID := u.ours.Refs[format.RetiredRef]
	switch {
	case ourID != "" && u.ours.Retired == nil:
		x.skipped[format.RetiredRef] = fault.Damaged.
			Errorf("skipped %s here: it cannot be read", x.repo.RefName(format.RetiredRef)).Hintf(fault.DoctorHint)
		return nil, nil
	case u.id == "":
		return nil, nil
	case u.id == ourID:
		return u.ours.Retired, nil
	}
	err := x.refused[remoteRef{format.RetiredRef, u.id}]
	if err == nil {
		err = x.fetchRetired(ctx)
	}
	var tips map[string]refs.ID
	if err == nil {
		tips, err = retired.ReadAll(ctx, x.quarantine.Repo, u.id)
	}
	if retired.IsDamage(err) || errors.Is(err, refs.ErrMissing) {
		x.refused[remoteRef{format.RetiredRef, u.id}] = err
		x.skipTheirs(format.RetiredRef, err)
		return nil, nil
	}
	return tips, err
}

// fetchRetired brings all that the remote's list reaches into the quarantine. A remote
// need not give out a tip that has no ref, so they cannot be fetched one by one.
func (x *exchange) fetchRetired(ctx context.Context) error {
	u := x.retired
	known, err := x.soundTips(ctx, x.ours)
	if err != nil {
		return err
	}
	if err := x.openQuarantine(); err != nil {
		return err
	}
	lack := func() error {
		_, err := x.quarantine.Reachable(ctx, []refs.ID{u.id}, allTips(known))
		return err
	}
	if !errors.Is(lack(), refs.ErrMissing) {
		return nil
	}
	offered := tipsOf(u.ours.Refs, []string{format.RetiredRef})
	for name, tip := range known {
		if !u.ours.IsRetired(name) {
			offered = append(offered, tip)
		}
	}
	refusal := x.remote.Fetch(ctx, x.quarantine, []refs.ID{u.id}, offered)
	missing := lack()
	if !errors.Is(missing, refs.ErrMissing) {
		return missing
	}
	now, err := x.list(ctx)
	switch {
	case err != nil:
		return err
	case now[format.RetiredRef] != u.id:
		return errOutdated
	case refusal != nil && !errors.Is(refusal, refs.ErrMissing):
		return x.unreachable(refusal)
	default:
		return cmp.Or(refusal, missing)
	}
}

// fetchTips brings those of the wanted refs into the quarantine that did not come with the retired ones.
func (x *exchange) fetchTips(ctx context.Context, wanted []string) error {
	var names []string
	for _, name := range wanted {
		if x.retired.standIns[name] == "" {
			names = append(names, name)
		}
	}
	if len(names) == 0 {
		return nil
	}
	offered, err := x.soundTips(ctx, named(x.ours, names))
	if err != nil {
		return err
	}
	return x.remote.Fetch(ctx, x.quarantine, tipsOf(x.theirs, names), allTips(offered))
}

// fold ends a round. It leaves ours and theirs as git has the refs.
func (x *exchange) fold(ctx context.Context) {
	u := x.retired
	if u == nil {
		return
	}
	x.retired = nil
	for name, tip := range u.standIns {
		if x.theirs[name] == tip {
			setRef(x.theirs, name, u.listed[name])
		}
	}
	setRef(x.theirs, format.RetiredRef, u.id)
	ours := u.ours
	if len(x.result.PulledRefs) > 0 && len(ours.Retired)+len(u.tips) > 0 {
		// Without this listing, a follower only syncs once more than it need.
		ours, _ = x.ledger.List(ctx)
	}
	maps.DeleteFunc(x.ours, func(name string, tip refs.ID) bool {
		return ours.IsRetired(name) && ours.Retired[name] == tip
	})
	setRef(x.ours, format.RetiredRef, ours.Refs[format.RetiredRef])
}

func setRef(side map[string]refs.ID, name string, id refs.ID) {
	if id == "" {
		delete(side, name)
		return
	}
	side[name] = id
}
