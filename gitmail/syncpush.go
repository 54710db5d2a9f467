package gitmail

import (
	"context"
	"errors"
	"maps"
	"slices"

	"git-mail/refs"
)

func (x *exchange) push(ctx context.Context, pushes []refs.Push) error {
	if len(pushes) == 0 {
		return nil
	}
	var names []string
	for _, push := range pushes {
		names = append(names, push.Name)
	}
	shared, err := x.store.soundTips(ctx, x.theirs)
	if err != nil {
		return err
	}
	known := slices.Collect(maps.Values(shared))
	var refusal *refs.GitError
	if err := x.remote.Push(ctx, pushes); errors.As(err, &refusal) {
		return x.explainRefusal(ctx, err, names, known)
	} else if err != nil {
		return err
	}
	x.result.PushedRefs = append(x.result.PushedRefs, names...)
	// The mail has left, so damage that only spoils the count is not a failure.
	if x.result.Pushed, err = x.store.countBeyond(ctx, tipsOf(x.ours, names), known); err != nil {
		x.store.skip(ErrDamaged.Errorf("cannot count the messages pushed: %w", err).Hintf(doctorHint))
	}
	return nil
}

// explainRefusal first looks for local refs that lack objects. One of them
// fails every push, so the next round goes without them.
func (x *exchange) explainRefusal(ctx context.Context, refusal error, names []string, known []refs.ID) error {
	lacks := func(names ...string) error {
		_, err := x.store.repo.Reachable(ctx, tipsOf(x.ours, names), known)
		return err
	}
	if !errors.Is(refusal, refs.ErrContended) && errors.Is(lacks(names...), refs.ErrMissing) {
		for _, name := range names {
			if err := lacks(name); errors.Is(err, refs.ErrMissing) {
				x.broken[name] = ErrDamaged.Errorf("skipped %s here: %w", x.store.repo.RefName(name), err).Hintf(doctorHint)
			}
		}
		return errOutdated
	}
	hint := "the remote must allow you atomic pushes to " + x.store.repo.RefName("*")
	if errors.Is(refusal, refs.ErrContended) {
		hint = "sync again, and if a .lock file is still in the way, have it removed on the remote"
	} else if errors.Is(refusal, refs.ErrMissing) {
		hint = "the remote is damaged: have the refs that 'git fsck' names there removed, or sync with a new bare repository"
	}
	return ErrPushRefused.Errorf("cannot push to %s: %w", x.remote, refusal).Hintf("%s; mail stays here until a sync succeeds", hint)
}
