package doctor

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"git-mail/gitmail/internal/exchange"
)

// checkStore sees that a write could succeed.
func (c *checkup) checkStore(context.Context) (string, error) {
	_, err := c.ledger.SealKey()
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		c.fault(fmt.Sprintf("nothing can be sent, and no mail counts as the user's, without this clone's key: %v", err),
			"make that file readable")
	}
	err = c.repo.CheckWritable()
	c.writable = err == nil
	return c.repo.CommonDir() + " can be written", err
}

// checkWrites takes a turn as a writer, which waits for a live one and
// finishes the work of a dead one.
func (c *checkup) checkWrites(ctx context.Context) (string, error) {
	_, err := os.Stat(c.repo.StatePath())
	inUse := err == nil
	unfinished := c.repo.Unfinished()
	switch {
	case unfinished && !c.writable:
		c.fault("a write was interrupted, and cannot be finished from here",
			"readers allow for it; any command that can write will finish it")
	case unfinished:
		return "a write was under way or interrupted, and is now over", c.repo.Recover(ctx)
	case c.writable && inUse:
		c.sweepSyncs()
		return "none is unfinished", c.repo.Recover(ctx)
	}
	return "none is unfinished", nil
}

// sweepSyncs removes, in a repair, what a killed sync has left. It leaves a running sync alone.
func (c *checkup) sweepSyncs() {
	if !c.repair {
		return
	}
	lock, err := c.repo.TryLock(exchange.LockName)
	if err != nil {
		return
	}
	defer lock.Release()
	left, _ := fs.Glob(os.DirFS(c.repo.StatePath()), "exchange.*")
	c.repo.SweepExchanges()
	if len(left) > 0 {
		c.fixed("a sync that was killed had left files behind")
	}
}
