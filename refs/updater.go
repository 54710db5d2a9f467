package refs

import (
	"bytes"
	"context"
	"io"
	"os"
	"os/exec"
)

// logBlock is how much of what an updater says is kept.
const logBlock = 4096

// updater is a `git update-ref` that waits for its script, and outlives us: it has its own
// session, shares the write lock, and writes to no pipe. Killed halfway, it would leave
// locks that block the user's commits. If we die before it has read the whole
// script, it finds no "commit" and does nothing.
type updater struct {
	cmd    *exec.Cmd
	script io.WriteCloser
	log    *os.File
}

func (r *Repo) startUpdater(ctx context.Context, lock *Lock) (*updater, error) {
	log, err := r.openState(r.StatePath("update-ref.log"))
	if err != nil {
		return nil, err
	}
	u := &updater{cmd: r.Plumbing(context.WithoutCancel(ctx), "update-ref", "--no-deref", "--stdin"), log: log}
	if err := u.start(lock); err != nil {
		_ = log.Close()
		return nil, err
	}
	return u, nil
}

func (u *updater) start(lock *Lock) (err error) {
	// Blanking the file keeps its block, so that git can report a full disk.
	if _, err := u.log.WriteAt(make([]byte, logBlock), 0); err != nil {
		return err
	}
	u.script, err = u.cmd.StdinPipe()
	if err != nil {
		return err
	}
	u.cmd.Stderr = u.log
	detach(u.cmd, lock.file)
	return gitError(u.cmd, nil, u.cmd.Start())
}

// run gives git its script, and waits for it to end.
func (u *updater) run(script string) error {
	defer u.log.Close()
	_, unsent := io.WriteString(u.script, script)
	_ = u.script.Close()
	err := u.cmd.Wait()
	if err == nil {
		return unsent
	}
	said := make([]byte, logBlock)
	_, _ = u.log.ReadAt(said, 0)
	return gitError(u.cmd, bytes.TrimRight(said, "\x00"), err)
}

// updateRefs runs a script in the updater that waits for the write, or else in a new one.
func (b *plumbing) updateRefs(ctx context.Context, w *write, script string) (err error) {
	u := w.updater
	w.updater = nil
	if u == nil {
		u, err = b.repo.startUpdater(ctx, w.lock)
	}
	if err != nil {
		return err
	}
	return u.run(script)
}

// dismissUpdater ends an updater that was started for the write and is not needed.
func (w *write) dismissUpdater() {
	if w.updater != nil {
		_ = w.updater.run("")
		w.updater = nil
	}
}
