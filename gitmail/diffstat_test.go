package gitmail

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/require"

	"git-mail/gitmail/internal/export"
	"git-mail/gitmail/internal/format"
)

// Whatever is taken from git's output is read back from the trailers.
func FuzzDiffstat(f *testing.F) {
	f.Add([]byte("1\t2\ta b\n-\t-\tbinary\n3\t0\ta b\n0\t0\told => new\n a b | 3 +\n\ndiff --git a/x b/x\n"))
	f.Add([]byte("9\t0\t\xff\n7\t0\t\xff\n-\t7\tx\n1\t1\t"))
	f.Fuzz(func(t *testing.T, diff []byte) {
		var stat Diffstat
		require.True(t, bytes.HasSuffix(diff, stat.take(diff)))
		if max(stat.Insertions, stat.Deletions) > MaxAttachmentsSize {
			t.Skip("no message holds that many lines")
		}
		message := Message{stored: &format.Message{Trailers: stat.trailers().With(export.KeyPatch, "0001.patch")}}
		read := message.Diffstat()
		require.Equal(t, []int{len(stat.Changes), stat.Insertions, stat.Deletions}, []int{read.Files, read.Insertions, read.Deletions})
		require.Len(t, read.Changes, min(read.Files, maxChanges))
		for _, change := range read.Changes {
			if taken := stat.Changes[stat.byPath[change.Path]]; !taken.Binary {
				require.Equal(t, taken, change)
			}
		}
	})
}
