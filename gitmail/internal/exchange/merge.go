package exchange

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"git-mail/gitmail/internal/chain"
	"git-mail/gitmail/internal/fault"
	"git-mail/gitmail/internal/index"
	"git-mail/gitmail/internal/ledger"
	"git-mail/gitmail/internal/presence"
	"git-mail/refs"
)

// manyObjects is the size of pull whose check would hold the write lock too long.
const manyObjects = 10_000

// merge carries out every plan, and gives what the remote then lacks. All that moves mail is one write.
func (x *exchange) merge(ctx context.Context, pulled *arrivals) ([]refs.Push, error) {
	if err := x.mergeCleanUps(ctx, pulled); err != nil {
		return nil, err
	}
	plans, err := x.carryOutPlans(ctx, pulled, x.planAll)
	if err != nil {
		return nil, err
	}
	var pushes []refs.Push
	for at, p := range plans {
		pushes = append(pushes, p.pushes(at, x.ours)...)
	}
	x.result.Pulled += pulled.countKept(plans)
	return pushes, nil
}

// carryOutPlans carries out, in one write, the plans that choose gives under the write lock.
func (x *exchange) carryOutPlans(
	ctx context.Context, pulled *arrivals, choose func(context.Context) (map[sides]*plan, error),
) (map[sides]*plan, error) {
	var plans map[sides]*plan
	var after map[string]refs.ID
	err := x.ledger.Update(ctx, func(c *ledger.Change) error {
		err := x.listOurs(ctx)
		if err != nil {
			return err
		}
		if err := x.checkStillThere(ctx, pulled); err != nil {
			return err
		}
		plans, err = choose(ctx)
		if err != nil {
			return err
		}
		if len(pulled.objects) > 0 {
			x.quarantine.PutAdmitted(c.Tx)
		}
		after = maps.Clone(x.ours)
		for at, p := range plans {
			if err := p.carryOut(ctx, c, at, after); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	var removed []string
	for at, p := range plans {
		x.notePulled(at.name, after)
		if p.deletions == nil || p.deletions.ours == at.ours {
			continue
		}
		x.warnOfDeletion(at.name, at.ours, after[at.name])
		if after[at.name] == "" {
			removed = append(removed, at.name)
		}
	}
	x.forgetDeleted(removed)
	x.ours = after
	return plans, nil
}

// checkStillThere keeps a ref from moving to a history that gc has taken part
// of since it was inspected. A large pull's own objects are in a kept pack, so
// it is checked only if one of the local refs that it builds on has gone.
func (x *exchange) checkStillThere(ctx context.Context, pulled *arrivals) error {
	basesRemain := len(tipsOf(x.ours, pulled.bases)) == len(pulled.bases)
	if len(pulled.tips) == 0 || len(pulled.objects) > manyObjects && basesRemain {
		return nil
	}
	_, _, err := x.beyond(ctx, x.repo, pulled.tips, x.ours)
	if errors.Is(err, refs.ErrMissing) {
		return errOutdated
	}
	return err
}

// carryOut moves a chain and its tombstone, and notes in after where it leaves them.
func (p *plan) carryOut(ctx context.Context, c *ledger.Change, at sides, after map[string]refs.ID) error {
	name := at.name
	if p.deletions == nil && slices.Equal(p.heads, []refs.ID{at.ours}) {
		return nil
	}
	writer, err := joinHeads(ctx, c, name, p.heads)
	if err != nil {
		return err
	}
	if p.deletions != nil && !p.tombstoneWaits {
		after[tombstoneRef(name)] = c.PutTombstone(p.deletions.tombstone(c))
		if err := p.deletions.kept.writeTo(writer); err != nil {
			return err
		}
	}
	if !writer.Exists() {
		c.Move(name, "")
		delete(after, name)
		return nil
	}
	c.Move(name, writer.ID())
	after[name] = writer.ID()
	return nil
}

// joinHeads gives a writer whose chain holds all of up to two heads.
func joinHeads(ctx context.Context, c *ledger.Change, name string, heads []refs.ID) (*chain.Writer, error) {
	if len(heads) == 0 {
		return chain.NewWriterAt(ctx, c.Tx, name, "", c.Now)
	}
	writer, err := chain.NewWriterAt(ctx, c.Tx, name, heads[0], c.Now)
	if err != nil || len(heads) == 1 {
		return writer, err
	}
	other, err := chain.ReadTip(ctx, c.Tx, name, heads[1])
	if err != nil {
		return nil, err
	}
	return writer, writer.Merge(other)
}

func (x *exchange) notePulled(name string, after map[string]refs.ID) {
	for _, ref := range []string{name, tombstoneRef(name)} {
		if after[ref] != x.ours[ref] {
			x.result.PulledRefs = append(x.result.PulledRefs, ref)
		}
	}
}

// warnOfDeletion tells of a deletion from another clone that has moved a mailbox's
// ref. The warning is the only record of the old tip.
func (x *exchange) warnOfDeletion(name string, old, now refs.ID) {
	what := fmt.Sprintf("another clone deleted the mailbox '%s'", name)
	if now != "" {
		what += ", which keeps what that clone never saw"
	}
	undo := x.ledger.UndoCommand(name, old, now)
	x.ledger.Skip(fault.NoMailbox.Errorf("%s", what).Hintf("to undo, before git's gc frees the mail: %s", undo))
}

// forgetDeleted drops what this machine knows of mailboxes that another clone has deleted.
func (x *exchange) forgetDeleted(names []string) {
	var unheld []string
	for _, name := range names {
		if presence.Load(x.repo, name).Live() {
			// A session is this machine's affair, and goes on under its name.
			_ = index.Remove(x.repo, name)
		} else {
			unheld = append(unheld, name)
		}
	}
	if len(unheld) > 0 {
		x.ledger.Forget(unheld...)
	}
}

// countKept counts the new mail, less what only deleted mailboxes held.
func (a *arrivals) countKept(plans map[sides]*plan) int {
	byName := map[string]*plan{}
	for at, p := range plans {
		byName[at.name] = p
	}
	count := 0
	for id, message := range a.messages {
		keeps := func(holder string) bool {
			p := byName[holder]
			return p != nil && (p.deletions == nil || !p.deletions.messages[id])
		}
		if !message.IsSignal() && slices.ContainsFunc(a.holders[id], keeps) {
			count++
		}
	}
	return count
}
