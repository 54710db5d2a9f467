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
		remote := remotes[key[:dot]]
		switch key[dot+1:] {
		case "mirror":
			remote.Mirror = !hasValue || !slices.Contains([]string{"", "false", "no", "off", "0"}, strings.ToLower(value))
		case "push":
			remote.Push = append(remote.Push, value)
		case "fetch":
			remote.Fetch = append(remote.Fetch, value)
		}
		remotes[key[:dot]] = remote
	}
	return remotes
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

// first gives the first refspec that involves one of refs, unless a negative
// one excludes the source that involves gives.
func (l List) first(refs []string, involves func(source, destination, ref string) (string, bool)) string {
	for _, spec := range l {
		source, destination, _ := strings.Cut(strings.TrimPrefix(spec, "+"), ":")
		for _, ref := range refs {
			if from, yes := involves(source, destination, ref); yes && !strings.HasPrefix(spec, "^") && !l.excludes(from) {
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
		return negative && matches && (pattern == ref || strings.Contains(pattern, "*"))
	})
}

// match gives the part of ref that the pattern's star stands for. A name
// without a star may leave out "refs/".
func match(pattern, ref string) (star string, matches bool) {
	before, after, hasStar := strings.Cut(pattern, "*")
	if !hasStar {
		return "", pattern == ref || "refs/"+pattern == ref
	}
	if star, matches = strings.CutPrefix(ref, before); matches {
		return strings.CutSuffix(star, after)
	}
	return "", false
}
