package exchange

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"git-mail/gitmail/internal/chain"
	"git-mail/gitmail/internal/fault"
	"git-mail/gitmail/internal/format"
	"git-mail/gitmail/internal/inspect"
	"git-mail/gitmail/internal/redact"
	"git-mail/refs"
)

// maxListSize bounds the remote's list of redactions, which has some 100 bytes for each.
const maxListSize = 16 << 20

// redacting is what a round knows of redactions. Both sides first get the list of all of them, and
// then the copies that it calls for. What is merged and pushed after that has none of the text.
type redacting struct {
	// redactions is nil if neither side has any.
	redactions *format.Redactions
	// unlisted says that the remote lacks some of them, so that no chain may be pushed.
	unlisted bool
	// refusal is why the remote took no list or no copies. The round pulls all the same.
	refusal error
}

// shareRedactions redacts here what the remote lists, and starts another round.
// That one tells the remote what is listed here.
func (x *exchange) shareRedactions(ctx context.Context) error {
	x.redacting = redacting{}
	const ref = format.RedactionsRef
	if x.ours[ref] == "" && x.theirs[ref] == "" {
		return nil
	}
	ours, err := chain.ReadRedactions(ctx, x.repo, x.ours[ref])
	if err != nil {
		return err
	}
	x.redactions = ours
	if x.ours[ref] == x.theirs[ref] {
		return nil
	}
	theirs, err := x.theirRedactions(ctx)
	if err != nil || x.skipped[ref] != nil {
		return err
	}
	x.redactions = ours.Join(theirs)
	list := x.repo.Hash(refs.KindCommit, x.redactions.Encode(x.repo.Hash(refs.KindTree, nil)))
	if list != x.ours[ref] {
		return cmp.Or(x.redactOurs(ctx, x.redactions.Beyond(ours)), error(errOutdated))
	}
	if list == x.theirs[ref] {
		return nil
	}
	sent, err := x.tryToSend(ctx, []refs.Push{{Name: ref, New: list, Replaces: x.theirs[ref]}})
	x.unlisted = !sent
	return err
}

// theirRedactions skips a list that cannot be used.
func (x *exchange) theirRedactions(ctx context.Context) (*format.Redactions, error) {
	const ref = format.RedactionsRef
	id := x.theirs[ref]
	if id == "" || x.skipped[ref] != nil {
		return nil, nil
	}
	if _, err := x.fetchAll(ctx, []string{ref}); err != nil || x.skipped[ref] != nil {
		return nil, err
	}
	sized, err := x.quarantine.StatAll(ctx, []refs.ID{id})
	if err != nil {
		return nil, err
	}
	if sized[0].Size > maxListSize {
		x.skipTheirs(ref, errors.New("the list is too large"))
		return nil, nil
	}
	redactions, err := chain.ReadRedactions(ctx, x.quarantine.Repo, id)
	if _, isDamage := errors.AsType[*chain.Damage](err); isDamage {
		x.refused[remoteRef{ref, id}] = err
		x.skipTheirs(ref, err)
		return nil, nil
	}
	return redactions, err
}

// redactOurs stores the joined list, and redacts the messages that are new in it.
func (x *exchange) redactOurs(ctx context.Context, ids []refs.ID) error {
	plan, err := redact.NewPlan(ctx, x.ledger, x.redactions, ids)
	if err != nil {
		return err
	}
	if _, err := plan.Carry(ctx); err != nil {
		return err
	}
	// A copy may have been refused because the list had yet to come.
	clear(x.refused)
	x.result.PulledRefs = append(x.result.PulledRefs, format.RedactionsRef)
	x.result.PulledRefs = slices.AppendSeq(x.result.PulledRefs, maps.Keys(plan.Moved))
	for _, m := range plan.Wiped() {
		x.ledger.Skip(fault.Redacted.Errorf("message %s was redacted in another clone", format.ShortID(m.ID)).
			Hintf("git keeps its text here until you run '%s'", redact.FreeCommand))
	}
	for _, damage := range plan.Damaged {
		x.ledger.Skip(damage)
	}
	return nil
}

// redactTheirs replaces those of the wanted refs that hold redacted text, and then starts another round.
// The copies hold only what the remote had, so no mail is lost or leaves unchecked.
func (x *exchange) redactTheirs(ctx context.Context, wanted []string) error {
	if x.redactions == nil {
		return nil
	}
	tips := map[string]refs.ID{}
	for _, ref := range wanted {
		if format.IsChain(ref) && x.skipped[ref] == nil {
			tips[ref] = x.theirs[ref]
		}
		// A retired mailbox has no ref there, and is replaced with the list that holds it.
		if x.retired.standIns[ref] != "" {
			tips[format.RetiredRef] = x.retired.id
		}
	}
	sound, err := x.soundTips(ctx, x.ours)
	if err != nil {
		return err
	}
	known := allTips(sound)
	rewriter := redact.NewRewriter(x.ledger, x.quarantine.Repo, x.redactions, known)
	// What cannot be copied fails the inspection.
	copies, _, err := rewriter.Rewrite(ctx, tips)
	retiredCopy := copies[format.RetiredRef]
	delete(copies, format.RetiredRef)
	if err != nil || len(copies) == 0 {
		return err
	}
	if err := rewriter.Remember(); err != nil {
		return err
	}
	if err := x.admitCopies(ctx, &rewriter.Made, copies, known, x.rulesForArrivals(ctx, x.redactions)); err != nil {
		return err
	}
	var pushes []refs.Push
	for ref, tip := range copies {
		if x.retired.standIns[ref] == "" {
			pushes = append(pushes, refs.Push{Name: ref, New: tip, Replaces: x.theirs[ref]})
		}
	}
	if retiredCopy != "" {
		pushes = append(pushes, refs.Push{Name: format.RetiredRef, New: retiredCopy, Replaces: x.retired.id})
	}
	sent := false
	if !x.unlisted {
		sent, err = x.tryToSend(ctx, pushes)
	}
	switch {
	case err != nil:
		return err
	case sent:
		return errOutdated
	}
	for ref := range copies {
		x.skipped[ref] = fault.PushRefused.
			Errorf("skipped %s on %s: it still holds redacted text", x.repo.RefName(ref), x.remote).
			Hintf("the next sync that can push there wipes it")
	}
	return nil
}

// tryToSend reports false if the pushes must wait, or the remote will not have them.
func (x *exchange) tryToSend(ctx context.Context, pushes []refs.Push) (bool, error) {
	if !x.beginPush() {
		return false, nil
	}
	shared, err := x.soundTips(ctx, x.theirs)
	if err != nil {
		return false, err
	}
	sent, err := x.sendAll(ctx, pushes, allTips(shared))
	err = x.explainRefusal(err)
	if errors.Is(err, fault.PushRefused) && !errors.Is(err, refs.ErrContended) {
		x.refusal = err
		return false, nil
	}
	return err == nil && len(sent) == len(pushes), err
}

// rulesForArrivals adds to the rules what only this clone can check.
func (p *peer) rulesForArrivals(ctx context.Context, redactions *format.Redactions) inspect.Rules {
	latest := p.latestToPull()
	arrivals := rules(latest)
	arrivals.Copy = func(m *format.Message) error { return redact.CheckArrival(ctx, p.ledger, redactions, m, latest) }
	return arrivals
}
