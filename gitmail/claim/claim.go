// Package claim keeps agents from editing one file at once, and from straying
// into another project.
//
// An agent claims files ahead of time with [Take], and [Guard] holds each file
// that it writes until [EndTurn]. Guard also remembers what each live session has
// changed, for [Overlaps]. All these are facts about this machine: they make
// no commits and are not synced. Any number of processes may use them at once.
package claim

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"git-mail/gitmail"
	"git-mail/gitmail/internal/authority"
)

// ErrHeld means that another mailbox has a claim on what was asked for.
const ErrHeld gitmail.Code = "claim_held"

// Limits on claims.
const (
	DefaultTTL = 30 * time.Minute
	MaxTTL     = 7 * 24 * time.Hour
	// MaxPaths is how many paths one call may name.
	MaxPaths = 1000
	// MaxGlobs is how many of them may be globs, counting each choice in braces.
	MaxGlobs = 100
)

// Claim is one mailbox's hold on a file, a folder or a glob.
type Claim struct {
	// Path is relative to WorkTree, with forward slashes. "." is all of it.
	Path, WorkTree string
	Actor          string
	// Turn says that a write took the claim, until the end of its turn.
	Turn bool
	// Renewed says that a live session keeps pushing ExpiresAt back. The claim
	// lapses as soon as that session ends.
	Renewed              bool
	ClaimedAt, ExpiresAt time.Time
}

// Paths are files, folders or globs. Those that are not absolute start at Dir,
// which is the working directory if empty.
type Paths struct {
	Names []string
	Dir   string
}

// Grant is the outcome of [Take].
type Grant struct {
	Claims []Claim
	// Elsewhere are others' claims on the same paths in other worktrees. They
	// block nothing, but foretell a merge conflict.
	Elsewhere []Claim
}

// Take claims all of paths or, with [ErrHeld], none. The claims of a live
// session last as long as it does; others last for ttl, or [DefaultTTL] if that
// is zero. Taking a claim again renews it.
func Take(ctx context.Context, box *gitmail.Mailbox, paths Paths, ttl time.Duration) (Grant, error) {
	if ttl < 0 || ttl > MaxTTL {
		return Grant{}, gitmail.ErrInvalidInput.Errorf("a claim cannot last %s", ttl).Hintf("give at most 7d")
	}
	if len(paths.Names) == 0 {
		return Grant{}, gitmail.ErrInvalidInput.Errorf("no path was given").Hintf("name files, folders or quoted globs")
	}
	areas, err := areasFor(box, paths)
	if err != nil {
		return Grant{}, err
	}
	var grant Grant
	err = change(ctx, box.Store(), func(t *table) error {
		here, elsewhere := t.rivals(box.Name(), areas)
		if len(here) > 0 {
			return t.refusal(here, "nothing was claimed")
		}
		grant.Elsewhere = t.describe(elsewhere)
		granted := t.grant(box.Name(), areas, cmp.Or(ttl, DefaultTTL))
		grant.Claims = t.describe(granted)
		return nil
	})
	return grant, err
}

// Release gives up the mailbox's claims at or below paths, or all of them if
// there are no paths, and lists them. It fails with [ErrHeld] for a path that
// only another holds.
func Release(ctx context.Context, box *gitmail.Mailbox, paths Paths) ([]Claim, error) {
	areas, err := areasFor(box, paths)
	if err != nil {
		return nil, err
	}
	var released []Claim
	err = change(ctx, box.Store(), func(t *table) error {
		named := map[*entry]bool{}
		for i, claims := range t.overlapping(areas) {
			freed, err := t.freedBy(box.Name(), areas[i], claims)
			if err != nil {
				return err
			}
			for _, e := range freed {
				named[e] = true
			}
		}
		removed := t.remove(func(e *entry) bool { return named[e] || len(areas) == 0 && e.Actor == box.Name() })
		released = t.describe(removed)
		return nil
	})
	return released, err
}

// freedBy gives the actor's claims within an area, from among those that overlap it.
// It refuses a release that would free nothing and leave the path claimed.
func (t *table) freedBy(actor string, a area, claims []*entry) ([]*entry, error) {
	own := filter(claims, func(e *entry) bool { return e.Actor == actor && e.WorkTree == a.WorkTree })
	if freed := filter(own, func(e *entry) bool { return e.within(a) }); len(freed) > 0 {
		return freed, nil
	}
	if len(own) > 0 {
		return nil, gitmail.ErrInvalidInput.
			Errorf("that is only part of a claim of yours:\n%q is part of your claim on %q", a.path(), own[0].path()).
			Hintf("release that claim, then claim what you still need")
	}
	if held := filter(claims, func(e *entry) bool { return t.blocks(e, actor, a) }); len(held) > 0 {
		return nil, t.refusal(held, "nothing was released")
	}
	return nil, nil
}

// List gives the claims in force in all worktrees, by path. If paths are given,
// it gives those that overlap them.
func List(store *gitmail.Store, paths Paths) ([]Claim, error) {
	areas, err := paths.areas(store.Repository())
	if err != nil {
		return nil, err
	}
	t := load(store.Repository())
	wanted := newMatcher(areas)
	found := filter(t.entries, func(e *entry) bool { return wanted.covers(e.area) })
	return t.describe(found), nil
}

func areasFor(box *gitmail.Mailbox, paths Paths) ([]area, error) {
	byPerson := *box == *box.Store().Person()
	if err := authority.CheckActor(box.Name(), byPerson); err != nil {
		return nil, err
	}
	return paths.areas(box.Store().Repository())
}

// refusal keeps the path, which the holder chose, out of its first line.
func (t *table) refusal(held []*entry, outcome string) error {
	first := held[0]
	more := ""
	if len(held) > 1 {
		more = fmt.Sprintf(" (and %d more)", len(held)-1)
	}
	return ErrHeld.Errorf("a claim of %s's is in the way%s, so %s:\n%s", first.Actor, more, outcome, t.sentence(first)).
		Hintf("write to %s, or work on something else first; 'git mail claims' lists the claims", first.Actor)
}

// sentence says who holds what, and for how long.
func (t *table) sentence(e *entry) string {
	term := "until " + e.expiry(t.now).Format(time.RFC3339)
	if e.Turn {
		term = "until the end of its turn"
	} else if e.Session != "" {
		term = "until it releases it or its session ends"
	}
	return fmt.Sprintf("%s holds %.200q %s", e.Actor, e.path(), term)
}
