package claim_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"git-mail/gitmail/claim"
	"git-mail/gitmail/internal/presence"
	"git-mail/testdata/scratch"
)

func manyFiles(folder string, count int) []string {
	files := make([]string, count)
	for i := range files {
		files[i] = fmt.Sprintf("%s/pkg%d/file%d.go", folder, i/50, i)
	}
	return files
}

// BenchmarkGuard times a write and the end of its turn. Four times the files should take four times as long.
func BenchmarkGuard(b *testing.B) {
	// Each case sets the scene, and gives the files that theo writes. Maya shares his worktree, and eli does not.
	cases := []struct {
		name    string
		prepare func(maya, eli agent, files []string) []string
	}{
		{"alone", func(_, _ agent, files []string) []string { return files }},
		{"beside other holds", func(maya, _ agent, files []string) []string {
			maya.write(manyFiles("other", len(files))...)
			return files
		}},
		{"held elsewhere", func(_, eli agent, files []string) []string {
			eli.write(files...)
			return files
		}},
		{"blocked by holds", func(maya, _ agent, files []string) []string {
			maya.write(files...)
			return files
		}},
		{"blocked by a folder", func(maya, _ agent, files []string) []string {
			require.NoError(maya.t, maya.take(0, "src"))
			return files
		}},
		{"one file beside changes", func(_, eli agent, files []string) []string {
			eli.write(files...)
			require.NoError(eli.t, claim.EndTurn(eli.box))
			return []string{"a.go"}
		}},
	}
	for _, c := range cases {
		for _, count := range []int{4000, 16000} {
			b.Run(fmt.Sprintf("%s/%d", c.name, count), func(b *testing.B) {
				repo := scratch.New(b)
				maya := newAgent(b, repo, "maya").in(presence.Session{ID: "m"})
				theo := newAgent(b, repo, "theo").in(presence.Session{ID: "t"})
				eli := newAgent(b, repo.Worktree("far"), "eli").in(presence.Session{ID: "e"})
				files := c.prepare(maya, eli, manyFiles("src", count))
				for b.Loop() {
					theo.write(files...)
					require.NoError(b, claim.EndTurn(theo.box))
				}
			})
		}
	}
}
