package exchange

import (
	"context"

	"git-mail/gitmail/internal/fault"
	"git-mail/refs"
)

// pushes gives the changes that bring the remote level with after. They replace or
// remove only a tombstone, a chain that holds something deleted, or merges that add nothing.
func (p *plan) pushes(at sides, after map[string]refs.ID) []refs.Push {
	var pushes []refs.Push
	if after[at.name] != at.theirs {
		push := refs.Push{Name: at.name, New: after[at.name]}
		holdsDeleted := p.deletions != nil && p.deletions.theirs == ""
		if holdsDeleted || p.superseded == at.theirs {
			push.Replaces = at.theirs
		}
		pushes = append(pushes, push)
	}
	tombstone := tombstoneRef(at.name)
	if after[tombstone] != at.theirTombstone {
		pushes = append(pushes, refs.Push{Name: tombstone, New: after[tombstone], Replaces: at.theirTombstone})
	}
	return pushes
}

func (x *exchange) push(ctx context.Context, pushes []refs.Push) error {
	if len(pushes) == 0 {
		return nil
	}
	pushes, known, err := x.checkOutgoing(ctx, pushes)
	if err != nil || len(pushes) == 0 {
		return err
	}
	if !x.beginPush() {
		return nil
	}
	x.isPushingMail = true
	pushes, err = x.sendAll(ctx, pushes, known)
	x.isPushingMail = false
	if err != nil {
		return x.explainRefusal(err)
	}
	x.countPushed(ctx, pushes, known)
	return nil
}

// countPushed counts the messages that the pushes have brought the remote.
func (x *exchange) countPushed(ctx context.Context, pushes []refs.Push, known []refs.ID) {
	var tips []refs.ID
	for _, push := range pushes {
		if push.New != "" {
			tips = append(tips, push.New)
		}
	}
	count, err := x.ledger.CountBeyond(ctx, tips, known)
	x.result.Pushed += count
	if err != nil {
		// The mail has left, so damage that only spoils the count is not a failure.
		x.ledger.Skip(fault.Damaged.Errorf("cannot count the messages pushed: %w", err).Hintf(fault.DoctorHint))
	}
}
