package refs

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// plumbing works through git's own commands, and so serves any repository.
type plumbing struct {
	repo *Repo

	mu sync.Mutex
	// listed is the namespace as of the reftable stack named by tables.
	listed map[string]ID
	tables []byte
}

func (*plumbing) readLoose(ID, bool) (Object, bool) { return Object{}, false }

func (b *plumbing) readRefs(ctx context.Context, names []string) (map[string]ID, error) {
	found, err := b.list(ctx)
	if names != nil {
		maps.DeleteFunc(found, func(name string, _ ID) bool { return !slices.Contains(names, name) })
	}
	return found, err
}

// list starts a new git each time, because a long-lived one can miss a repack
// of the refs. A reftable's list of tables changes with every update, so there
// the last answer stands until it does.
func (b *plumbing) list(ctx context.Context) (map[string]ID, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	r := b.repo
	tables, _ := os.ReadFile(filepath.Join(r.CommonDir(), "reftable", "tables.list"))
	if len(tables) > 0 && bytes.Equal(tables, b.tables) {
		return maps.Clone(b.listed), nil
	}
	out, err := Output(r.Plumbing(ctx, "for-each-ref", "--format=%(refname) %(objectname) %(symref)", r.RefName("")))
	if err != nil {
		return nil, err
	}
	listed := map[string]ID{}
	for line := range strings.Lines(string(out)) {
		switch fields := strings.Fields(strings.TrimPrefix(line, r.RefName(""))); len(fields) {
		case 2:
			listed[fields[0]] = ID(fields[1])
		case 3:
			listed[fields[0]] = NotAnID
		}
	}
	b.listed, b.tables = directRefs(listed), tables
	return maps.Clone(b.listed), nil
}

func (b *plumbing) head(ctx context.Context) (branch string, commit ID) {
	ask := func(args ...string) string {
		out, _ := Output(gitCommand(ctx, b.repo.GitDir(), args...))
		return strings.TrimSpace(string(out))
	}
	var wait sync.WaitGroup
	wait.Go(func() { branch = strings.TrimPrefix(ask("symbolic-ref", "--quiet", "HEAD"), "refs/heads/") })
	commit = ID(ask("rev-parse", "--quiet", "--verify", "HEAD"))
	wait.Wait()
	return branch, commit
}

func (b *plumbing) stage(ctx context.Context, w *write) error {
	r := b.repo
	if err := r.CheckWritable(); err != nil {
		return err
	}
	if err := w.intent.flush(); err != nil || len(w.objects) == 0 {
		return err
	}
	if needsPack(w.objects) {
		return r.storePack(ctx, w)
	}
	if err := r.feedPack(ctx, w, "unpack-objects", "-q"); err != nil {
		return err
	}
	dirs := map[string]bool{r.objectsDir(): true}
	for _, object := range w.objects {
		dirs[filepath.Dir(r.loosePath(object.ID))] = true
	}
	return flushDirs(dirs)
}

// CheckWritable gives [ErrReadOnly] if one of [Repo.WritableDirs] cannot be
// written, or made.
func (r *Repo) CheckWritable() error {
	for _, dir := range r.WritableDirs() {
		if !exists(dir) {
			dir = filepath.Dir(dir)
		}
		if err := checkWritable(dir); err != nil {
			return markReadOnly(err)
		}
	}
	return nil
}

func (b *plumbing) publish(ctx context.Context, w *write) error {
	r := b.repo
	dirs := map[string]bool{r.refsDir(): true, filepath.Dir(r.refsDir()): true}
	script := "start\n"
	for _, m := range w.moves {
		switch name := r.RefName(m.Name); {
		case m.Old == "":
			script += fmt.Sprintf("create %s %s\n", name, m.New)
		case m.New == "":
			script += fmt.Sprintf("delete %s %s\n", name, m.Old)
			dirs[r.CommonDir()] = true
		default:
			script += fmt.Sprintf("update %s %s %s\n", name, m.New, m.Old)
		}
	}
	var err error
	// Git refuses now and then while `git pack-refs` runs.
	for range 3 {
		if err = b.updateRefs(ctx, w.lock, script+"commit\n"); err == nil {
			return flushDirs(dirs)
		}
		if moved := r.checkUnmoved(ctx, w.moves); moved != nil {
			return errors.Join(moved, err)
		}
	}
	return explainRefusal(err)
}

// updateRefs runs a `git update-ref` that outlives us: it has its own session,
// shares the write lock, and writes to no pipe. Killed halfway, it would leave
// locks that block the user's commits. If we die before it has read the whole
// script, it finds no "commit" and does nothing.
func (b *plumbing) updateRefs(ctx context.Context, lock *Lock, script string) error {
	log, err := b.repo.openState(b.repo.StatePath("update-ref.log"))
	if err != nil {
		return err
	}
	defer log.Close()
	if err := log.Truncate(0); err != nil {
		return err
	}
	cmd := b.repo.Plumbing(ctx, "update-ref", "--no-deref", "--stdin")
	cmd.Stdin, cmd.Stderr = strings.NewReader(script), log
	detach(cmd, lock.file)
	err = cmd.Run()
	said, _ := io.ReadAll(io.NewSectionReader(log, 0, 4096))
	return gitError(cmd, said, err)
}

// explainRefusal turns git's words into the errors that the in-process path gives.
func explainRefusal(err error) error {
	said := err.Error()
	if held := regexp.MustCompile(`Unable to create '(.+\.lock)': File exists`).FindStringSubmatch(said); held != nil {
		return &BusyError{Path: held[1]}
	}
	if strings.Contains(said, "Read-only file system") || strings.Contains(said, "Permission denied") {
		return fmt.Errorf("%w: %w", ErrReadOnly, err)
	}
	return err
}
