package claim

import (
	"iter"
	"strings"
)

// matcher finds which of many areas overlap another, without trying each: two
// areas overlap only if the base of one is at or below that of the other.
type matcher struct {
	shapes []shape
	// at and below give places in shapes: of those with a base, and of those below it.
	at, below map[string][]int
}

func newMatcher(areas []area) matcher {
	m := matcher{shapes: shapesOf(areas), at: map[string][]int{}, below: map[string][]int{}}
	for i, s := range m.shapes {
		m.at[s.Base] = append(m.at[s.Base], i)
		for folder := range foldersAbove(s.Base) {
			m.below[folder] = append(m.below[folder], i)
		}
	}
	return m
}

// overlapping gives the places of the areas that overlap a, whatever their worktree.
func (m matcher) overlapping(a area) []int {
	base := a.folded().Base
	var near []int
	near = append(near, m.at[base]...)
	near = append(near, m.below[base]...)
	for folder := range foldersAbove(base) {
		near = append(near, m.at[folder]...)
	}
	if len(near) == 0 {
		return nil
	}
	s := a.shape()
	var found []int
	for _, i := range near {
		if s.overlaps(m.shapes[i]) {
			found = append(found, i)
		}
	}
	return found
}

// covers reports whether any of the areas overlaps a. With no areas, everything is covered.
func (m matcher) covers(a area) bool { return len(m.shapes) == 0 || len(m.overlapping(a)) > 0 }

// foldersAbove yields the folders around a base, out to the top of the worktree.
func foldersAbove(base string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for base != "" {
			base = base[:max(0, strings.LastIndexByte(base, '/'))]
			if !yield(base) {
				return
			}
		}
	}
}
