package refs

import (
	"context"
	"os"
	"strings"
)

// Unfinished reports whether a write is under way or was interrupted.
func (r *Repo) Unfinished() bool {
	_, pending := r.peekIntent()
	return pending != nil
}

// Recover completes an interrupted write if any of its refs moved, and drops it
// otherwise. Every update does this first, and so does any read that can.
func (r *Repo) Recover(ctx context.Context) error {
	return r.Update(ctx, func(*Tx) error { return nil })
}

// tryRecover is [Repo.Recover] for a reader: it does nothing while the writer
// lives, or where it cannot write.
func (r *Repo) tryRecover(ctx context.Context) bool {
	lock, err := r.TryLock(writeLockName)
	if err != nil {
		return false
	}
	defer lock.Release()
	_, err = r.updateLocked(ctx, lock, func(*Tx) error { return nil })
	return err == nil
}

// finish deals with the write that the intent file leaves pending, if any. It
// may itself be interrupted at any point.
func (r *Repo) finish(ctx context.Context, lock *Lock, file *intentFile) error {
	_, record := file.read()
	if record == nil {
		return nil
	}
	ctx = context.WithoutCancel(ctx)
	now, err := r.backend.readRefs(ctx, record.names())
	if err != nil {
		return err
	}
	if record.tookEffect(now) {
		if err := r.rollForward(ctx, &write{lock: lock, intent: file, objects: record.Objects, moves: r.outstanding(record, now)}); err != nil {
			return err
		}
	}
	r.removeRefLocks(record)
	r.retire(file, record)
	return nil
}

func (r *Repo) rollForward(ctx context.Context, w *write) error {
	if len(w.moves) == 0 {
		return flushDirs(map[string]bool{r.refsDir(): true})
	}
	if err := r.backend.stage(ctx, w); err != nil {
		return err
	}
	var whole []move
	for _, m := range w.moves {
		ok, err := r.isConnected(ctx, m)
		if err != nil {
			return err
		}
		if ok {
			whole = append(whole, m)
		}
	}
	if len(whole) < len(w.moves) {
		return r.rollForward(ctx, &write{lock: w.lock, intent: w.intent, moves: whole})
	}
	if _, direct := r.backend.(*inProcess); !direct {
		r.removeRefLocks(&intent{Moves: w.moves})
	}
	return r.backend.publish(ctx, w)
}

// outstanding lists the moves of a committed write that are still to be made.
// It leaves out a ref that someone has since moved or deleted. A ref that was
// to be created and is absent counts as deleted unless its lock is still there.
func (r *Repo) outstanding(record *intent, now map[string]ID) []move {
	var moves []move
	for _, m := range record.Moves {
		if now[m.Name] == m.Old && (m.Old != "" || r.ownsRefLock(m)) {
			moves = append(moves, m)
		}
	}
	return moves
}

// isConnected reports whether all that a move would make reachable is on disk.
func (r *Repo) isConnected(ctx context.Context, m move) (bool, error) {
	if m.New == "" {
		return true, nil
	}
	args := []string{"rev-list", "--objects", "--quiet", string(m.New)}
	if m.Old != "" {
		args = append(args, "^"+string(m.Old))
	}
	cmd := r.Plumbing(ctx, append(args, "--")...)
	_, err := Output(cmd)
	if err != nil && (cmd.ProcessState == nil || !cmd.ProcessState.Exited()) {
		return false, err
	}
	return err == nil, nil
}

// ownsRefLock reports whether the ref's .lock file is the one made for m. It
// holds m's new hash from the moment it exists, and only m's writer knew that hash.
func (r *Repo) ownsRefLock(m move) bool {
	text, err := os.ReadFile(r.refPath(m.Name) + ".lock")
	return err == nil && m.New != "" && ID(strings.TrimSpace(string(text))) == m.New
}

// removeRefLocks removes the files that a write made in the refs folder.
func (r *Repo) removeRefLocks(record *intent) {
	for i, m := range record.Moves {
		_ = os.Remove(r.stagedRefPath(i))
		if r.ownsRefLock(m) {
			_ = os.Remove(r.refPath(m.Name) + ".lock")
		}
	}
}
