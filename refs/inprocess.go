package refs

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// inProcess works on the files of a SHA-1 repository with file refs, by git's
// own rules, so that everyday commands start no process.
type inProcess struct{ repo *Repo }

// refLockPatience is the wait for one of git's .lock files. `git pack-refs`
// holds each for an instant.
const refLockPatience = 2 * time.Second

// stagedRefPath holds a ref's next value until it is linked to the ref's lock.
// It is beside the refs because a sandbox may mount each writable folder on its
// own, and it ends in .lock so that git passes over it.
func (r *Repo) stagedRefPath(i int) string {
	return r.refPath("staged." + strconv.Itoa(i) + ".lock")
}

func (b *inProcess) stage(ctx context.Context, w *write) error {
	r := b.repo
	jobs := []func() error{w.intent.flush}
	for i, m := range w.moves {
		jobs = append(jobs, func() error { return r.stageRef(r.stagedRefPath(i), m.New) })
	}
	if needsPack(w.objects) {
		if err := runAtOnce(jobs); err != nil {
			return err
		}
		return r.storePack(ctx, w)
	}
	return r.storeLoose(w.objects, jobs)
}

func (r *Repo) stageRef(path string, id ID) error {
	err := writeFlushed(path, []byte(id+"\n"), 0o666)
	switch {
	case errors.Is(err, os.ErrExist):
		// A leftover may be a link to a live ref, so it is never written to.
		err = os.Remove(path)
	case errors.Is(err, os.ErrNotExist):
		err = r.makeDir(r.refsDir())
	default:
		return err
	}
	if err != nil {
		return err
	}
	return writeFlushed(path, []byte(id+"\n"), 0o666)
}

// publish takes every ref's lock, checks the old values, and only then renames
// the locks into place.
func (b *inProcess) publish(ctx context.Context, w *write) error {
	r := b.repo
	if slices.ContainsFunc(w.moves, func(m move) bool { return m.New == "" }) {
		return b.publishThroughGit(ctx, w)
	}
	for i, m := range w.moves {
		err := b.lockRef(r.stagedRefPath(i), m)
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
		if err := r.renameRefLock(m); err != nil {
			return err
		}
	}
	return flush(r.refsDir())
}

// publishThroughGit serves deletions, which may rewrite packed-refs, and file
// systems that have no hard links.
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
	return os.Rename(path+".lock", path)
}

func (r *Repo) checkUnmoved(ctx context.Context, moves []move) error {
	now, err := r.backend.readRefs(ctx, movedNames(moves))
	if err == nil && slices.ContainsFunc(moves, func(m move) bool { return now[m.Name] != m.Old }) {
		return errRefChanged
	}
	return err
}

// readRefs reads loose refs before packed ones. `git pack-refs` moves a ref the
// same way, so a ref on the move is found in one place or the other.
func (b *inProcess) readRefs(_ context.Context, names []string) (map[string]ID, error) {
	r := b.repo
	all := names == nil
	if all {
		entries, err := os.ReadDir(r.refsDir())
		if err != nil && !errors.Is(err, os.ErrNotExist) {
			return nil, err
		}
		for _, entry := range entries {
			if name := entry.Name(); !strings.HasSuffix(name, ".lock") && name[0] != '.' {
				names = append(names, name)
			}
		}
	}
	found := make(map[string]ID, len(names))
	for _, name := range names {
		id, err := readLooseRef(r.refPath(name))
		if err != nil {
			return nil, err
		}
		if id != "" {
			found[name] = id
		}
	}
	if !all && len(found) == len(names) {
		return found, nil
	}
	packed, err := readPackedRefs(r.CommonDir(), r.RefName(""))
	for name, id := range directRefs(packed) {
		if found[name] == "" && (all || slices.Contains(names, name)) {
			found[name] = id
		}
	}
	return found, err
}

func readLooseRef(path string) (ID, error) {
	text, err := readFile(path)
	id := ID(strings.TrimSpace(string(text)))
	switch {
	case errors.Is(err, os.ErrNotExist):
		return "", nil
	case errors.Is(err, syscall.EISDIR):
		return NotAnID, nil
	case err != nil:
		return "", err
	case id.Valid():
		return id, nil
	default:
		return NotAnID, nil
	}
}

// directRefs turns refs in subfolders into their top folder, whose name no ref can take.
func directRefs(refs map[string]ID) map[string]ID {
	direct := make(map[string]ID, len(refs))
	for name, id := range refs {
		if folder, _, nested := strings.Cut(name, "/"); nested {
			direct[folder] = NotAnID
		} else {
			direct[name] = id
		}
	}
	return direct
}

func (b *inProcess) head(ctx context.Context) (branch string, commit ID) {
	r := b.repo
	text, _ := readFile(filepath.Join(r.GitDir(), "HEAD"))
	value := strings.TrimSpace(string(text))
	if ID(value).Valid() {
		return "", ID(value)
	}
	branch, ok := strings.CutPrefix(value, "ref: refs/heads/")
	commit, err := readLooseRef(filepath.Join(r.CommonDir(), "refs", "heads", filepath.FromSlash(branch)))
	if !ok || err != nil || commit == NotAnID {
		return (&plumbing{repo: r}).head(ctx)
	}
	if commit == "" {
		packed, _ := readPackedRefs(r.CommonDir(), "refs/heads/"+branch)
		commit = packed[""]
	}
	return branch, commit
}
