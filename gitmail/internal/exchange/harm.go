package exchange

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"git-mail/gitmail/internal/fault"
	"git-mail/gitmail/internal/format"
	"git-mail/gitmail/internal/tips"
	"git-mail/refs"
)

// skipDamaged skips the local chains that lack objects, so that a sync with
// nothing to move does not vouch for them. It reads only their tips, unless objects
// are borrowed: the lender may have pruned any of them.
func (x *exchange) skipDamaged(ctx context.Context) error {
	var names []string
	for name, tip := range x.ours {
		if format.IsChain(name) && tip.Valid() {
			names = append(names, name)
		}
	}
	unreadable, err := x.unreadable(ctx, tipsOf(x.ours, names))
	if err != nil {
		return err
	}
	lacks := func(names ...string) bool {
		_, err := x.repo.Reachable(ctx, tipsOf(x.ours, names), nil)
		return errors.Is(err, refs.ErrMissing)
	}
	lenderPruned := x.repo.Borrows() && lacks(names...)
	for _, name := range names {
		if unreadable[x.ours[name]] || lenderPruned && lacks(name) {
			x.skipped[name] = fault.Damaged.Errorf("skipped %s here: it lacks objects", x.repo.RefName(name)).
				Hintf(fault.DoctorHint)
		}
	}
	return nil
}

// fewCommits are looked up sooner than another git is started.
const fewCommits = 16

// unreadable gives those of the commits that cannot be read.
func (p *peer) unreadable(ctx context.Context, commits []refs.ID) (map[refs.ID]bool, error) {
	if len(commits) > fewCommits {
		commits = p.doubtful(ctx, commits)
	}
	objects, err := p.repo.StatAll(ctx, commits)
	unreadable := map[refs.ID]bool{}
	for _, object := range objects {
		unreadable[object.ID] = object.Kind == ""
	}
	return unreadable, err
}

// doubtful has git pass over the sound commits, in a fraction of the time that it takes to answer for each in turn.
func (p *peer) doubtful(ctx context.Context, commits []refs.ID) []refs.ID {
	var request strings.Builder
	for _, id := range commits {
		request.WriteString(string(id))
		request.WriteByte('\n')
	}
	cmd := p.repo.Plumbing(ctx, "cat-file", "--batch-check=%(objecttype)", "--buffer")
	cmd.Stdin = strings.NewReader(request.String())
	// Git dies on some kinds of damage, and the rest are then in doubt too.
	out, _ := refs.Output(cmd)
	kinds := strings.Split(string(out), "\n")
	var doubtful []refs.ID
	for i, id := range commits {
		if i >= len(kinds) || kinds[i] != string(refs.KindCommit) {
			doubtful = append(doubtful, id)
		}
	}
	return doubtful
}

// checkNotRewritten refuses a plan that would spread another program's rewrite of
// a chain. One that was only rewound, and is behind the remote's, may catch up.
func (x *exchange) checkNotRewritten(ctx context.Context, at sides, heads []refs.ID) (err error) {
	if !slices.Contains(heads, at.ours) {
		return nil
	}
	if x.rewrites == nil {
		x.rewrites, err = tips.FindRewrites(ctx, x.repo)
		if err != nil {
			return err
		}
	}
	lost, err := tips.Lost(ctx, x.repo, at.name, x.rewrites)
	switch {
	case err != nil:
		return err
	case len(lost) > 0:
		return fault.Rewritten(at.name)
	case len(heads) == 2:
		return x.checkNoneDoubled(ctx, at.name, heads[0], heads[1])
	default:
		return nil
	}
}

// checkNoneDoubled refuses to merge a history with a rewritten copy of itself.
func (x *exchange) checkNoneDoubled(ctx context.Context, name string, a, b refs.ID) error {
	inA, err := x.deliveredBeyond(ctx, name, a, b)
	if err != nil || len(inA) == 0 {
		return err
	}
	inB, err := x.deliveredBeyond(ctx, name, b, a)
	for _, identity := range slices.Sorted(maps.Keys(inB)) {
		if copied, both := inA[identity]; both && copied != inB[identity] {
			return fault.Damaged.Errorf("messages %s and %s are the same mail, so another program has rewritten "+
				"'%s' here or on %s", format.ShortID(copied), format.ShortID(inB[identity]), name, x.remote).
				Hintf("delete the ref on the side that was rewritten, and the next sync sends it the other's")
		}
	}
	return err
}

// deliveredBeyond gives the messages that tip delivers after it parts from other, by their
// identity and dates. Git's tools keep the dates, and a copy made to correct them is no rewrite.
func (x *exchange) deliveredBeyond(ctx context.Context, name string, tip, other refs.ID) (map[string]refs.ID, error) {
	entries, err := x.ledger.Entries(ctx, name, other, tip)
	if err != nil {
		return nil, err
	}
	found := map[string]refs.ID{}
	for batch := range slices.Chunk(entries, 256) {
		var ids []refs.ID
		for _, entry := range batch {
			if entry.Message != "" {
				ids = append(ids, entry.MessageCommit())
			}
		}
		messages, err := x.ledger.Messages(ctx, name, ids)
		if err != nil {
			return nil, err
		}
		for _, message := range messages {
			if message != nil {
				found[fmt.Sprint(message.Identity(), message.Sent, message.Date)] = message.ID
			}
		}
	}
	return found, nil
}
