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
		if attempt == 8 {
			if lock, err := r.Lock(ctx, writeLockName); err == nil {
				defer lock.Release()
			}
		}
		header, pending := r.peekIntent()
		if pending != nil && attempt == 0 && r.tryRecover(ctx) {
			continue
		}
		untouched := len(names) == 1 && (pending == nil || !slices.Contains(pending.names(), names[0]))
		if untouched || r.usesReftable() {
			return r.backend.readRefs(ctx, names)
		}
		found, err := r.readThrough(ctx, names, pending)
		if after, _ := r.peekIntent(); err != nil || after == header {
			return found, err
		}
	}
}

// readThrough reads refs as they will be once the pending write is finished.
func (r *Repo) readThrough(ctx context.Context, names []string, pending *intent) (map[string]ID, error) {
	if pending == nil {
		return r.backend.readRefs(ctx, names)
	}
	if names != nil {
		names = pending.names()
	}
	found, err := r.backend.readRefs(ctx, names)
	if err != nil || !pending.tookEffect(found) {
		return found, err
	}
	// The writer may still be at work, turning locks into refs. Looking at the
	// locks and then at the refs once more finds each move in one place or the other.
	moves := r.outstanding(pending, found)
	if found, err = r.backend.readRefs(ctx, names); err != nil {
		return nil, err
	}
	for _, m := range moves {
		found[m.Name] = m.New
	}
	maps.DeleteFunc(found, func(_ string, id ID) bool { return id == "" })
	return found, nil
}

// checkNames refuses what is not a plain ref name directly in the namespace.
func checkNames(names []string) error {
	for _, name := range names {
		if name == "" || len(name) > 240 || strings.ContainsFunc(name, func(c rune) bool {
			return c <= ' ' || c >= 0x7f || strings.ContainsRune(`/\.~^:?*[@`, c)
		}) {
			return fmt.Errorf("invalid ref name %q", name)
		}
	}
	return nil
}
