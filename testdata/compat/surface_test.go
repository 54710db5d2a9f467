package compat

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
)

// surface is what a program can rely on in one version.
type surface struct {
	// Offers are statements, such as "git-mail send is a command". A later version must make them all.
	Offers []string
	// Demands lists what a caller must give to each command or action. A later version may add nothing to a list.
	Demands map[string][]string
}

func newSurface() *surface { return &surface{Demands: map[string][]string{}} }

func (s *surface) offer(format string, args ...any) {
	s.Offers = append(s.Offers, fmt.Sprintf(format, args...))
}

// offerJSON states the name and type of every field in value. A null says only that the field is there.
func (s *surface) offerJSON(path string, value gjson.Result) {
	s.offer("%s is present", path)
	switch {
	case value.IsObject():
		s.offer("%s is an object", path)
		for name, field := range value.Map() {
			s.offerJSON(path+"."+name, field)
		}
	case value.IsArray():
		s.offer("%s is an array", path)
		for _, item := range value.Array() {
			s.offerJSON(path+"[]", item)
		}
	case value.IsBool():
		s.offer("%s is a boolean", path)
	case value.Type != gjson.Null:
		s.offer("%s is a %s", path, value.Type)
	}
}

// breaks lists the ways in which after fails a program that was written for before.
func breaks(before, after *surface) []string {
	var found []string
	for _, offer := range without(before.Offers, after.Offers) {
		found = append(found, "no longer true: "+offer)
	}
	for name, demands := range before.Demands {
		for _, demand := range without(after.Demands[name], demands) {
			found = append(found, name+" now requires "+demand)
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// without gives the items of all that are not in others.
func without(all, others []string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(item string) bool { return slices.Contains(others, item) })
}

// compare reads one surface of both versions, and fails the test for each break.
func compare(t *testing.T, read func(*testing.T, *version) *surface) {
	t.Helper()
	before := read(t, released)
	require.NotEmpty(t, before.Offers, "nothing was read from the release")
	t.Logf("the release makes %d statements", len(before.Offers))
	report(t, breaks(before, read(t, current)))
}

func report(t *testing.T, found []string) {
	t.Helper()
	for _, problem := range found {
		t.Error(problem)
	}
}
