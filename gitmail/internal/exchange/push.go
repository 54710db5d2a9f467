package exchange

import (
	"context"
	"errors"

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
	var names []string
	for _, push := range pushes {
		names = append(names, push.Name)
	}
	shared, err := x.soundTips(ctx, x.theirs)
	if err != nil {
		return err
	}
	known := allTips(shared)
	var refusal *refs.GitError
	err = x.remote.Push(ctx, pushes)
	if errors.As(err, &refusal) {
		return x.explainRefusal(ctx, err, names, known)
	}
	if err != nil {
		return err
	}
	x.result.PushedRefs = append(x.result.PushedRefs, names...)
	x.result.Pushed, err = x.ledger.CountBeyond(ctx, tipsOf(x.ours, names), known)
	if err != nil {
		// The mail has left, so damage that only spoils the count is not a failure.
		x.ledger.Skip(fault.Damaged.Errorf("cannot count the messages pushed: %w", err).Hintf(fault.DoctorHint))
	}
	return nil
}

// explainRefusal first looks for local refs that lack objects. One of them
// fails every push, so the next round goes without them.
func (x *exchange) explainRefusal(ctx context.Context, refusal error, names []string, known []refs.ID) error {
	checkObjects := func(names ...string) error {
		_, err := x.repo.Reachable(ctx, tipsOf(x.ours, names), known)
		return err
	}
	if !errors.Is(refusal, refs.ErrContended) && errors.Is(checkObjects(names...), refs.ErrMissing) {
		for _, name := range names {
			if err := checkObjects(name); errors.Is(err, refs.ErrMissing) {
				x.broken[name] = fault.Damaged.Errorf("skipped %s here: %w", x.repo.RefName(name), err).
					Hintf(fault.DoctorHint)
			}
		}
		return errOutdated
	}
	hint := "the remote must allow you atomic pushes to " + x.repo.RefName("*")
	switch {
	case errors.Is(refusal, refs.ErrContended):
		hint = "sync again, and if a .lock file is still in the way, have it removed on the remote"
	case errors.Is(refusal, refs.ErrMissing):
		hint = "the remote is damaged: have the refs that 'git fsck' names there removed, " +
			"or sync with a new bare repository"
	}
	return fault.PushRefused.Errorf("cannot push to %s: %w", x.remote, refusal).
		Hintf("%s; mail stays here until a sync succeeds", hint)
}
