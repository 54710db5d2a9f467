// Package refspec tells which refs a remote's settings would move.
package refspec

import (
	"slices"
	"strings"
)

// Remote is what git's config says of one remote.
type Remote struct {
	Mirror      bool
	Push, Fetch List
}

// Remotes reads the output of `git config --list --null`.
func Remotes(config string) map[string]Remote {
	remotes := map[string]Remote{}
	for setting := range strings.SplitSeq(config, "\x00") {
		key, value, hasValue := strings.Cut(setting, "\n")
		key, isRemote := strings.CutPrefix(key, "remote.")
		dot := strings.LastIndexByte(key, '.')
		if !isRemote || dot < 0 {
			continue
		}
		name := key[:dot]
		remote := remotes[name]
		switch key[dot+1:] {
		case "mirror":
			remote.Mirror = !hasValue || !isFalse(value)
		case "push":
			remote.Push = append(remote.Push, value)
		case "fetch":
			remote.Fetch = append(remote.Fetch, value)
		}
		remotes[name] = remote
	}
	return remotes
}

// isFalse reports whether git reads a value as false.
func isFalse(value string) bool {
	return slices.Contains([]string{"", "false", "no", "off", "0"}, strings.ToLower(value))
}

// List is the refspecs of one direction, negative ones included.
type List []string

// Sends gives the first refspec that takes one of refs as its source, or "".
func (l List) Sends(refs []string) string {
	return l.first(refs, func(source, _, ref string) (string, bool) {
		_, matches := match(source, ref)
		return ref, matches
	})
}

// Overwrites gives the first refspec that has one of refs as its destination, or "".
func (l List) Overwrites(refs []string) string {
	return l.first(refs, func(source, destination, ref string) (string, bool) {
		star, matches := match(destination, ref)
		return strings.Replace(source, "*", star, 1), matches
	})
}

// refTest reports whether the refspec source:destination involves a ref. If it
// does, from is the ref that would be copied.
type refTest func(source, destination, ref string) (from string, involved bool)

// first gives the first refspec that involves one of refs. It passes over a
// match whose source a negative refspec excludes.
func (l List) first(refs []string, involves refTest) string {
	for _, spec := range l {
		if strings.HasPrefix(spec, "^") {
			continue
		}
		source, destination, _ := strings.Cut(strings.TrimPrefix(spec, "+"), ":")
		for _, ref := range refs {
			from, involved := involves(source, destination, ref)
			if involved && !l.excludes(from) {
				return spec
			}
		}
	}
	return ""
}

func (l List) excludes(ref string) bool {
	return slices.ContainsFunc(l, func(spec string) bool {
		pattern, negative := strings.CutPrefix(spec, "^")
		_, matches := match(pattern, ref)
		// A negative refspec may not leave out "refs/".
		spelledInFull := pattern == ref || strings.Contains(pattern, "*")
		return negative && matches && spelledInFull
	})
}

// match gives the part of ref that the pattern's star stands for. A name
// without a star may leave out "refs/".
func match(pattern, ref string) (star string, matches bool) {
	before, after, hasStar := strings.Cut(pattern, "*")
	if !hasStar {
		return "", pattern == ref || "refs/"+pattern == ref
	}
	rest, ok := strings.CutPrefix(ref, before)
	if !ok {
		return "", false
	}
	return strings.CutSuffix(rest, after)
}
