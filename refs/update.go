package refs

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
)

// maxTries bounds how often one update starts again.
const maxTries = 5

// write is an update on its way to disk.
type write struct {
	lock     *Lock
	intent   *intentFile
	objects  []Object
	moves    []move
	progress func(done, total int)
	// updater, if not nil, was started while the write was staged.
	updater *updater
	// tookEffect is set once this process knows that it has moved a ref.
	tookEffect bool
}

// move is one ref's change. An empty Old creates the ref, an empty New deletes it.
type move struct {
	Name     string
	Old, New ID
}

// Update runs build under the write lock, then stores what it put and moves the
// refs that it set: all of them or none. If another program moves one of those
// refs meanwhile, or a [Repo.List] in build was wrong about one, build runs again on a new Tx.
//
// Any error but [ErrUnconfirmed] means that no ref moved.
func (r *Repo) Update(ctx context.Context, build func(*Tx) error) error {
	// Where the repository has gone, the lock's failure would not say so.
	if err := r.follow(ctx); err != nil {
		return err
	}
	for tries := 1; ; tries++ {
		lock, err := r.Lock(ctx, writeLockName)
		if err != nil {
			return err
		}
		stored, err := r.updateLocked(ctx, lock, build)
		lock.Release()
		if err == nil {
			r.maybeMaintain(stored)
			return nil
		}
		if !errors.Is(err, errLockLost) || errors.Is(err, ErrUnconfirmed) || tries == maxTries {
			return markReadOnly(r.markDiskFull(err))
		}
	}
}

func (r *Repo) updateLocked(ctx context.Context, lock *Lock, build func(*Tx) error) (stored []Object, err error) {
	if err := r.follow(ctx); err != nil {
		return nil, err
	}
	intent, err := r.openIntent()
	if err != nil {
		return nil, err
	}
	defer intent.close()
	r.heal(ctx)
	if err := r.finish(ctx, lock, intent); err != nil {
		return nil, fmt.Errorf("finishing an interrupted write: %w", err)
	}
	for range maxTries {
		r.recalled.Store(nil)
		tx := newTx(r)
		if err := build(tx); err != nil {
			return nil, err
		}
		w := &write{lock: lock, intent: intent, objects: tx.objects, progress: tx.Progress}
		w.moves, err = tx.moves(ctx)
		if err != nil || len(w.moves) == 0 {
			return nil, err
		}
		if r.wasMisled(w.moves) {
			r.ForgetListing()
			err = errRefChanged
			continue
		}
		err = r.commitInView(ctx, w)
		if err == nil {
			r.afterCommit(context.WithoutCancel(ctx), tx, w)
		}
		if !isOutdated(err) {
			return w.objects, err
		}
		r.heal(ctx)
	}
	return nil, err
}

// isOutdated reports whether a write moved no ref, and is to be worked out afresh.
func isOutdated(err error) bool {
	return (errors.Is(err, errRefChanged) || errors.Is(err, errPruned)) && !errors.Is(err, ErrUnconfirmed)
}

// commitInView is [Repo.commit] as the context's [Witness] sees it.
func (r *Repo) commitInView(ctx context.Context, w *write) error {
	witness := witnessOf(ctx)
	witness.committing.RLock()
	defer witness.committing.RUnlock()
	err := r.commit(ctx, w)
	if err == nil || errors.Is(err, ErrUnconfirmed) {
		witness.wrote.Store(true)
	}
	return err
}

// commit carries a write out. The first ref to move is its point of no return.
func (r *Repo) commit(ctx context.Context, w *write) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if w.lock.lost() {
		return errLockLost
	}
	defer r.followInLooseList(w)()
	store := r.store.Load()
	record := newIntent(w)
	err := w.intent.write(record)
	if err == nil {
		// This takes no time of its own, since staging mostly waits for the disk.
		var journaling sync.WaitGroup
		journaling.Go(func() { r.addToJournal(w) })
		err = store.backend.stage(ctx, w)
		journaling.Wait()
	}
	ctx = context.WithoutCancel(ctx)
	staged := err == nil
	if staged {
		err = store.backend.publish(ctx, w)
	}
	err = r.checkStoreStayed(ctx, store, w, err)
	switch {
	case w.lock.lost():
		return r.giveWay(ctx, w, err)
	case err == nil:
		r.retire(w.intent, record)
		return nil
	case staged && !isOutdated(err):
		if unconfirmed := r.checkNoEffect(ctx, w, err); unconfirmed != nil {
			return unconfirmed
		}
	}
	// Another try would overwrite the intent, which the next writer now needs.
	if leftover := r.cleanUp(w.intent, record); leftover != nil && isOutdated(err) {
		return leftover
	}
	return err
}

// checkStoreStayed gives the outcome of a write that began in store. If git has
// since moved the refs elsewhere, only what is there counts.
func (r *Repo) checkStoreStayed(ctx context.Context, store *refStore, w *write, outcome error) error {
	if err := r.follow(ctx); err != nil {
		return errors.Join(outcome, err)
	}
	if now := r.store.Load(); now.format == store.format && now.dir == store.dir {
		return outcome
	}
	found, err := r.backend().readRefs(ctx, movedNames(w.moves))
	switch {
	case err != nil:
		return err
	case !tookEffect(w.moves, found):
		return errRefChanged
	case slices.ContainsFunc(w.moves, func(m move) bool { return found[m.Name] != m.New }):
		return errors.New("git moved the refs to another store during the write")
	default:
		return nil
	}
}

// giveWay ends a write whose lock another process has taken. The intent is that
// process's now, and it has finished this write or dropped it.
func (r *Repo) giveWay(ctx context.Context, w *write, outcome error) error {
	if outcome == nil {
		return nil
	}
	now, err := r.backend().readRefs(ctx, movedNames(w.moves))
	if w.tookEffect || err != nil || tookEffect(w.moves, now) {
		return fmt.Errorf("%w: %w", ErrUnconfirmed, errLockLost)
	}
	if err := r.removeRefLocks(w.moves); err != nil {
		return err
	}
	return errLockLost
}

func (r *Repo) afterCommit(ctx context.Context, tx *Tx, w *write) {
	if w.lock.lost() {
		return
	}
	r.heal(ctx)
	r.forgetDropped(ctx, w)
	if tx.Moved != nil {
		for _, m := range w.moves {
			tx.Moved(m.Name, m.Old, m.New)
		}
	}
}

// checkNoEffect gives [ErrUnconfirmed] if a write that failed with cause has, or may have, moved a ref.
func (r *Repo) checkNoEffect(ctx context.Context, w *write, cause error) error {
	now, err := r.backend().readRefs(ctx, movedNames(w.moves))
	if err == nil && !tookEffect(w.moves, now) {
		return nil
	}
	if err == nil && slices.ContainsFunc(w.moves, func(m move) bool { return now[m.Name] != m.New }) {
		cause = errors.Join(cause, w.intent.markStalled())
	}
	return fmt.Errorf("%w: %w", ErrUnconfirmed, cause)
}

func movedNames(moves []move) []string {
	names := make([]string, len(moves))
	for i, m := range moves {
		names[i] = m.Name
	}
	return names
}

// tookEffect reports whether any ref has moved, which commits the whole write.
func tookEffect(moves []move, now map[string]ID) bool {
	return slices.ContainsFunc(moves, func(m move) bool { return now[m.Name] == m.New })
}
