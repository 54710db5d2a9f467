package gitmail

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"maps"
	"time"

	"git-mail/refs"
)

// DefaultSyncInterval is how often [Store.Follow] looks at the remote unless told otherwise.
const DefaultSyncInterval = 5 * time.Second

const (
	// maxBackOff bounds the wait after a failure, which starts at a second and doubles.
	maxBackOff = time.Minute
	// firstPatience is how long a sync may take before it counts as hung on a dead
	// connection. It doubles each time it runs out, so a slow one gets through.
	firstPatience = 2 * time.Minute
	// burst is how long local writes are left to gather before they are pushed.
	burst = 50 * time.Millisecond
)

// Follow syncs at once, soon after each local write, and at every interval,
// until ctx ends or the caller stops. It yields the outcome of each sync, and
// after a failure backs off and goes on. It ends with an error only if ctx
// ends or no later try could succeed, as with [ErrNoRemote] and
// [ErrUnsuitableRemote]; the result beside that error is the zero value.
func (s *Store) Follow(ctx context.Context, options SyncOptions, interval time.Duration) iter.Seq2[SyncResult, error] {
	return func(yield func(SyncResult, error) bool) {
		ctx, stop := context.WithCancel(ctx)
		defer stop()
		p, err := s.newPeer(ctx, options)
		if err == nil {
			f := follower{peer: p, moved: s.repo.Watch(ctx), interval: cmp.Or(interval, DefaultSyncInterval), patience: firstPatience}
			err = f.run(ctx, yield)
		}
		if err != nil {
			yield(SyncResult{}, err)
		}
	}
}

type follower struct {
	*peer
	moved                       <-chan struct{}
	interval, patience, backOff time.Duration
}

func (f *follower) run(ctx context.Context, yield func(SyncResult, error) bool) error {
	for {
		result, synced, err := f.syncInTime(ctx)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case errors.Is(err, ErrUnsuitableRemote):
			return err
		case !yield(result, err):
			return nil
		case err != nil:
			f.backOff = min(max(2*f.backOff, time.Second), maxBackOff)
			err = pause(ctx, f.backOff)
		default:
			f.backOff = 0
			err = f.awaitWork(ctx, synced)
		}
		if err != nil {
			return err
		}
	}
}

func (f *follower) syncInTime(ctx context.Context) (SyncResult, map[string]refs.ID, error) {
	timed, stop := context.WithTimeout(ctx, f.patience)
	defer stop()
	result, synced, err := f.sync(timed)
	if errors.Is(err, context.DeadlineExceeded) {
		err = ErrUnreachable.Errorf("the sync with %s did not end within %s", f.remote, f.patience).Hintf("check the network")
		f.patience *= 2
	}
	return result, synced, err
}

// awaitWork returns once the local refs differ from synced, or the interval has passed.
func (f *follower) awaitWork(ctx context.Context, synced map[string]refs.ID) error {
	for due := time.After(f.interval); ; {
		select {
		case <-due:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		case <-f.moved:
		}
		// If the refs cannot be read, the sync will say why.
		if now, err := f.store.repo.List(ctx); err != nil || !maps.Equal(now, synced) {
			return pause(ctx, burst)
		}
	}
}
