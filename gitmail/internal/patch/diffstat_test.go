package patch

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/require"

	"git-mail/gitmail/internal/limits"
)

// Whatever is taken from git's output is read back from the trailers.
func FuzzDiffstat(f *testing.F) {
	f.Add([]byte("1\t2\ta b\n-\t-\tbinary\n3\t0\ta b\n0\t0\told => new\n a b | 3 +\n\ndiff --git a/x b/x\n"))
	f.Add([]byte("9\t0\t\xff\n7\t0\t\xff\n-\t7\tx\n1\t1\t"))
	f.Fuzz(func(t *testing.T, output []byte) {
		changes, diff := splitNumstat(output)
		require.True(t, bytes.HasSuffix(output, diff))
		var stat Diffstat
		stat.add(changes)
		if max(stat.Insertions, stat.Deletions) > limits.MaxAttachmentsSize {
			t.Skip("no message holds that many lines")
		}
		read := ReadDiffstat(stat.trailers())
		require.Equal(t, len(stat.Changes), read.Files)
		require.Equal(t, stat.Insertions, read.Insertions)
		require.Equal(t, stat.Deletions, read.Deletions)
		require.Len(t, read.Changes, min(read.Files, maxChanges))
		for _, change := range read.Changes {
			if taken := stat.Changes[stat.byPath[change.Path]]; !taken.Binary {
				require.Equal(t, taken, change)
			}
		}
	})
}
