package redact

import (
	"context"
	"errors"
	"maps"
	"math"
	"slices"
	"strings"

	"git-mail/gitmail/internal/catalog"
	"git-mail/gitmail/internal/chain"
	"git-mail/gitmail/internal/format"
	"git-mail/gitmail/internal/index"
	"git-mail/gitmail/internal/ledger"
	"git-mail/refs"
)

// FreeCommand has git remove the objects that no ref reaches.
const FreeCommand = "git gc --prune=now"

// Plan is a redaction that has been worked out, and not yet written.
type Plan struct {
	// Moved gives the new tip of each ref that reaches the text.
	Moved map[string]refs.ID
	// Damaged says, by ref, why one cannot be searched or rewritten.
	Damaged map[string]error

	ledger   *ledger.Ledger
	ids      []refs.ID
	rewriter *Rewriter
	// isHere says that git has any of the messages, in any form.
	isHere bool
	// originals are the redacted messages as they were, as far as git still has them.
	originals []*format.Message
	text      *text
}

// NewPlan works out what the redactions make of this clone's refs. It searches only the history since the
// given messages were sent. Unless the plan is only shown, the caller holds the lock that sync holds.
func NewPlan(ctx context.Context, l *ledger.Ledger, redactions *format.Redactions, ids []refs.ID) (*Plan, error) {
	p := &Plan{ledger: l, ids: ids, rewriter: NewRewriter(l, l.Repo, redactions, nil)}
	first, err := l.Repo.ReadAll(ctx, ids)
	if err != nil {
		return nil, err
	}
	current, err := l.ReadMessages(ctx, ids)
	if err != nil {
		return nil, err
	}
	p.rewriter.since = math.MaxInt64
	for _, object := range slices.Concat(first, current) {
		m, err := format.ParseMessage(object)
		if err != nil {
			continue
		}
		p.isHere = true
		p.rewriter.since = min(p.rewriter.since, m.Date)
		if !m.IsPlaceholder() {
			p.originals = append(p.originals, m)
		}
	}
	if err := p.catchUp(ctx); err != nil {
		return nil, err
	}
	p.originals = append(p.originals, p.rewriter.wiped...)
	p.text, err = textOf(ctx, l.Repo, p.originals)
	return p, err
}

// catchUp rewrites the refs as they are now. The rewriter remembers its work, so this reads only what is new.
func (p *Plan) catchUp(ctx context.Context) error {
	if !p.isHere {
		return nil
	}
	tips, err := mailRefs(ctx, p.ledger.Repo)
	if err != nil {
		return err
	}
	p.Moved, p.Damaged, err = p.rewriter.Rewrite(ctx, tips)
	return err
}

// mailRefs gives the refs that can reach a message.
func mailRefs(ctx context.Context, repo *refs.Repo) (map[string]refs.ID, error) {
	tips, err := repo.List(ctx)
	maps.DeleteFunc(tips, func(name string, tip refs.ID) bool {
		return !tip.Valid() || !format.IsChain(name) && name != format.RetiredRef
	})
	return tips, err
}

// Wiped gives the messages that become placeholders, as they are now.
func (p *Plan) Wiped() []*format.Message { return p.rewriter.wiped }

// LosingSubject gives the replies whose subject goes, as they will be.
func (p *Plan) LosingSubject() []*format.Message { return p.rewriter.losingSubject }

// Carry makes the redaction, in one write, and gives the files of git-mail's own that held some of the text.
// It wipes those before the write, so that no kill leaves the text in them, and again after it.
// What it cannot wipe is reported as skipped.
func (p *Plan) Carry(ctx context.Context) (files []string, err error) {
	l := p.ledger
	files, _ = p.wipeFiles(ctx)
	err = l.Update(ctx, func(c *ledger.Change) error {
		if err := p.catchUp(ctx); err != nil {
			return err
		}
		if err := p.rewriter.Remember(); err != nil {
			return err
		}
		if err := c.Tx.EraseCopies(ctx, p.replacedObjects()); err != nil {
			return err
		}
		c.Tx.Progress = func(done, total int) { l.Progress("storing", done, total) }
		p.rewriter.Put(c.Tx)
		for name, tip := range p.Moved {
			c.Tx.Set(name, tip)
		}
		c.PutRedactions(p.rewriter.redactions)
		return nil
	})
	if err != nil && !errors.Is(err, refs.ErrUnconfirmed) {
		return files, err
	}
	ctx = context.WithoutCancel(ctx)
	more, wipeErr := p.wipeFiles(ctx)
	if wipeErr != nil {
		l.Skip(leftOver(wipeErr))
	}
	p.expireReflogs(ctx)
	// This spares the next reader the search for the copies.
	_, _ = l.ReadMessages(ctx, p.ids)
	return slices.Compact(slices.Sorted(slices.Values(append(files, more...)))), err
}

// replacedObjects lists the commits that give way to copies, and the attachments that go.
func (p *Plan) replacedObjects() []refs.ID {
	ids := slices.Concat(slices.Collect(maps.Keys(p.rewriter.copies)), p.text.objects)
	for _, m := range p.originals {
		ids = append(ids, m.Commit())
	}
	return ids
}

// removeIndexes removes those that may have filters of the text: all but the indexes of the chains that stay.
func (p *Plan) removeIndexes(ctx context.Context) error {
	repo := p.ledger.Repo
	tips, err := repo.List(ctx)
	failures := []error{err, catalog.Remove(repo)}
	for _, name := range index.Names(repo) {
		mayBeRetired := tips[name] == ""
		if p.Moved[name] != "" || mayBeRetired || len(p.Moved) == 0 && reachesPlaceholder(ctx, repo, name, tips[name]) {
			failures = append(failures, index.Remove(repo, name))
		}
	}
	return errors.Join(failures...)
}

func reachesPlaceholder(ctx context.Context, repo *refs.Repo, name string, tip refs.ID) bool {
	entry, err := chain.ReadEntry(ctx, repo, name, tip)
	return err == nil && entry.ReachesPlaceholder
}

// expireReflogs empties the reflogs of the mail's refs, which would keep the old commits from gc. git-mail
// starts none, but git does where core.logAllRefUpdates is "always" and another program moves a ref.
func (p *Plan) expireReflogs(ctx context.Context) {
	repo := p.ledger.Repo
	out, _ := refs.Output(repo.Plumbing(ctx,
		"log", "--walk-reflogs", "--no-show-signature", "--format=%gD", "--glob="+repo.RefName("*"), "--"))
	logged := map[string]bool{}
	for line := range strings.Lines(string(out)) {
		if ref, _, found := strings.Cut(line, "@{"); found && strings.HasPrefix(ref, repo.RefName("")) {
			logged[ref] = true
		}
	}
	for ref := range logged {
		if _, err := refs.Output(repo.Plumbing(ctx, "reflog", "expire", "--expire=all", ref)); err != nil {
			p.ledger.Skip(leftOver(err))
		}
	}
}
