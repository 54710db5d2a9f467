package refspec

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestRemotesReadsEachWayToWriteASetting(t *testing.T) {
	config := "remote.pushdefault\na\x00remote.a.b.mirror\x00remote.c.mirror\ntrue\x00remote.c.mirror\nOff\x00" +
		"remote.c.push\nx\x00remote.c.push\ny\x00remote.c.fetch\nz\x00branch.c.push\nw\x00"
	require.Equal(t, map[string]Remote{"a.b": {Mirror: true}, "c": {Push: List{"x", "y"}, Fetch: List{"z"}}},
		Remotes(config))
}

func FuzzRemotes(f *testing.F) {
	f.Add("remote.o.push\n+refs/*:refs/*\x00remote.o.fetch\nrefs/*/x:refs/*\x00remote.o.fetch\n^refs/a\x00",
		"refs/agent-mail/theo")
	f.Add("remote..push\n*:*\x00remote.o.mirror\x00remote.", "")
	f.Fuzz(func(t *testing.T, config, ref string) {
		refs := []string{ref}
		for _, remote := range Remotes(config) {
			for _, list := range []List{remote.Push, remote.Fetch} {
				require.Subset(t, append(List{""}, list...), List{list.Sends(refs), list.Overwrites(refs)})
				list = append(list, "^*")
				require.Empty(t, list.Sends(refs)+list.Overwrites(refs), "all is excluded")
			}
		}
	})
}
