package claim

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"git-mail/gitmail/internal/presence"
	"git-mail/refs"
)

// memoGrace is how long a memo is kept after it was written, even with no live
// session. While a session is being cleared it has none.
const memoGrace = 10 * time.Minute

// changeSet is the files that one live session, with its subagents, has changed in one worktree.
type changeSet struct {
	*memo
	owner *presence.Session
}

// branch gives the branch that the worktree is on now, or "". It starts no process.
func (s *changeSet) branch() string {
	head := firstLine(filepath.Join(cmp.Or(gitDirOf(s.WorkTree), s.WorkTree), "HEAD"))
	branch, onBranch := strings.CutPrefix(head, "ref: refs/heads/")
	inReftable := branch == ".invalid"
	switch {
	case onBranch && !inReftable:
		return branch
	case inReftable && s.owner.WorkTree == s.WorkTree:
		return s.owner.Branch
	default:
		return ""
	}
}

func inWorkTree(sets []*changeSet, workTree string) bool {
	return slices.ContainsFunc(sets, func(s *changeSet) bool { return s.WorkTree == workTree })
}

// changes is what the live sessions have changed, as one writer sees it.
type changes struct {
	repo *refs.Repo
	sets []*changeSet
	// stale are the memos of sessions that have ended.
	stale []*memo

	// writer is nil unless it is live. Its changes count as those of root.
	writer, root *presence.Session
	warnings     *memo
	// warned holds the items of warnings once they are needed, and newlyWarned those to add to it.
	warned      map[string]bool
	newlyWarned []string
}

// loadChanges needs no lock. The writer may be "".
func loadChanges(repo *refs.Repo, writer string) *changes {
	live := sessions(presence.Live(repo))
	c := &changes{repo: repo, writer: live.named(writer), warnings: newMemo("", false)}
	if c.writer != nil {
		c.root = live.rootOf(c.writer)
	}
	for _, m := range loadMemos(repo) {
		owner := live.ownerOf(m)
		switch {
		case owner != nil && m.WorkTree == "":
			if owner == c.writer {
				c.warnings = m
			}
		case owner != nil && exists(m.WorkTree):
			c.sets = append(c.sets, &changeSet{memo: m, owner: owner})
		case time.Since(m.Written).Abs() > memoGrace:
			c.stale = append(c.stale, m)
		}
	}
	slices.SortFunc(c.sets, func(a, b *changeSet) int {
		return cmp.Or(cmp.Compare(a.owner.Actor, b.owner.Actor), cmp.Compare(a.WorkTree, b.WorkTree))
	})
	return c
}

// rivals gives, for each of files, the others' changes to it in other worktrees.
// A writer with no session has none, since it could not be warned just once.
func (c *changes) rivals(files []area) [][]*changeSet {
	found := make([][]*changeSet, len(files))
	if c.writer == nil {
		return found
	}
	places := map[string][]int{}
	for i, file := range files {
		name := file.folded().Base
		places[name] = append(places[name], i)
	}
	for _, set := range c.sets {
		// Two subagents of one parent are rivals, as they are for claims.
		isOwn := set.owner == c.writer || set.owner == c.root && set.Editor == c.writer.ID
		if isOwn || !slices.ContainsFunc(files, func(file area) bool { return file.WorkTree != set.WorkTree }) {
			continue
		}
		for name := range set.items(c.repo) {
			for _, i := range places[foldName(name, set.Fold)] {
				if files[i].WorkTree != set.WorkTree {
					found[i] = append(found[i], set)
				}
			}
		}
	}
	return found
}

// warnOnce reports whether the writer has yet to be warned of a rival's change to a file.
func (c *changes) warnOnce(rival *changeSet, file area) bool {
	if c.warned == nil {
		c.warned = setOf(slices.Collect(c.warnings.items(c.repo)))
	}
	sum := sha256.Sum256([]byte(rival.name + file.folded().Base))
	warning := hex.EncodeToString(sum[:6])
	if c.warned[warning] {
		return false
	}
	c.warned[warning] = true
	c.newlyWarned = append(c.newlyWarned, warning)
	return true
}

// record saves that the writer has changed files, and what it was warned of. It needs the claims' lock.
func (c *changes) record(files []area) error {
	if c.writer == nil {
		return nil
	}
	var failures []error
	names := map[area][]string{}
	for _, file := range files {
		top := area{WorkTree: file.WorkTree, Fold: file.Fold}
		names[top] = append(names[top], file.Base)
	}
	for top, changed := range names {
		failures = append(failures, c.ownMemo(top).add(c.repo, authorOf(c.root), c.writer.ID, changed))
	}
	if len(c.newlyWarned) > 0 {
		failures = append(failures, c.warnings.add(c.repo, authorOf(c.writer), c.writer.ID, c.newlyWarned))
	}
	for _, m := range c.stale {
		failures = append(failures, os.Remove(m.path(c.repo)))
	}
	return errors.Join(failures...)
}

func (c *changes) ownMemo(top area) *memo {
	for _, set := range c.sets {
		if set.owner == c.root && set.WorkTree == top.WorkTree {
			return set.memo
		}
	}
	return newMemo(top.WorkTree, top.Fold)
}
