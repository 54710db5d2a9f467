package refs

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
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
	return only(found, names), err
}

// list starts a new git each time, because a long-lived one can miss a repack
// of the refs. A reftable's list of tables changes with every update, so there
// the last answer stands until it does.
func (b *plumbing) list(ctx context.Context) (map[string]ID, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	r := b.repo
	var tables []byte
	if r.usesReftable() {
		tables, _ = readFile(b.tablesPath())
	}
	if len(tables) > 0 && bytes.Equal(tables, b.tables) {
		return maps.Clone(b.listed), nil
	}
	out, err := Output(r.Plumbing(ctx, "for-each-ref", "--format=%(refname) %(objectname) %(symref)", r.RefName("")))
	if err == nil && r.usesFiles() {
		err = b.checkPacked(ctx)
	}
	if mentions(err, "packed-refs", "reftable", "missing object") {
		return nil, fmt.Errorf("%w: %w", ErrBrokenRefs, err)
	}
	if err != nil {
		return nil, err
	}
	if len(out) == 0 && len(tables) > 0 {
		if err := b.checkTables(ctx); err != nil {
			return nil, err
		}
	}
	b.listed = parseRefList(string(out), r.RefName(""))
	if r.usesFiles() {
		r.addUnlisted(b.listed)
	}
	b.tables = tables
	return maps.Clone(b.listed), nil
}

// checkPacked has git read all of an unusual packed-refs. Its search for some refs can step over a damaged line.
func (b *plumbing) checkPacked(ctx context.Context) error {
	if _, err := readPackedRefs(b.repo.refStoreDir(), b.repo.RefName("")); !errors.Is(err, errUnusual) {
		return nil
	}
	_, err := Output(b.repo.Plumbing(ctx, "for-each-ref", "--format="))
	return err
}

// checkTables asks about one ref, because git lists a damaged reftable as if it were empty.
func (b *plumbing) checkTables(ctx context.Context) error {
	const lookUpFailed = 1
	cmd := b.repo.Plumbing(ctx, "show-ref", "--exists", b.repo.RefName("none"))
	if _, err := Output(cmd); err != nil && cmd.ProcessState.ExitCode() == lookUpFailed {
		return fmt.Errorf("%w: git cannot read the tables that %s lists", ErrBrokenRefs, b.tablesPath())
	}
	return ctx.Err()
}

func parseRefList(out, prefix string) map[string]ID {
	listed := map[string]ID{}
	for line := range strings.Lines(out) {
		// Names may hold any space but ASCII's.
		line = strings.TrimRight(strings.TrimPrefix(line, prefix), " \n")
		fields := strings.Split(line, " ")
		switch len(fields) {
		case 2:
			listed[fields[0]] = ID(fields[1])
		case 3:
			listed[fields[0]] = NotAnID
		}
	}
	return directRefs(listed)
}

func (b *plumbing) tablesPath() string {
	return filepath.Join(b.repo.refStoreDir(), "reftable", "tables.list")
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
	// Git would make the folder too, but not flush its name.
	if err := r.makeDir(r.refsDir()); err != nil {
		return err
	}
	flushIntent := []job{w.intent.flush()}
	if needsPack(w.objects) {
		return r.storePack(ctx, w, flushIntent)
	}
	if err := r.flushRound(flushIntent); err != nil || len(w.objects) == 0 {
		return err
	}
	unflushed := map[string]bool{r.objectsDir(): true}
	for _, object := range w.objects {
		path := r.loosePath(object.ID)
		unflushed[filepath.Dir(path)] = true
		// Git keeps a copy that is already there, which its writer may not have flushed.
		if exists(path) {
			unflushed[path] = true
		}
	}
	if err := b.unpack(ctx, w); err != nil {
		return err
	}
	if r.Borrows() {
		// Git has stored nothing that the lender has, and the lender may prune it.
		if err := r.storeLoose(w.objects, nil); err != nil {
			return err
		}
	}
	return r.flushAll(unflushed)
}

// unpack has git store the objects loose. Git gives up if a repack removes an
// empty folder just as git has made it, and is then asked again.
func (b *plumbing) unpack(ctx context.Context, w *write) error {
	for tries := 1; ; tries++ {
		_, err := b.repo.feedPack(ctx, w, "unpack-objects", "-q")
		if err == nil || tries == 5 || !strings.Contains(err.Error(), "No such file or directory") {
			return err
		}
	}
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

// publish tries more than once, because git refuses now and then while `git
// pack-refs` runs. Git can also fail after it has moved some refs, or all.
func (b *plumbing) publish(ctx context.Context, w *write) error {
	defer w.dismissUpdater()
	moves := w.moves
	for tries := 1; len(moves) > 0; tries++ {
		if w.lock.lost() {
			return errLockLost
		}
		refusal := b.updateRefs(ctx, w, b.script(moves))
		if refusal == nil {
			break
		}
		now, err := b.readRefs(ctx, movedNames(w.moves))
		if err != nil {
			return errors.Join(refusal, err)
		}
		moves = slices.DeleteFunc(slices.Clone(w.moves), func(m move) bool { return now[m.Name] == m.New })
		changed := slices.ContainsFunc(moves, func(m move) bool { return now[m.Name] != m.Old })
		if changed && len(moves) == len(w.moves) {
			return errRefChanged
		}
		if len(moves) == len(w.moves) && mentions(refusal, "nonexistent object") {
			return fmt.Errorf("%w: %w", errPruned, refusal)
		}
		var busy *BusyError
		refusal = b.explain(refusal)
		if changed || errors.As(refusal, &busy) || tries == 3 {
			return refusal
		}
	}
	return b.repo.flushAll(b.changedDirs(w.moves))
}

func (b *plumbing) script(moves []move) string {
	var script strings.Builder
	for _, m := range moves {
		name := b.repo.RefName(m.Name)
		switch {
		case m.Old == "":
			fmt.Fprintf(&script, "create %s %s\n", name, m.New)
		case m.New == "":
			fmt.Fprintf(&script, "delete %s %s\n", name, m.Old)
		default:
			fmt.Fprintf(&script, "update %s %s %s\n", name, m.New, m.Old)
		}
	}
	return "start\n" + script.String() + "commit\n"
}

// changedDirs lists the folders that git changes for the moves, and does not flush.
func (b *plumbing) changedDirs(moves []move) map[string]bool {
	r := b.repo
	dirs := map[string]bool{r.refsDir(): true}
	for _, m := range moves {
		switch {
		case r.usesReftable():
		case m.Old == "":
			dirs[filepath.Dir(r.refsDir())] = true
		case m.New == "":
			dirs[r.refStoreDir()] = true
		}
	}
	return dirs
}

// explain turns git's words into the errors that the in-process path gives.
func (b *plumbing) explain(refusal error) error {
	said := refusal.Error()
	if held := regexp.MustCompile(`Unable to create '(.+\.lock)': File exists`).FindStringSubmatch(said); held != nil {
		return &BusyError{Path: filepath.Clean(held[1])}
	}
	if lock := b.tablesPath() + ".lock"; strings.Contains(said, "cannot lock references") && exists(lock) {
		return &BusyError{Path: lock}
	}
	if strings.Contains(said, "Read-only file system") || strings.Contains(said, "Permission denied") {
		return fmt.Errorf("%w: %w", ErrReadOnly, refusal)
	}
	return refusal
}
