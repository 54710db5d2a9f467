package claim

import (
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// areaOf reads "base|glob". A base that ends in a slash is a folder.
func areaOf(text string) area {
	base, glob, _ := strings.Cut(text, "|")
	return area{Base: strings.TrimSuffix(base, "/"), Glob: glob, Folder: strings.HasSuffix(base, "/")}
}

func TestOverlaps(t *testing.T) {
	for _, c := range []struct {
		a, b string
		want bool
	}{
		{"src", "src/a.go", true},
		{"src", "src2/a.go", false},
		{"/", "a.go", true},
		{"src/a.go", "src/A.go", false},
		{"src|*.go", "src/a.go", true},
		{"src|*.go", "src/sub/a.go", false},
		{"src|*", "src/sub/a.go", true},
		{"src|*.go", "src/", true},
		{"|**/*.go", "docs/", true},
		{"|**/*.go", "README.md", false},
		{"|**/*.go", "docs|*.md", false},
		{"src|*.go", "src|a*", true},
		{"src|a*.go", "src|b*.go", false},
		{"src|*.{go,md}", "src|*.md", true},
		{"src|*.{go,md}", "src|*.txt", false},
		{"|{a,b/{c,d}}/x.go", "b/d/x.go", true},
		{"pkg|*/internal", "pkg/a|**/*.go", true},
		{"app|[id]/page.tsx", "app/[id]/page.tsx", true},
		{"app/[id]/page.tsx", "app/i/page.tsx", false},
		{"|" + strings.Repeat("**/", 40) + "a.go", strings.Repeat("x/", 40) + "b.go", false},
	} {
		a := areaOf(c.a)
		b := areaOf(c.b)
		assert.Equal(t, c.want, a.overlaps(b), "%s and %s", c.a, c.b)
		assert.Equal(t, c.want, b.overlaps(a), "%s and %s", c.b, c.a)
	}
}

func TestADiskThatIgnoresCaseHasOneAreaForEverySpelling(t *testing.T) {
	for _, pair := range [][2]string{
		{"SRC|*.GO", "src/a.go"},
		{"caf\u00e9.go", "CAFE\u0301.go"},
		{"cafe\u0301/", "Caf\u00e9/a.go"},
		{"|caf?.go", "cafe\u0301.go"},
		{"|*e\u0301.go", "caf\u00e9.go"},
		{"ΟΔΟΣ", "οδος"},
	} {
		a := areaOf(pair[0])
		b := areaOf(pair[1])
		a.Fold = true
		b.Fold = true
		assert.True(t, b.within(a), pair)
		assert.True(t, a.overlaps(b), pair)
	}
	assert.False(t, area{Base: "cafe", Fold: true}.overlaps(area{Base: "caf\u00e9", Fold: true}))
}

func TestGlobsThatMatchOnePathOverlap(t *testing.T) {
	joined := func(t *rapid.T, label string, names ...string) string {
		return strings.Join(rapid.SliceOfN(rapid.SampledFrom(names), 1, 3).Draw(t, label), "/")
	}
	rapid.Check(t, func(t *rapid.T) {
		file := joined(t, "file", "a", "ab", "a.b")
		var matching []area
		for range 30 {
			glob := joined(t, "glob", "**", "*", "a", "a*", "*b", "?", "[ab]*", "{a,ab}", "*.b")
			if doublestar.MatchUnvalidated(glob, file) {
				matching = append(matching, area{Glob: glob})
			}
		}
		for _, a := range matching {
			for _, b := range append(matching, area{Base: file}) {
				require.True(t, a.overlaps(b), "%s and %s", a.path(), b.path())
			}
		}
	})
}

func TestAMatcherFindsWhatTryingEachAreaWould(t *testing.T) {
	anyArea := rapid.Custom(func(t *rapid.T) area {
		names := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "A", "ab", "a.go"}), 0, 3).Draw(t, "base")
		return area{
			Base:   strings.Join(names, "/"),
			Glob:   rapid.SampledFrom([]string{"", "", "*", "**/*.go", "{a,ab}/*"}).Draw(t, "glob"),
			Folder: rapid.Bool().Draw(t, "folder"),
			Fold:   rapid.Bool().Draw(t, "fold"),
		}
	})
	rapid.Check(t, func(t *rapid.T) {
		areas := rapid.SliceOfN(anyArea, 0, 20).Draw(t, "areas")
		one := anyArea.Draw(t, "one")
		var want []int
		for i, a := range areas {
			if one.overlaps(a) {
				want = append(want, i)
			}
		}
		require.ElementsMatch(t, want, newMatcher(areas).overlapping(one))
	})
}
