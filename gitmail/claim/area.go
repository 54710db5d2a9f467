package claim

import (
	"cmp"
	"path"
	"runtime"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/unicode/norm"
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

// folded gives the area in one spelling of those that its file system takes for the same.
func (a area) folded() area {
	a.Base = foldName(a.Base, a.Fold)
	a.Glob = foldName(a.Glob, a.Fold)
	return a
}

// foldName takes a file system that ignores letter case to ignore Unicode forms
// too, since to find out it would have to write in the worktree. Those of macOS always do.
func foldName(name string, ignoresCase bool) string {
	switch {
	case ignoresCase:
		// Some letters have two lower cases, as σ and ς.
		return norm.NFC.String(strings.ToLower(strings.ToUpper(name)))
	case runtime.GOOS == "darwin":
		return norm.NFC.String(name)
	default:
		return name
	}
}

// areaKey is equal for areas that are the same.
type areaKey struct{ workTree, path string }

func (a area) key() areaKey { return areaKey{a.WorkTree, a.folded().path()} }

func (a area) same(b area) bool { return a.key() == b.key() }

// within reports whether b is sure to cover all of a.
func (a area) within(b area) bool {
	a = a.folded()
	b = b.folded()
	switch {
	case a.same(b):
		return true
	case a.WorkTree != b.WorkTree, !atOrBelow(a.Base, b.Base):
		return false
	case b.Glob == "":
		return true
	}
	// A glob is sure to cover only a single file that it matches.
	isFile := a.Glob == "" && !a.Folder
	return isFile && a.Base != b.Base && a.overlaps(b)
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
	// The outer shape is the one with the shorter base or, on a tie, one without a glob.
	equallyDeep := len(s.Base) == len(other.Base)
	if len(s.Base) > len(other.Base) || equallyDeep && other.Glob == "" {
		return other.overlapsInner(s)
	}
	return s.overlapsInner(other)
}

// overlapsInner is like overlaps for a shape whose base is no shorter than that of s.
func (s shape) overlapsInner(other shape) bool {
	if !atOrBelow(other.Base, s.Base) {
		return false
	}
	if s.Glob == "" {
		return true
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
		mayNameFolders := glob != "" && !strings.Contains(path.Base(glob), ".")
		if a.Folder || mayNameFolders {
			pattern = append(pattern, segment{text: "**", wild: true})
		}
		all = append(all, pattern)
	}
	return all
}

func isSlash(c rune) bool { return c == '/' }

func isGlob(text string) bool { return strings.ContainsAny(text, "*?[{") }

// expandBraces gives a glob for each choice in braces. It stops once there are more than MaxGlobs.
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
	// from reports whether one path could match both a[i:] and b[j:].
	var from func(i, j int) bool
	from = func(i, j int) bool {
		state := i*(len(b)+1) + j
		if tried[state] {
			return false
		}
		tried[state] = true
		moreA := i < len(a)
		moreB := j < len(b)
		anyDepth := moreA && a[i].anyDepth() || moreB && b[j].anyDepth()
		if anyDepth {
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
	startsAgree := strings.HasPrefix(start, otherStart) || strings.HasPrefix(otherStart, start)
	endsAgree := strings.HasSuffix(end, otherEnd) || strings.HasSuffix(otherEnd, end)
	return startsAgree && endsAgree
}

// fixedEnds gives the text before a wild segment's first special character, and after its last.
func (s segment) fixedEnds() (start, end string) {
	const special = `*?[]{}\`
	return s.text[:strings.IndexAny(s.text, special)], s.text[strings.LastIndexAny(s.text, special)+1:]
}
