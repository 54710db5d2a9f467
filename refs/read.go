package refs

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Get gives the value of a ref in the namespace, or "" if there is none.
func (r *Repo) Get(ctx context.Context, name string) (ID, error) {
	names := []string{name}
	if err := checkNames(names); err != nil {
		return "", err
	}
	found, err := r.snapshot(ctx, names)
	return found[name], err
}

// List gives every ref directly in the namespace, as of one instant.
func (r *Repo) List(ctx context.Context) (map[string]ID, error) { return r.snapshot(ctx, nil) }

// snapshot reads refs without the lock, and reads again if another write began
// or ended meanwhile. Should writers never pause, it takes a turn at the lock.
func (r *Repo) snapshot(ctx context.Context, names []string) (map[string]ID, error) {
	for attempt := 0; ; attempt++ {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if err := r.follow(ctx); err != nil {
			return nil, err
		}
		if attempt == 8 {
			if lock, err := r.Lock(ctx, writeLockName); err == nil {
				defer lock.Release()
			}
		}
		header, pending, err := r.peekIntent()
		if err != nil {
			return nil, err
		}
		if attempt == 0 && (pending != nil || r.wasPruned() && r.hasJournal()) {
			if recovered := r.tryRecover(ctx); recovered {
				continue
			}
		}
		untouched := len(names) == 1 && (pending == nil || !slices.Contains(movedNames(pending.Moves), names[0]))
		if untouched || r.usesReftable() {
			return r.backend().readRefs(ctx, names)
		}
		found, err := r.readThrough(ctx, names, pending)
		if after, _, _ := r.peekIntent(); err != nil || after == header {
			return found, err
		}
	}
}

// readThrough reads refs as they will be once the pending write is finished.
// Names is nil, or names one of the refs that the write moves.
func (r *Repo) readThrough(ctx context.Context, names []string, pending *intent) (map[string]ID, error) {
	if pending == nil {
		return r.backend().readRefs(ctx, names)
	}
	found := map[string]ID{}
	if names == nil {
		var err error
		found, err = r.backend().readRefs(ctx, nil)
		if err != nil {
			return nil, err
		}
	}
	// The write's refs are read by name: a listing can miss one as it is renamed.
	moved, err := r.asFinished(ctx, pending)
	if err != nil {
		return nil, err
	}
	for _, m := range pending.Moves {
		found[m.Name] = moved[m.Name]
	}
	maps.DeleteFunc(found, func(_ string, id ID) bool { return id == "" })
	return found, nil
}

// asFinished gives the refs of a write: all moved if any has, and else none.
func (r *Repo) asFinished(ctx context.Context, pending *intent) (map[string]ID, error) {
	moves := pending.Moves
	now, err := r.backend().readRefs(ctx, movedNames(moves))
	if err != nil || !tookEffect(moves, now) {
		return now, err
	}
	// The writer may still be at work, turning locks into refs. Looking at the
	// locks and then at the refs once more finds each move in one place or the other.
	unmade, err := r.unmade(pending, now)
	if err != nil {
		return nil, err
	}
	now, err = r.backend().readRefs(ctx, movedNames(moves))
	if err != nil {
		return nil, err
	}
	for _, m := range unmade {
		now[m.Name] = m.New
	}
	return now, nil
}

// checkNames refuses what is not a plain ref name directly in the namespace.
func checkNames(names []string) error {
	forbidden := func(c rune) bool { return c <= ' ' || c >= 0x7f || strings.ContainsRune(`/\.~^:?*[@`, c) }
	for _, name := range names {
		if name == "" || len(name) > 240 || strings.ContainsFunc(name, forbidden) {
			return fmt.Errorf("invalid ref name %q", name)
		}
	}
	return nil
}
