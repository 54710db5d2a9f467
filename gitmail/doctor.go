package gitmail

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"git-mail/refs"
)

// Finding is one thing that [Store.Check] found.
type Finding struct {
	// Check is one of store, writes, locks, refs, mail, index and remotes.
	Check string
	// OK is false for a fault that remains.
	OK bool
	// Detail says what was found, and Hint what to do about it.
	Detail, Hint string
	// Fixed reports a fault that has just been put right.
	Fixed bool
}

// Check reads all the mail and looks for what could lose, block or publish it.
// Each check gives at least one finding. Like any reader, it finishes an
// interrupted write and refreshes indexes; it changes nothing else.
func (s *Store) Check(ctx context.Context) ([]Finding, error) {
	return (&checkup{store: s}).run(ctx)
}

// Repair is like [Store.Check], but also removes indexes that are wrong or
// whose mailboxes are gone, and what a killed sync has left. It never changes
// mail, another program's ref or lock, or a setting.
func (s *Store) Repair(ctx context.Context) ([]Finding, error) {
	return (&checkup{store: s, repair: true}).run(ctx)
}

// checkup is one run of the checks, in order. Each leaves what later ones need.
type checkup struct {
	store  *Store
	repair bool
	// found belongs to the check that is running.
	found []Finding

	writable bool
	// tips are all the refs in the namespace, and chains the names of the mailboxes and channels among them.
	tips   map[string]refs.ID
	chains []string
	// replayable are the chains whose entries are all whole, whatever their messages are.
	replayable []string
}

// maxFindings bounds one check's list: a lost pack can damage every message.
const maxFindings = 50

func (c *checkup) run(ctx context.Context) ([]Finding, error) {
	var all []Finding
	for _, check := range []struct {
		name string
		// run gives what to say if it has nothing else to report.
		run func(context.Context) (string, error)
	}{
		{"store", c.checkStore}, {"writes", c.checkWrites}, {"locks", c.checkLocks}, {"refs", c.checkRefs},
		{"mail", c.checkMail}, {"index", c.checkIndexes}, {"remotes", c.checkRemotes},
	} {
		c.found = nil
		summary, err := check.run(ctx)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		} else if err != nil {
			c.failed(err)
		} else if len(c.found) == 0 {
			c.found = []Finding{{OK: true, Detail: summary}}
		}
		if rest := c.found[min(len(c.found), maxFindings):]; len(rest) > 1 {
			ok := !slices.ContainsFunc(rest, func(f Finding) bool { return !f.OK })
			c.found = append(c.found[:maxFindings], Finding{OK: ok, Detail: fmt.Sprintf("and %d more", len(rest))})
		}
		for _, finding := range c.found {
			finding.Check = check.name
			all = append(all, finding)
		}
	}
	return all, nil
}

func (c *checkup) fault(detail, hint string) {
	c.found = append(c.found, Finding{Detail: detail, Hint: hint})
}

// failed reports an error as a fault, so that the other checks still run.
func (c *checkup) failed(err error) {
	err = c.store.Explain(err)
	hint := "check the folder's owner and permissions, and the repository with 'git fsck'"
	if known := (*Error)(nil); errors.As(err, &known) && known.Hint != doctorHint {
		hint = known.Hint
	}
	c.fault(err.Error(), hint)
}

func (c *checkup) checkStore(context.Context) (string, error) {
	repo := c.store.repo
	if _, err := c.store.readKey(); err != nil && !errors.Is(err, os.ErrNotExist) {
		c.fault(fmt.Sprintf("nothing can be sent, and no mail counts as the user's, without this clone's key: %v", err), "make that file readable")
	}
	err := repo.CheckWritable()
	c.writable = err == nil
	return repo.CommonDir() + " can be written", err
}

// checkWrites takes a turn as a writer, which waits for a live one and
// finishes the work of a dead one.
func (c *checkup) checkWrites(ctx context.Context) (string, error) {
	repo := c.store.repo
	_, unused := os.Stat(repo.StatePath())
	switch unfinished := repo.Unfinished(); {
	case unfinished && !c.writable:
		c.fault("a write was interrupted, and cannot be finished from here", "readers allow for it; any command that can write will finish it")
	case unfinished:
		return "a write was under way or interrupted, and is now over", repo.Recover(ctx)
	case c.writable && unused == nil:
		c.sweepSyncs()
		return "none is unfinished", repo.Recover(ctx)
	}
	return "none is unfinished", nil
}

// sweepSyncs does in a repair what the next sync would, unless one is running.
func (c *checkup) sweepSyncs() {
	if !c.repair {
		return
	}
	lock, err := c.store.repo.TryLock(syncLock)
	if err != nil {
		return
	}
	defer lock.Release()
	left, _ := fs.Glob(os.DirFS(c.store.repo.StatePath()), "exchange.*")
	if c.store.repo.SweepExchanges(); len(left) > 0 {
		c.found = append(c.found, Finding{OK: true, Fixed: true, Detail: "a sync that was killed had left files behind"})
	}
}

// lockPatience is how long one of git's .lock files must have stood to count as left behind.
const lockPatience = 2 * time.Second

// checkLocks looks for git's own .lock files, which do not say whose they are.
func (c *checkup) checkLocks(ctx context.Context) (string, error) {
	dir := c.store.repo.CommonDir()
	paths := []string{filepath.Join(dir, "packed-refs.lock"), filepath.Join(dir, "reftable", "tables.list.lock")}
	for _, name := range c.looseRefFiles() {
		// A ref's name never has a dot. Such a file is a writer's scratch, and in nobody's way.
		if ref, isLock := strings.CutSuffix(name, ".lock"); isLock && !strings.Contains(ref, ".") {
			paths = append(paths, c.looseRefPath(name))
		}
	}
	for _, path := range paths {
		if since, stuck := staysPut(ctx, path); stuck {
			c.fault(fmt.Sprintf("%s has blocked writes since %s: a git process holds it, or was killed", path, since.UTC().Format(time.RFC3339)),
				"if no git process is running in this repository, remove that file")
		}
	}
	return "no lock of git's is in the way", nil
}

func staysPut(ctx context.Context, path string) (since time.Time, stuck bool) {
	before, err := os.Lstat(path)
	if err != nil {
		return since, false
	}
	select {
	case <-time.After(min(lockPatience, time.Until(before.ModTime().Add(lockPatience)))):
	case <-ctx.Done():
	}
	after, err := os.Lstat(path)
	return before.ModTime(), err == nil && after.ModTime().Equal(before.ModTime())
}

func (c *checkup) looseRefPath(name string) string {
	return filepath.Join(c.store.repo.CommonDir(), filepath.FromSlash(c.store.repo.RefName(name)))
}

// looseRefFiles names the files in the namespace's folder. With reftable there are none.
func (c *checkup) looseRefFiles() (names []string) {
	entries, _ := os.ReadDir(c.looseRefPath(""))
	for _, entry := range entries {
		if !entry.IsDir() {
			names = append(names, entry.Name())
		}
	}
	return names
}

func counted(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}

// shellWord quotes text, if need be, for a command that a hint suggests.
func shellWord(text string) string {
	if strings.Trim(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+-./_") == "" {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
