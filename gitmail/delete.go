package gitmail

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"git-mail/gitmail/internal/authority"
	"git-mail/gitmail/internal/chain"
	"git-mail/gitmail/internal/exchange"
	"git-mail/gitmail/internal/fault"
	"git-mail/gitmail/internal/format"
	"git-mail/gitmail/internal/ledger"
	"git-mail/gitmail/internal/presence"
	"git-mail/gitmail/internal/putaway"
	"git-mail/gitmail/internal/tips"
	"git-mail/refs"
)

// DeleteQuery says which mailboxes to delete. It needs Names, Inactive or both.
type DeleteQuery struct {
	// Names are mailboxes, each alone or several with commas between. An alias will not do.
	Names []string
	// Inactive selects only mailboxes that are not live and have been idle this
	// long. Without Names, it selects among all mailboxes but [User] and the retired.
	Inactive time.Duration
	// Force allows a mailbox that is live, too damaged to read, or rewritten.
	Force bool
	// DryRun changes nothing.
	DryRun bool
	// Tips, by name, are those that a dry run gave. If a mailbox has changed since,
	// nothing is deleted and the error is [ErrConflict].
	Tips map[string]string
}

// Deletion is what [Store.DeleteMailboxes] did, or would do.
type Deletion struct {
	// Mailboxes are sorted by name.
	Mailboxes []DeletedMailbox
	// Orphaned counts the messages that no mailbox, channel or remaining reply
	// reaches any more, which git's gc will free. It is nil if damage prevents the count.
	Orphaned *int
	// Spreads says that the next sync takes the deletion to the other clones.
	Spreads bool
	// Advice says what to run so that git's gc does not grow the repository. It is "" if there is no need.
	Advice string
}

// DeletedMailbox is a mailbox that was deleted.
type DeletedMailbox struct {
	Name string
	// Tip is the hash that its ref held, and Undo the git command that brings it
	// back until gc has run. Both are empty if it had never been written to.
	Tip, Undo string
}

// DeleteMailboxes removes mailboxes with their read state, profiles, indexes
// and sessions: all of them or none. Everyone else keeps their copies of the
// mail, and no object is removed; that is left to git's gc.
func (s *Store) DeleteMailboxes(ctx context.Context, query DeleteQuery) (Deletion, error) {
	targets, err := s.selectForDeletion(ctx, query)
	if err == nil && !query.Force {
		err = s.checkNoneRewritten(ctx, targets)
	}
	if err == nil && !query.DryRun && len(targets) > 0 {
		targets, err = s.remove(ctx, query, targets)
	}
	if err != nil {
		return Deletion{}, s.Explain(err)
	}
	var deletion Deletion
	syncs := exchange.InUse(s.repo)
	var entries uint64
	for _, v := range targets {
		entries += v.entries()
		deletion.Mailboxes = append(deletion.Mailboxes, s.deleted(v.name, v.tip))
		if !syncs || v.tip == "" {
			continue
		}
		if v.read != nil {
			deletion.Spreads = true
		} else {
			s.ledger.Skip(ErrDamaged.Errorf("'%s' cannot be read, so deleting it concerns this clone alone", v.name).
				Hintf("the next sync brings the remote's copy back; delete that to be rid of it everywhere"))
		}
	}
	deletion.Advice = putaway.GCAdvice(ctx, s.repo, entries)
	if count, err := s.countOrphans(ctx, targets); err == nil {
		deletion.Orphaned = &count
	} else {
		s.ledger.Skip(ErrDamaged.Errorf("cannot count the messages that lose their last owner: %w", err).
			Hintf(fault.DoctorHint))
	}
	return deletion, nil
}

// checkNoneRewritten refuses a deletion whose tombstone would list only rewritten
// copies. The next sync would bring the originals back.
func (s *Store) checkNoneRewritten(ctx context.Context, targets []*deletionTarget) error {
	if !exchange.InUse(s.repo) {
		return nil
	}
	rewrites, err := tips.FindRewrites(ctx, s.repo)
	if err != nil {
		return err
	}
	for _, v := range targets {
		lost, err := tips.LostAt(ctx, s.repo, v.name, v.tip, rewrites)
		if err != nil {
			return err
		}
		if len(lost) > 0 {
			return ErrDamaged.Errorf("nothing was deleted: %w", fault.Rewritten(v.name)).Hintf(fault.DoctorHint)
		}
	}
	return nil
}

func (s *Store) deleted(name string, tip refs.ID) DeletedMailbox {
	if tip == "" {
		return DeletedMailbox{Name: name}
	}
	return DeletedMailbox{Name: name, Tip: string(tip), Undo: s.ledger.UndoCommand(name, tip, "")}
}

// deletionTarget is a mailbox that is to be deleted.
type deletionTarget struct {
	name string
	tip  refs.ID
	// read is the chain at that tip, or nil if it has not been read or is too damaged.
	read *chain.Tip
	// held lists the chain's contents for its tombstone, as far as the entry called listed.
	held   format.Deletion
	listed refs.ID
}

// entries gives about how many entries the chain has.
func (v *deletionTarget) entries() uint64 {
	if v.read == nil || !v.read.Exists() {
		return 0
	}
	return v.read.Entry.Seq
}

func (s *Store) selectForDeletion(ctx context.Context, query DeleteQuery) ([]*deletionTarget, error) {
	names, err := namedMailboxes(query.Names, query.Inactive, "deleted")
	if err != nil {
		return nil, err
	}
	listing, err := s.ledger.ListWhole(ctx)
	if err != nil {
		return nil, err
	}
	if len(names) == 0 {
		// Retired mailboxes were put away to be kept, so they are deleted only by name.
		names = slices.DeleteFunc(slices.Sorted(maps.Keys(listing.Refs)), func(name string) bool {
			return !format.ValidName(name) || authority.Reserved(name)
		})
	}
	targets := make([]*deletionTarget, len(names))
	for i, name := range names {
		targets[i] = &deletionTarget{name: name}
	}
	return s.keepSelected(ctx, query, targets, listing.Tips())
}

// namedMailboxes gives, sorted, the names of the mailboxes that are to be deleted or retired,
// as the verb says. There may be none only beside a time of inactivity.
func namedMailboxes(given []string, inactive time.Duration, verb string) ([]string, error) {
	if inactive < 0 || inactive == 0 && len(given) == 0 {
		return nil, ErrInvalidInput.Errorf("no mailbox was named").
			Hintf("name some, or give --inactive; 'git mail mailbox list' shows them")
	}
	if len(given) == 0 {
		return nil, nil
	}
	var names []string
	for name := range strings.SplitSeq(strings.Join(given, ","), ",") {
		name, err := CleanName(strings.TrimSpace(name))
		if err != nil {
			return nil, err
		}
		if authority.Reserved(name) {
			return nil, ErrNotAllowed.Errorf("'%s' is the person's mailbox and cannot be %s", name, verb).
				Hintf("leave that name out")
		}
		names = append(names, name)
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

// keepSelected gives the targets that the query selects, with their tips as listed.
func (s *Store) keepSelected(
	ctx context.Context, query DeleteQuery, targets []*deletionTarget, listed map[string]refs.ID,
) ([]*deletionTarget, error) {
	var kept []*deletionTarget
	for _, v := range targets {
		tip := listed[v.name]
		if tip != v.tip {
			v.read = nil
		}
		v.tip = tip
		if planned, ok := query.Tips[v.name]; ok && planned != string(tip) {
			return nil, ErrConflict.Errorf("'%s' has changed since it was counted", v.name).
				Hintf("nothing was deleted; look at what it holds now")
		}
		selected, err := s.isSelected(ctx, query, v)
		if len(query.Names) == 0 {
			err = s.ledger.SkipChain(err)
		}
		if err != nil {
			return nil, err
		}
		if selected {
			kept = append(kept, v)
		}
	}
	return kept, nil
}

// isSelected fails for a mailbox that the query names but may not delete.
func (s *Store) isSelected(ctx context.Context, query DeleteQuery, v *deletionTarget) (bool, error) {
	var err error
	if v.read == nil {
		v.read, err = chain.ReadTip(ctx, s.repo, v.name, v.tip)
		err = s.Explain(err)
	}
	if errors.Is(err, ErrDamaged) && query.Inactive == 0 {
		if query.Force {
			return true, nil
		}
		return false, ErrDamaged.Errorf("%w", err).Hintf(fault.DoctorHint + ", or give --force to delete it unread")
	}
	if err != nil {
		return false, err
	}
	h := &holder{Tip: v.read, session: presence.Anywhere(s.repo, v.name)}
	switch {
	case !h.exists() && len(query.Names) > 0:
		return false, ErrNoMailbox.Errorf("there is no mailbox '%s'", v.name).
			Hintf("nothing was deleted; 'git mail mailbox list' shows the names")
	case query.Inactive > 0:
		return h.Exists() && !h.session.Live() && s.ledger.Now().Sub(h.lastActivity()) >= query.Inactive, nil
	case h.session.Live() && !query.Force:
		return false, ErrNotAllowed.Errorf("'%s' is held by a live session", v.name).
			Hintf("nothing was deleted; end that session, or give --force")
	default:
		return true, nil
	}
}

// remove deletes those of the targets that the query still selects under the write lock.
func (s *Store) remove(
	ctx context.Context, query DeleteQuery, targets []*deletionTarget,
) (removed []*deletionTarget, err error) {
	// Listing before the lock leaves little to list under it.
	if err := s.listForTombstones(ctx, targets); err != nil {
		return nil, err
	}
	recordsLater := exchange.InUse(s.repo) && len(targets) > ledger.BatchSize
	if recordsLater {
		// A sync that found the mailboxes gone without their tombstones would bring them back.
		lock, err := s.repo.Lock(ctx, exchange.LockName)
		if err != nil {
			return nil, err
		}
		defer lock.Release()
	}
	err = s.update(ctx, func(c *change) error {
		listing, err := s.ledger.List(ctx)
		if err != nil {
			return err
		}
		removed, err = s.keepSelected(ctx, query, targets, listing.Tips())
		if err != nil {
			return err
		}
		if err := s.listForTombstones(ctx, removed); err != nil {
			return err
		}
		for _, v := range removed {
			c.Move(v.name, "")
		}
		if recordsLater {
			return nil
		}
		return c.putTombstones(ctx, removed)
	})
	if err != nil {
		return nil, err
	}
	if recordsLater {
		s.putLateTombstones(ctx, removed)
	}
	s.forget(ctx, removed)
	return removed, nil
}

// forget drops what this machine knows of deleted mailboxes.
func (s *Store) forget(ctx context.Context, removed []*deletionTarget) {
	// The write has done this for each ref that it removed, but a retired mailbox had none.
	rewrites, _ := tips.FindRewrites(ctx, s.repo)
	var names []string
	for _, v := range removed {
		if len(rewrites[v.name]) > 0 {
			tips.Forget(s.repo, v.name, rewrites)
		}
		names = append(names, v.name)
	}
	s.ledger.Forget(names...)
}

// countOrphans counts the messages that only the targets reach.
func (s *Store) countOrphans(ctx context.Context, targets []*deletionTarget) (int, error) {
	listing, err := s.ledger.List(ctx)
	if err != nil {
		return 0, err
	}
	others := listing.Tips()
	var tips []refs.ID
	for _, v := range targets {
		delete(others, v.name)
		if v.tip != "" {
			tips = append(tips, v.tip)
		}
	}
	maps.DeleteFunc(others, func(name string, tip refs.ID) bool { return !format.IsChain(name) || !tip.Valid() })
	return s.ledger.CountBeyond(ctx, tips, slices.Collect(maps.Values(others)))
}
