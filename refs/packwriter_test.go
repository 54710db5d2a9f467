package refs

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"git-mail/testdata/scratch"
)

func TestALongRunOfCommitsIsPackedAsShallowDeltas(t *testing.T) {
	scratch.EachKind(t, func(t *testing.T, git *scratch.Repo) {
		r, err := Open(t.Context(), git.Dir, Options{Namespace: "packed", ConfigSection: "packed"})
		require.NoError(t, err)
		defer r.Close()
		const commits = packPart + 300
		var reports []int
		require.NoError(t, r.Update(t.Context(), func(tx *Tx) error {
			tx.Progress = func(done, _ int) { reports = append(reports, done) }
			who := Signature{Name: "postmaster", Email: "postmaster@example.com", Time: 1}
			commit := Commit{Tree: tx.Put(KindTree, nil), Author: who, Committer: who}
			for i := range commits {
				commit.Message = "step " + strconv.Itoa(i) + "\n"
				commit.Parents = []ID{tx.Put(KindCommit, commit.Encode())}
			}
			tx.Set("run", commit.Parents[0])
			return nil
		}))
		require.Equal(t, []int{packPart, commits + 1}, reports)
		git.Fsck()
		require.Equal(t, strconv.Itoa(commits), git.Git("rev-list", "--count", "refs/packed/run"))
		bases := map[string]bool{}
		for base := range strings.FieldsSeq(git.Git("cat-file", "--batch-all-objects", "--batch-check=%(deltabase)")) {
			bases[base] = true
		}
		require.Len(t, bases, 3, "one base for each part, and none")
	})
}
