package claim

import (
	"cmp"
	"slices"

	"git-mail/gitmail"
)

// Overlap is a file that live sessions have changed in more than one worktree.
type Overlap struct {
	// Path is relative to each worktree, with forward slashes.
	Path    string
	Changes []Change
}

// Change says who changed a file, and where. A subagent's change counts as its parent's.
type Change struct {
	Actor, WorkTree string
	// Branch is the one that WorkTree is on now, or "".
	Branch string
}

// Overlaps gives, by path, the files that writes which passed [Guard] have changed
// in more than one worktree. If paths are given, it gives those that they cover.
func Overlaps(store *gitmail.Store, paths Paths) ([]Overlap, error) {
	repo := store.Repository()
	areas, err := paths.areas(repo)
	if err != nil {
		return nil, err
	}
	wanted := newMatcher(areas)
	byName := map[string]Overlap{}
	for _, set := range loadChanges(repo, "").sets {
		change := Change{Actor: set.owner.Actor, WorkTree: set.WorkTree, Branch: set.branch()}
		for name := range set.items(repo) {
			folded := foldName(name, set.Fold)
			changes := byName[folded].Changes
			if wanted.covers(area{Base: name, Fold: set.Fold}) && !slices.Contains(changes, change) {
				byName[folded] = Overlap{Path: name, Changes: append(changes, change)}
			}
		}
	}
	var overlaps []Overlap
	for _, o := range byName {
		if slices.ContainsFunc(o.Changes, func(c Change) bool { return c.WorkTree != o.Changes[0].WorkTree }) {
			overlaps = append(overlaps, o)
		}
	}
	slices.SortFunc(overlaps, func(a, b Overlap) int { return cmp.Compare(a.Path, b.Path) })
	return overlaps, nil
}
