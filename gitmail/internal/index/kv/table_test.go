package kv

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

var testLayout = Layout{Version: "1", StateKey: "#", Scattered: "h"}

func TestTableAgreesWithAMap(t *testing.T) {
	path := filepath.Join(t.TempDir(), "index.db")
	random := rand.New(rand.NewPCG(1, 2))
	table := New(testLayout)
	model := map[string]string{}
	defer table.Close()
	prefixes := []string{"a", "h", "u"}
	for round := range 120 {
		// Long runs fill whole pages and empty them.
		prefix := prefixes[random.IntN(3)]
		start := random.IntN(500)
		deleting := random.IntN(2) == 0
		for i := range []int{1, 5, 400}[random.IntN(3)] {
			if key := fmt.Sprintf("%s%03d", prefix, start+i*(1+round%2)); deleting {
				table.Delete(key)
				delete(model, key)
			} else {
				model[key] = strings.Repeat("v", random.IntN(60))
				table.Put(key, []byte(model[key]))
			}
		}
		if random.IntN(2) == 0 {
			table.Put(testLayout.StateKey, fmt.Append(nil, round))
			require.NoError(t, table.Save(t.Context(), path, 0))
			require.NoError(t, table.Reopen(t.Context(), path))
		}
		var all, want, got []string
		bound := []string{"", fmt.Sprintf("%03d", random.IntN(900))}[random.IntN(2)]
		for _, key := range slices.Sorted(maps.Keys(model)) {
			if rest, ok := strings.CutPrefix(key, prefix); ok {
				all = append(all, rest)
				if bound == "" || rest < bound {
					want = append(want, rest+model[key])
				}
			}
		}
		for key, value := range table.Descend(prefix, bound) {
			got = append(got, string(key)+string(value))
		}
		slices.Reverse(got)
		require.Equal(t, want, got)
		require.Equal(t, append(all, "")[0], table.First(prefix))
		value, present := model[prefix+bound]
		require.Equal(t, present, table.Get(prefix+bound) != nil)
		require.Equal(t, value, string(table.Get(prefix+bound)))
	}
}

func TestSaveOverAnOpenTableIsNoticed(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "index.db")
	copied := filepath.Join(dir, "copy.db")
	writer := New(testLayout)
	defer writer.Close()
	save := func(state string) []byte {
		writer.Put(testLayout.StateKey, []byte(state))
		require.NoError(t, writer.Save(t.Context(), path, 0))
		data, err := os.ReadFile(path)
		require.NoError(t, err)
		return data
	}
	for _, state := range []string{"one", "two"} {
		require.NoError(t, os.WriteFile(copied, save(state), 0o644))
		reader := New(testLayout)
		require.NoError(t, reader.Open(t.Context(), copied))
		require.False(t, reader.Disturbed())
		// This heeds no lock.
		require.NoError(t, os.WriteFile(copied, save(state+" more"), 0o644))
		require.True(t, reader.Disturbed())
		reader.Close()
		save("so that the other meta page comes next")
	}
}
