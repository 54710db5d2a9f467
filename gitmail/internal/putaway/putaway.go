// Package putaway decides which mailboxes are retired, and retires them. Package
// ledger keeps each chain where its tip says, and so brings one back at any write.
package putaway

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"git-mail/gitmail/internal/chain"
	"git-mail/gitmail/internal/format"
	"git-mail/gitmail/internal/index"
	"git-mail/gitmail/internal/ledger"
	"git-mail/gitmail/internal/presence"
	"git-mail/refs"
)

// SuggestFrom is how many offline mailboxes it takes for retiring to be suggested.
const SuggestFrom = 300

// autoBatchSize is smaller than [ledger.BatchSize], since nobody waits for automatic retiring.
// It is not for a long backlog, where each of very many writes would read and write the whole journal.
const autoBatchSize = 25

// Query says which mailboxes to retire. Package gitmail describes the fields, and has cleaned the names.
type Query struct {
	Names    []string
	Inactive time.Duration
	Auto     bool
	DryRun   bool
}

// Result names, sorted, the mailboxes that were retired, and those of the query's names that had been before.
type Result struct{ Retired, Already []string }

// Retire retires mailboxes in batches, each a write of its own. Beside an error, the result says what was done.
func Retire(ctx context.Context, l *ledger.Ledger, query Query) (Result, error) {
	s := &selection{ledger: l, query: query, tips: map[string]refs.ID{}}
	if err := s.choose(ctx); err != nil {
		return Result{}, l.Explain(err)
	}
	result := Result{Already: s.already}
	names := slices.Sorted(maps.Keys(s.tips))
	if query.DryRun {
		result.Retired = names
		return result, nil
	}
	size := ledger.BatchSize
	if query.Auto && len(names) <= ledger.BatchSize {
		size = autoBatchSize
	}
	// In this order a write replaces few groups, and so leaves little for gc.
	slices.SortStableFunc(names, func(a, b string) int {
		return cmp.Compare(format.RetiredGroup(a), format.RetiredGroup(b))
	})
	done := 0
	for batch := range slices.Chunk(names, size) {
		if done > 0 {
			l.Progress("retiring", done, len(names))
			ledger.LetOthersWrite()
		}
		retired, err := s.retire(ctx, batch)
		if err != nil {
			return result, err
		}
		result.Retired = append(result.Retired, retired...)
		slices.Sort(result.Retired)
		done += len(batch)
	}
	if done > size {
		l.Progress("retiring", done, done)
	}
	return result, nil
}

// retire retires, in one write, those of the mailboxes that the query still selects.
func (s *selection) retire(ctx context.Context, names []string) ([]string, error) {
	var retired []string
	err := s.ledger.Update(ctx, func(c *ledger.Change) error {
		retired = nil
		listed, err := s.ledger.Repo.List(ctx)
		if err != nil {
			return err
		}
		for _, name := range names {
			tip := listed[name]
			// A new entry may be the owner's. If it is not, the next time will find the mailbox.
			mayBeActive := s.query.Inactive > 0 && tip != s.tips[name]
			if tip == "" || mayBeActive || isHeld(s.ledger.Repo, name) {
				continue
			}
			if err := retireAt(ctx, c, name, tip); err != nil {
				return err
			}
			retired = append(retired, name)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	for _, name := range retired {
		// An index that stays only takes up space.
		_ = index.Forget(s.ledger.Repo, name)
	}
	return retired, nil
}

func retireAt(ctx context.Context, c *ledger.Change, name string, tip refs.ID) error {
	writer, err := chain.NewWriterAt(ctx, c.Tx, name, tip, c.Now)
	if err != nil {
		return err
	}
	if writer.Entry.Kind != format.Retire {
		err = writer.Retire()
	}
	c.Move(name, writer.ID())
	return err
}

// isHeld reports whether a session has the mailbox, or is about to go on with it after being cleared.
func isHeld(repo *refs.Repo, name string) bool {
	session := presence.Anywhere(repo, name)
	return session.Live() || session.IsBeingCleared()
}

// BringBack brings a mailbox back if it is retired and the change has not written to it.
func BringBack(ctx context.Context, c *ledger.Change, name string) error {
	writer, err := c.Chain(ctx, name)
	if err != nil {
		return err
	}
	isRetired, err := chain.IsRetired(ctx, c.Tx, name, writer.ID())
	if err != nil || !isRetired {
		return err
	}
	return writer.Resume()
}

// BringBackLive brings back those of the mailboxes that another clone has retired while a session here holds them.
func BringBackLive(ctx context.Context, l *ledger.Ledger, pulled []string) error {
	if len(pulled) == 0 {
		return nil
	}
	for _, session := range presence.Live(l.Repo) {
		if !slices.Contains(pulled, session.Actor) {
			continue
		}
		_, isRetired, err := l.Locate(ctx, session.Actor)
		if err == nil && isRetired {
			err = l.Update(ctx, func(c *ledger.Change) error { return BringBack(ctx, c, session.Actor) })
		}
		if err != nil {
			return err
		}
	}
	return nil
}
