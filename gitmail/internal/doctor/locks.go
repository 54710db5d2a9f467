package doctor

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// staleLockAge is how long one of git's .lock files must have stood to count as left behind.
const staleLockAge = 2 * time.Second

// checkLocks looks for git's own .lock files, which do not say whose they are.
func (c *checkup) checkLocks(ctx context.Context) (string, error) {
	dir := c.repo.CommonDir()
	paths := []string{filepath.Join(dir, "packed-refs.lock"), filepath.Join(dir, "reftable", "tables.list.lock")}
	for _, name := range c.looseRefFiles() {
		// A ref's name never has a dot. Such a file is a writer's scratch, and in nobody's way.
		ref, isLock := strings.CutSuffix(name, ".lock")
		if isLock && !strings.Contains(ref, ".") {
			paths = append(paths, c.looseRefPath(name))
		}
	}
	for _, path := range paths {
		since, stale := isStale(ctx, path)
		if !stale {
			continue
		}
		when := since.UTC().Format(time.RFC3339)
		c.fault(fmt.Sprintf("%s has blocked writes since %s: a git process holds it, or was killed", path, when),
			"if no git process is running in this repository, remove that file")
	}
	return "no lock of git's is in the way", nil
}

// isStale waits until a lock file is old enough, and reports whether it is still there.
func isStale(ctx context.Context, path string) (since time.Time, stale bool) {
	before, err := os.Lstat(path)
	if err != nil {
		return since, false
	}
	select {
	case <-time.After(min(staleLockAge, time.Until(before.ModTime().Add(staleLockAge)))):
	case <-ctx.Done():
	}
	after, err := os.Lstat(path)
	return before.ModTime(), err == nil && after.ModTime().Equal(before.ModTime())
}
