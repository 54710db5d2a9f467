package refs

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
)

// inProcess works on the files of a repository with file refs, by git's
// own rules, so that everyday commands start no process.
type inProcess struct{ repo *Repo }

// refLockPatience is the wait for one of git's .lock files. `git pack-refs`
// holds each for an instant.
const refLockPatience = 2 * time.Second

const stagedPrefix = "staged."

// stagedRefPath holds a ref's next value until it is linked to the ref's lock.
// It is beside the refs because a sandbox may mount each writable folder on its
// own, and it ends in .lock so that git passes over it. Its name says what it
// holds, so that no write can publish another's value.
func (r *Repo) stagedRefPath(i int, m move) string {
	return r.refPath(fmt.Sprintf("%s%d.%.12s.lock", stagedPrefix, i, m.New))
}

func (b *inProcess) stage(ctx context.Context, w *write) error {
	r := b.repo
	jobs := []job{w.intent.flush()}
	if slices.ContainsFunc(w.moves, func(m move) bool { return m.New == "" }) {
		// Git will move these refs, and has no use for staged values.
		return r.storeObjects(ctx, w, jobs)
	}
	for i, m := range w.moves {
		jobs = append(jobs, func() (func() error, error) { return r.stageRef(r.stagedRefPath(i, m), m.New) })
	}
	return r.storeObjects(ctx, w, jobs)
}

// storeObjects makes a write's objects durable in two rounds of flushes, the first of which runs jobs too.
func (r *Repo) storeObjects(ctx context.Context, w *write, jobs []job) error {
	if needsPack(w.objects) {
		return r.storePack(ctx, w, jobs)
	}
	return r.storeLoose(w.objects, jobs)
}

func (r *Repo) stageRef(path string, id ID) (send func() error, err error) {
	send, err = r.writeNew(path, []byte(id+"\n"), 0o666, r.Share)
	switch {
	case errors.Is(err, os.ErrExist):
		// A leftover may be a link to a live ref, so it is never written to.
		err = os.Remove(path)
	case errors.Is(err, os.ErrNotExist):
		err = r.makeDir(r.refsDir())
	default:
		return send, err
	}
	if err != nil {
		return nil, err
	}
	return r.writeNew(path, []byte(id+"\n"), 0o666, r.Share)
}

// publish takes every ref's lock, checks the old values, and only then renames
// the locks into place.
func (b *inProcess) publish(ctx context.Context, w *write) error {
	r := b.repo
	needsGit := func(m move) bool { return m.New == "" || isFolder(r.refPath(m.Name)) }
	if slices.ContainsFunc(w.moves, needsGit) {
		return b.publishThroughGit(ctx, w)
	}
	if w.lock.lost() {
		return errLockLost
	}
	for i, m := range w.moves {
		err := b.lockRef(r.stagedRefPath(i, m), m)
		if errors.Is(err, errors.ErrUnsupported) || errors.Is(err, syscall.EPERM) {
			return b.publishThroughGit(ctx, w)
		}
		if err != nil {
			return err
		}
	}
	if err := r.checkUnmoved(ctx, w.moves); err != nil {
		return err
	}
	for _, m := range w.moves {
		if w.lock.lost() {
			return errLockLost
		}
		if err := r.renameRefLock(m); err != nil {
			return err
		}
		w.tookEffect = true
	}
	return r.flush(r.refsDir())
}

// publishThroughGit serves deletions, which may rewrite packed-refs, refs with an
// empty folder in their place, and file systems that have no hard links.
func (b *inProcess) publishThroughGit(ctx context.Context, w *write) error {
	if err := b.repo.removeRefLocks(w.moves); err != nil {
		return err
	}
	return (&plumbing{repo: b.repo}).publish(ctx, w)
}

func (b *inProcess) lockRef(staged string, m move) error {
	lock := b.repo.refPath(m.Name) + ".lock"
	deadline := time.Now().Add(refLockPatience)
	for {
		err := os.Link(staged, lock)
		switch {
		case err == nil:
			return os.Remove(staged)
		case !errors.Is(err, os.ErrExist):
			return err
		case time.Now().After(deadline):
			return &BusyError{Path: lock}
		}
		time.Sleep(time.Millisecond)
	}
}

func (r *Repo) renameRefLock(m move) error {
	path := r.refPath(m.Name)
	// Freeing the file that is replaced can wait for the disk, so it is kept open
	// and freed beside the rest of the write. Windows replaces no open file.
	if runtime.GOOS != "windows" {
		if replaced, err := openFile(path, os.O_RDONLY, 0); err == nil {
			defer func() { go replaced.Close() }()
		}
	}
	return rename(path+".lock", path)
}

func (r *Repo) checkUnmoved(ctx context.Context, moves []move) error {
	now, err := r.backend().readRefs(ctx, movedNames(moves))
	if err == nil && slices.ContainsFunc(moves, func(m move) bool { return now[m.Name] != m.Old }) {
		return errRefChanged
	}
	return err
}

func (b *inProcess) head(ctx context.Context) (branch string, commit ID) {
	r := b.repo
	text, _ := readFile(filepath.Join(r.GitDir(), "HEAD"))
	value := strings.TrimSpace(string(text))
	if ID(value).Valid() {
		return "", ID(value)
	}
	branch, ok := strings.CutPrefix(value, "ref: refs/heads/")
	commit, err := r.readLooseRef(filepath.Join(r.CommonDir(), "refs", "heads", filepath.FromSlash(branch)))
	if !ok || err != nil {
		return (&plumbing{repo: r}).head(ctx)
	}
	if commit == "" {
		packed, _ := readPackedRefs(r.refStoreDir(), "refs/heads/"+branch)
		if i := slices.IndexFunc(packed, func(p packedRef) bool { return p.name == "refs/heads/"+branch }); i >= 0 {
			commit = packed[i].id
		}
	}
	return branch, commit
}
