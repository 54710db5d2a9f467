package claim

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// area is what a claim covers in one worktree.
type area struct {
	WorkTree string
	// Base is a literal path from the top of the worktree, which is "". It
	// covers everything below it, unless Glob narrows that.
	Base string
	Glob string `json:",omitempty"`
	// Folder says that Base is known to be a folder.
	Folder bool `json:",omitempty"`
	// Fold says that the file system ignores letter case.
	Fold bool `json:",omitempty"`
}

func (a area) path() string { return cmp.Or(path.Join(a.Base, a.Glob), ".") }

func (a area) folded() area {
	if a.Fold {
		a.Base, a.Glob = strings.ToLower(a.Base), strings.ToLower(a.Glob)
	}
	return a
}

func (a area) same(b area) bool {
	return a.WorkTree == b.WorkTree && a.folded().path() == b.folded().path()
}

// within reports whether b is sure to cover all of a.
func (a area) within(b area) bool {
	a, b = a.folded(), b.folded()
	if a.WorkTree != b.WorkTree || !atOrBelow(a.Base, b.Base) {
		return a.same(b)
	}
	return b.Glob == "" || a.same(b) || a.Glob == "" && !a.Folder && a.Base != b.Base && a.overlaps(b)
}

func atOrBelow(path, folder string) bool {
	rest, ok := strings.CutPrefix(path, folder)
	return ok && (folder == "" || rest == "" || rest[0] == '/')
}

// overlaps reports whether some path, existing or not, could lie in both areas
// if they were in one worktree. Between two globs it errs towards yes.
func (a area) overlaps(b area) bool { return a.shape().overlaps(b.shape()) }

// shape is an area made ready for many comparisons.
type shape struct {
	area
	patterns [][]segment
}

func (a area) shape() shape { return shape{area: a.folded(), patterns: a.folded().expand()} }

func shapesOf(areas []area) []shape {
	shapes := make([]shape, len(areas))
	for i, a := range areas {
		shapes[i] = a.shape()
	}
	return shapes
}

func (s shape) overlaps(other shape) bool {
	if len(s.Base) > len(other.Base) || len(s.Base) == len(other.Base) && other.Glob == "" {
		s, other = other, s
	}
	if nested := atOrBelow(other.Base, s.Base); !nested || s.Glob == "" {
		return nested
	}
	return slices.ContainsFunc(s.patterns, func(left []segment) bool {
		return slices.ContainsFunc(other.patterns, func(right []segment) bool { return intersect(left, right) })
	})
}

// segment is one level of a pattern.
type segment struct {
	text string
	wild bool
}

func (s segment) anyDepth() bool { return s.wild && s.text == "**" }

// expand gives one pattern for each choice of the glob's braces. A glob that
// ends in a name with a dot is taken to mean files, and any other to mean
// folders too, with all that is in them.
func (a area) expand() [][]segment {
	var all [][]segment
	for _, glob := range expandBraces(a.Glob) {
		var pattern []segment
		for name := range strings.FieldsFuncSeq(a.Base, isSlash) {
			pattern = append(pattern, segment{text: name})
		}
		for name := range strings.FieldsFuncSeq(glob, isSlash) {
			pattern = append(pattern, segment{text: name, wild: isGlob(name)})
		}
		if a.Folder || glob != "" && !strings.Contains(path.Base(glob), ".") {
			pattern = append(pattern, segment{text: "**", wild: true})
		}
		all = append(all, pattern)
	}
	return all
}

func isSlash(c rune) bool { return c == '/' }

func isGlob(text string) bool { return strings.ContainsAny(text, "*?[{") }

// expandBraces stops expanding once there are more than MaxGlobs.
func expandBraces(glob string) []string {
	all := []string{glob}
	for i := 0; i < len(all) && len(all) <= MaxGlobs; {
		open := strings.LastIndexByte(all[i], '{')
		choices, after, closed := strings.Cut(all[i][open+1:], "}")
		if open < 0 || !closed {
			i++
			continue
		}
		expanded := strings.Split(choices, ",")
		for j, choice := range expanded {
			expanded[j] = all[i][:open] + choice + after
		}
		all = slices.Replace(all, i, i+1, expanded...)
	}
	return all
}

// intersect reports whether one path could match both patterns, in time
// proportional to the product of their lengths.
func intersect(a, b []segment) bool {
	tried := make([]bool, (len(a)+1)*(len(b)+1))
	var from func(i, j int) bool
	from = func(i, j int) bool {
		state := i*(len(b)+1) + j
		if tried[state] {
			return false
		}
		tried[state] = true
		moreA, moreB := i < len(a), j < len(b)
		if moreA && a[i].anyDepth() || moreB && b[j].anyDepth() {
			return moreA && from(i+1, j) || moreB && from(i, j+1)
		}
		if moreA && moreB {
			return a[i].meets(b[j]) && from(i+1, j+1)
		}
		return moreA == moreB
	}
	return from(0, 0)
}

// meets reports whether one name could match both segments. A wild one also
// stands for its own text, as a folder named [id] does before it is made.
func (s segment) meets(other segment) bool {
	switch {
	case s.text == other.text:
		return true
	case !s.wild:
		return other.wild && other.meets(s)
	case !other.wild:
		return doublestar.MatchUnvalidated(s.text, other.text)
	}
	start, end := s.fixedEnds()
	otherStart, otherEnd := other.fixedEnds()
	return (strings.HasPrefix(start, otherStart) || strings.HasPrefix(otherStart, start)) &&
		(strings.HasSuffix(end, otherEnd) || strings.HasSuffix(otherEnd, end))
}

// fixedEnds gives the text before a wild segment's first special character, and after its last.
func (s segment) fixedEnds() (start, end string) {
	const special = `*?[]{}\`
	return s.text[:strings.IndexAny(s.text, special)], s.text[strings.LastIndexAny(s.text, special)+1:]
}
