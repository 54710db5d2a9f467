package index

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTableAgreesWithAMap(t *testing.T) {
	path, random := filepath.Join(t.TempDir(), "index.db"), rand.New(rand.NewPCG(1, 2))
	table, model := newTable(), map[string]string{}
	defer table.file.close()
	prefixes := []string{keyActivity, keyHash, string(Unread)}
	for round := range 120 {
		// Long runs fill whole pages and empty them.
		prefix, start, deleting := prefixes[random.IntN(3)], random.IntN(500), random.IntN(2) == 0
		for i := range []int{1, 5, 400}[random.IntN(3)] {
			if key := fmt.Sprintf("%s%03d", prefix, start+i*(1+round%2)); deleting {
				table.delete(key)
				delete(model, key)
			} else {
				model[key] = strings.Repeat("v", random.IntN(60))
				table.put(key, []byte(model[key]))
			}
		}
		if random.IntN(2) == 0 {
			table.put(keySummary, fmt.Append(nil, round))
			require.NoError(t, table.save(t.Context(), path, 0))
			require.NoError(t, table.reopen(t.Context(), path))
		}
		var all, want, got []string
		bound := []string{"", fmt.Sprintf("%03d", random.IntN(900))}[random.IntN(2)]
		for _, key := range slices.Sorted(maps.Keys(model)) {
			if rest, ok := strings.CutPrefix(key, prefix); ok {
				if all = append(all, rest); bound == "" || rest < bound {
					want = append(want, rest+model[key])
				}
			}
		}
		for key, value := range table.descend(prefix, bound) {
			got = append(got, string(key)+string(value))
		}
		slices.Reverse(got)
		require.Equal(t, want, got)
		require.Equal(t, append(all, "")[0], table.first(prefix))
		value, present := model[prefix+bound]
		require.Equal(t, present, table.get(prefix+bound) != nil)
		require.Equal(t, value, string(table.get(prefix+bound)))
	}
}
