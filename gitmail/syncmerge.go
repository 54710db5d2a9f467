package gitmail

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"git-mail/gitmail/internal/chain"
	"git-mail/gitmail/internal/format"
	"git-mail/gitmail/internal/index"
	"git-mail/gitmail/internal/presence"
	"git-mail/refs"
)

// standing is where one chain and its tombstone are on the two sides.
type standing struct {
	name                 string
	ours, theirs         refs.ID
	ourGrave, theirGrave refs.ID
}

func (x *exchange) standingOf(name string) standing {
	at := standing{name: name, ours: x.ours[name], theirs: x.theirs[name]}
	at.ourGrave, at.theirGrave = x.ours[at.grave()], x.theirs[at.grave()]
	return at
}

// grave names the tombstone's ref. It is empty for what cannot be deleted.
func (at standing) grave() string {
	if _, ok := subjectOf(format.TombstonePrefix + at.name); !ok {
		return ""
	}
	return format.TombstonePrefix + at.name
}

// plan says how to settle a standing. Making it may take long walks, so it is
// made before the write lock is taken, and under the lock only if a ref has moved.
type plan struct {
	// heads are the living tips: none, one, or two of which neither descends from the other.
	heads []refs.ID
	// burial is nil if neither side has a tombstone.
	burial *burial
}

func (x *exchange) planFor(ctx context.Context, at standing) (*plan, error) {
	if p := x.plans[at]; p != nil {
		return p, nil
	}
	s, p := x.store, &plan{}
	if _, err := chain.ReadTip(ctx, s.repo, at.name, at.ours); err != nil {
		return nil, err
	}
	ours, theirs, err := at.ours, at.theirs, error(nil)
	if at.ourGrave != "" || at.theirGrave != "" {
		if p.burial, err = s.planBurial(ctx, at); err != nil {
			return nil, err
		}
		ours, theirs = p.burial.ours, p.burial.theirs
	}
	if p.heads, err = s.headsOf(ctx, at.name, ours, theirs); err == nil && p.burial != nil {
		err = s.planRescue(ctx, p.burial, p.heads)
	}
	if err != nil {
		return nil, err
	}
	x.plans[at] = p
	return p, nil
}

// descends reports whether tip is or follows ancestor, which need not be in the
// repository. Every tip follows "". The cost follows the distance between the two.
func (s *Store) descends(ctx context.Context, name string, tip, ancestor refs.ID) (bool, error) {
	if tip == "" {
		return ancestor == "", nil
	}
	newer, err := chain.ReadEntry(ctx, s.repo, name, tip)
	if err != nil || ancestor == "" || ancestor == tip {
		return err == nil, err
	}
	older, err := chain.ReadEntry(ctx, s.repo, name, ancestor)
	if damage := (*chain.Damage)(nil); errors.As(err, &damage) || err == nil && older.Seq >= newer.Seq {
		return false, nil
	} else if err != nil {
		return false, err
	}
	span, err := chain.Between(ctx, s.repo, name, ancestor, tip, nil)
	return span.Continues, err
}

func (s *Store) headsOf(ctx context.Context, name string, a, b refs.ID) ([]refs.ID, error) {
	if a == "" && b == "" {
		return nil, nil
	}
	for _, pair := range [][2]refs.ID{{a, b}, {b, a}} {
		if covers, err := s.descends(ctx, name, pair[0], pair[1]); covers || err != nil {
			return []refs.ID{pair[0]}, err
		}
	}
	return []refs.ID{a, b}, nil
}

// planAll plans for every unsettled chain, and skips those that are damaged here.
func (x *exchange) planAll(ctx context.Context) (map[standing]*plan, error) {
	plans := map[standing]*plan{}
	for _, name := range x.unsettled() {
		at := x.standingOf(name)
		if p, err := x.planFor(ctx, at); err == nil {
			plans[at] = p
		} else if err := x.skipOurs(name, err); err != nil {
			return nil, err
		}
	}
	return plans, nil
}

// merge settles every chain in one write, and gives what the remote then lacks.
func (x *exchange) merge(ctx context.Context, came *arrivals) ([]refs.Push, error) {
	if _, err := x.planAll(ctx); err != nil {
		return nil, err
	}
	var plans map[standing]*plan
	var after map[string]refs.ID
	err := x.store.update(ctx, func(c *change) (err error) {
		if x.ours, err = x.store.repo.List(ctx); err != nil {
			return err
		}
		if err := x.checkStillThere(ctx, came); err != nil {
			return err
		}
		if plans, err = x.planAll(ctx); err != nil {
			return err
		}
		after = maps.Clone(x.ours)
		for at, p := range plans {
			if err := c.settle(ctx, at, p, after); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	var pushes []refs.Push
	for at, p := range plans {
		x.notePulled(at, after)
		if p.burial != nil && p.burial.ours != at.ours {
			x.store.noteDeleted(at.name, at.ours, after[at.name])
		}
		pushes = append(pushes, at.pushes(p, after)...)
	}
	x.ours = after
	x.result.Pulled += came.countKept(plans)
	return pushes, nil
}

// checkStillThere keeps a ref from moving to a history that gc has taken part
// of since it was inspected. For a long one that holds the lock too long, and is
// needed only if a mailbox has gone meanwhile: its own objects are in a kept pack.
func (x *exchange) checkStillThere(ctx context.Context, came *arrivals) error {
	if len(came.tips) == 0 || len(came.objects) > 10_000 && len(tipsOf(x.ours, came.rests)) == len(came.rests) {
		return nil
	}
	known, err := x.store.soundTips(ctx, x.ours)
	if err == nil {
		_, err = x.store.repo.Reachable(ctx, slices.Collect(maps.Values(came.tips)), slices.Collect(maps.Values(known)))
	}
	if errors.Is(err, refs.ErrMissing) {
		return errOutdated
	}
	return err
}

// settle carries a plan out, and notes in after where it leaves the refs.
func (c *change) settle(ctx context.Context, at standing, p *plan, after map[string]refs.ID) error {
	heads := append(slices.Clone(p.heads), "", "")
	writer, err := chain.NewWriterAt(ctx, c.tx, at.name, heads[0], c.now)
	if err != nil {
		return err
	}
	if heads[1] != "" {
		other, err := chain.ReadTip(ctx, c.tx, at.name, heads[1])
		if err == nil {
			err = writer.Merge(other)
		}
		if err != nil {
			return err
		}
	}
	if p.burial != nil {
		after[at.grave()] = c.putTombstone(p.burial.tombstone(c))
		if err := p.burial.rescue.writeTo(writer); err != nil {
			return err
		}
	}
	if after[at.name] = writer.ID(); writer.Exists() {
		c.tx.Set(at.name, writer.ID())
	} else {
		c.tx.Delete(at.name)
		delete(after, at.name)
	}
	return nil
}

func (x *exchange) notePulled(at standing, after map[string]refs.ID) {
	for _, ref := range []string{at.name, at.grave()} {
		if after[ref] != x.ours[ref] {
			x.result.PulledRefs = append(x.result.PulledRefs, ref)
		}
	}
}

// noteDeleted follows up a deletion from another clone that has moved a mailbox's
// ref. Its warning is the only record of the old tip.
func (s *Store) noteDeleted(name string, old, now refs.ID) {
	what := fmt.Sprintf("another clone deleted the mailbox '%s'", name)
	switch {
	case now != "":
		what += ", which keeps what that clone never saw"
	case presence.Load(s.repo, name).Live():
		// A session is this machine's affair, and goes on under its name.
		_ = index.Remove(s.repo, name)
	default:
		s.forget(name)
	}
	s.skip(ErrNoMailbox.Errorf("%s", what).Hintf("to undo, before git's gc frees the mail: %s", s.undoCommand(name, old, now)))
}

// countKept counts the new mail, less what only deleted mailboxes held.
func (a *arrivals) countKept(plans map[standing]*plan) (count int) {
	byName := map[string]*plan{}
	for at, p := range plans {
		byName[at.name] = p
	}
	for id, m := range a.messages {
		if !m.IsSignal() && slices.ContainsFunc(a.holders[id], func(name string) bool {
			p := byName[name]
			return p != nil && (p.burial == nil || !p.burial.messages[id])
		}) {
			count++
		}
	}
	return count
}

// pushes gives the changes that bring the remote level with after. Only a
// tombstone, or a chain that one has killed, is ever replaced or deleted.
func (at standing) pushes(p *plan, after map[string]refs.ID) (pushes []refs.Push) {
	if tip := after[at.name]; tip != at.theirs {
		push := refs.Push{Name: at.name, New: tip}
		if p.burial != nil && p.burial.theirs == "" {
			push.Replaces = at.theirs
		}
		pushes = append(pushes, push)
	}
	if tombstone := after[at.grave()]; tombstone != at.theirGrave {
		pushes = append(pushes, refs.Push{Name: at.grave(), New: tombstone, Replaces: at.theirGrave})
	}
	return pushes
}
