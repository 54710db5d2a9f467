package ledger

import (
	"context"
	"sync"
	"time"

	"git-mail/gitmail/internal/chain"
	"git-mail/gitmail/internal/format"
	"git-mail/gitmail/internal/retired"
	"git-mail/gitmail/internal/tips"
	"git-mail/refs"
)

// BatchSize is how many mailboxes one write takes on where thousands are to change.
// With more, other writers might give up waiting.
const BatchSize = 200

// LetOthersWrite is for the time between two batches. The lock does not go to whoever has waited longest.
func LetOthersWrite() { time.Sleep(50 * time.Millisecond) }

// Change is one atomic write to any number of chains.
type Change struct {
	Tx *refs.Tx
	// Now is the time of the write, in seconds since 1970.
	Now int64
	// Micros is the microsecond within that second.
	Micros int

	ledger  *Ledger
	writers map[string]*chain.Writer
	sealKey []byte
	placement
}

// Update runs build under the write lock and stores all that it wrote, or
// nothing. It may run build more than once.
func (l *Ledger) Update(ctx context.Context, build func(*Change) error) error {
	return l.Explain(l.Repo.Update(ctx, func(tx *refs.Tx) error {
		tx.Moved = l.noteMoves(context.WithoutCancel(ctx))
		now := l.Now()
		c := &Change{
			Tx:        tx,
			Now:       now.Unix(),
			Micros:    now.Nanosecond() / 1000,
			ledger:    l,
			writers:   map[string]*chain.Writer{},
			placement: newPlacement(),
		}
		if err := build(c); err != nil {
			return err
		}
		return c.place(ctx)
	}))
}

// noteMoves gives the function that records where one write leaves each chain.
func (l *Ledger) noteMoves(ctx context.Context) func(name string, from, to refs.ID) {
	// This starts git, and a write may remove thousands of refs.
	rewrites := sync.OnceValue(func() tips.Rewrites {
		found, _ := tips.FindRewrites(ctx, l.Repo)
		return found
	})
	return func(name string, from, to refs.ID) {
		l.Wrote.Store(true)
		switch {
		case name == format.RetiredRef:
			retired.NoteMove(l.Repo, to)
		case !format.IsChain(name):
		case to == "":
			tips.Forget(l.Repo, name, rewrites())
		default:
			tips.Note(ctx, l.Repo, name, from, to)
		}
	}
}

// Chain gives the writer of the named chain. To write to a retired mailbox brings it back.
func (c *Change) Chain(ctx context.Context, name string) (*chain.Writer, error) {
	if writer, ok := c.writers[name]; ok {
		return writer, nil
	}
	tip, err := c.TipOf(ctx, name)
	if err != nil {
		return nil, err
	}
	writer, err := chain.NewWriterAt(ctx, c.Tx, name, tip, c.Now)
	if err != nil {
		return nil, err
	}
	c.writers[name] = writer
	return writer, nil
}
