package patch

import (
	"bytes"
	"context"
	"strings"

	"git-mail/refs"
)

// branchHas reports whether a patch is among the branch's last 10,000 commits,
// with the same author's date and the same change. An empty one needs the same
// message too.
func branchHas(ctx context.Context, repo *refs.Repo, patch []byte) bool {
	envelope, diff := splitPatch(patch)
	cmd := repo.Porcelain(ctx, "rev-list", "--no-merges", "--max-count=10000", "--format=%H Date: %aD", "HEAD", "--")
	history, _ := cmd.Output()
	for line := range strings.Lines(string(history)) {
		commit, date, _ := strings.Cut(line, " ")
		if !refs.ID(commit).Valid() || !bytes.Contains(envelope, []byte("\n"+date)) {
			continue
		}
		_, theirs, err := diffOf(ctx, repo, commit)
		if err != nil || !bytes.Equal(changedLines(theirs), changedLines(diff)) {
			continue
		}
		if len(diff) > 0 || hasEnvelope(ctx, repo, commit, envelope) {
			return true
		}
	}
	return false
}

// hasEnvelope reports whether a commit has the author and message that an
// envelope gives below its first line, which holds the sender's hash.
func hasEnvelope(ctx context.Context, repo *refs.Repo, commit string, envelope []byte) bool {
	commits, err := listCommits(ctx, repo, commit)
	_, headers, _ := bytes.Cut(envelope, []byte("\n"))
	return err == nil && bytes.HasSuffix(commits[0].With(nil), headers)
}

// changedLines gives a diff without what depends on where it was applied.
func changedLines(diff []byte) []byte {
	var kept []byte
	for line := range bytes.Lines(diff) {
		if line[0] != ' ' && line[0] != '\n' && line[0] != '@' && !bytes.HasPrefix(line, []byte("index ")) {
			kept = append(kept, line...)
		}
	}
	return kept
}
