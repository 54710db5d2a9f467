package chain_test

import (
	"cmp"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"git-mail/gitmail/internal/chain"
	"git-mail/gitmail/internal/format"
	"git-mail/refs"
	"git-mail/testdata/scratch"
)

// walkHistory writes runs of entries that fork from, merge with, or have nothing
// to do with one another, and gives every entry in the order written.
func walkHistory(
	t *testing.T, dir string, random *rand.Rand, runs int, lengths ...int,
) (repo *refs.Repo, entries []refs.ID) {
	t.Helper()
	repo, err := refs.Open(t.Context(), dir, refs.Options{Namespace: format.Namespace, ConfigSection: "mail"})
	require.NoError(t, err)
	t.Cleanup(func() { _ = repo.Close() })
	recent := func() refs.ID { return entries[len(entries)-1-random.IntN(1+random.IntN(len(entries)))] }
	require.NoError(t, repo.Update(t.Context(), func(tx *refs.Tx) error {
		for run := range runs {
			var start refs.ID
			if run > 0 && random.IntN(10) > 0 {
				start = recent()
			}
			writer, err := chain.NewWriterAt(t.Context(), tx, "theo", start, 1_800_000_000)
			require.NoError(t, err)
			for range lengths[random.IntN(len(lengths))] {
				require.NoError(t, writer.SetProfile(map[string]any{format.FieldTitle: strconv.Itoa(len(entries))}))
				entries = append(entries, writer.ID())
			}
			if other := recent(); run > 0 && other != writer.ID() {
				tip, err := chain.ReadTip(t.Context(), tx, "theo", other)
				require.NoError(t, err)
				require.NoError(t, writer.Merge(tip))
				entries = append(entries, writer.ID())
			}
		}
		return nil
	}))
	return repo, entries
}

func walkIDs(span chain.Span) (ids []string) {
	for _, entry := range span.Entries {
		ids = append(ids, string(entry.ID))
	}
	return ids
}

func TestBetweenAgreesWithRevList(t *testing.T) {
	for name, shape := range map[string]struct {
		runs    int
		lengths []int
	}{"tangled": {80, []int{1, 2, 3}}, "long enough to read ahead": {12, []int{1, 30, 450}}} {
		t.Run(name, func(t *testing.T) {
			git := scratch.New(t)
			random := rand.New(rand.NewPCG(1, 2))
			repo, entries := walkHistory(t, git.Dir, random, shape.runs, shape.lengths...)
			// Git's own a..b may list too much among equal dates, so the sets are subtracted here.
			reach := func(id refs.ID) map[string]bool {
				set := map[string]bool{}
				if id != "" {
					for line := range strings.FieldsSeq(git.Git("rev-list", string(id))) {
						set[line] = true
					}
				}
				return set
			}
			outcomes := map[bool]int{}
			for trial := range shape.runs + 12 {
				position := entries[random.IntN(len(entries))]
				tip := entries[len(entries)-1-random.IntN(len(entries)/2)]
				if trial%8 == 0 {
					position = ""
				}
				fresh := reach(tip)
				seen := reach(position)
				continues := position == "" || fresh[string(position)]
				maps.DeleteFunc(fresh, func(id string, _ bool) bool { return seen[id] })

				span, err := chain.Between(t.Context(), repo, "theo", position, tip, nil)
				require.NoError(t, err)
				require.Equal(t, slices.Sorted(maps.Keys(fresh)), slices.Sorted(slices.Values(walkIDs(span))))
				require.Equal(t, continues, span.Continues)
				require.Empty(t, span.Damaged)
				require.True(t, slices.IsSortedFunc(span.Entries, func(a, b *format.Entry) int {
					return cmp.Or(cmp.Compare(a.Seq, b.Seq), cmp.Compare(a.ID, b.ID))
				}))
				outcomes[continues]++
			}
			require.Len(t, outcomes, 2, "positions both on and off the chain were tried")
		})
	}
}

func TestAMergeIsSupersededOnlyByAllThatItJoins(t *testing.T) {
	git := scratch.New(t)
	repo, _ := walkHistory(t, git.Dir, rand.New(rand.NewPCG(1, 2)), 1, 1)
	// Each spelling is a chain that joins those epochs from left to right.
	tips := map[string]refs.ID{}
	require.NoError(t, repo.Update(t.Context(), func(tx *refs.Tx) error {
		for _, epochs := range []string{"a", "ab", "abc", "acb", "acd", "acbd", "abcb"} {
			writer, err := chain.NewWriterAt(t.Context(), tx, "theo", "", 1)
			require.NoError(t, err)
			for _, epoch := range epochs {
				require.NoError(t, writer.Adopt(string(epoch)))
			}
			tips[epochs] = writer.ID()
		}
		return nil
	}))
	for pair, want := range map[[2]string]bool{
		{"abc", "acb"}: true, {"ab", "acb"}: true, {"abc", "acbd"}: true,
		{"abc", "acd"}: false, {"ab", "abc"}: false, {"a", "acb"}: false, {"abc", "ab"}: false, {"abcb", "abc"}: false,
	} {
		span, err := chain.Between(t.Context(), repo, "theo", tips[pair[0]], tips[pair[1]], nil)
		require.NoError(t, err)
		require.Equal(t, want, span.Supersedes, pair)
	}
}

func TestBetweenWithMissingEntries(t *testing.T) {
	git := scratch.New(t)
	repo, entries := walkHistory(t, git.Dir, rand.New(rand.NewPCG(1, 2)), 1, 5)
	lost := entries[2]
	git.ForgetRecentWrites()
	require.NoError(t, os.Remove(filepath.Join(git.Dir, ".git", "objects", string(lost[:2]), string(lost[2:]))))
	for position, continues := range map[refs.ID]bool{"": true, entries[0]: false, lost: false} {
		span, err := chain.Between(t.Context(), repo, "theo", position, entries[4], nil)
		require.NoError(t, err)
		require.Equal(t, []string{string(entries[3]), string(entries[4])}, walkIDs(span))
		require.Equal(t, continues, span.Continues)
		require.Len(t, span.Damaged, 1)
		require.Equal(t, lost, span.Damaged[0].ID)
	}
	span, err := chain.Between(t.Context(), repo, "theo", entries[3], entries[4], nil)
	require.NoError(t, err)
	require.Equal(t, chain.Span{Entries: span.Entries[:1], Continues: true}, span,
		"what lies behind the position is not read")
}
