package patch

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"strings"

	"git-mail/refs"
)

// holdsChange reports whether git am would find nothing to do for a patch on top
// of a commit. Like git am it merges three ways, so it follows files that were
// renamed. It touches neither the worktree nor the staging area.
func holdsChange(ctx context.Context, repo *refs.Repo, commit string, patch []byte) bool {
	_, diff := splitPatch(patch)
	if len(diff) == 0 {
		return false
	}
	dir, err := os.MkdirTemp("", "git-mail-apply")
	if err != nil {
		return false
	}
	defer os.RemoveAll(dir)
	t := &trial{repo: repo, index: filepath.Join(dir, "index")}

	t.git(ctx, diff, "apply", "--whitespace=nowarn", "--build-fake-ancestor="+t.index)
	before := t.git(ctx, nil, "write-tree")
	t.git(ctx, diff, "apply", "--whitespace=nowarn", "--cached")
	after := t.git(ctx, nil, "write-tree")
	tree := t.git(ctx, nil, "rev-parse", "--verify", commit+"^{tree}")

	// Older versions of merge-tree take only commits, and find the base themselves.
	base := t.git(ctx, nil, "commit-tree", "-m", "base", before)
	ours := t.git(ctx, nil, "commit-tree", "-m", "ours", "-p", base, tree)
	theirs := t.git(ctx, nil, "commit-tree", "-m", "theirs", "-p", base, after)
	merged := t.git(ctx, nil, "-c", "merge.directoryRenames=false", "merge-tree", "--write-tree", ours, theirs)
	return t.err == nil && merged == tree
}

// trial runs git with a staging area of its own. After a failure it runs nothing more.
type trial struct {
	repo  *refs.Repo
	index string
	err   error
}

func (t *trial) git(ctx context.Context, input []byte, args ...string) string {
	if t.err != nil {
		return ""
	}
	cmd := fetchingPlumbing(ctx, t.repo, append([]string{"-c", "core.splitIndex=false"}, args...)...)
	cmd.Env = append(cmd.Env, "GIT_INDEX_FILE="+t.index,
		"GIT_AUTHOR_NAME=git-mail", "GIT_AUTHOR_EMAIL=", "GIT_COMMITTER_NAME=git-mail", "GIT_COMMITTER_EMAIL=")
	cmd.Stdin = bytes.NewReader(input)
	var out []byte
	out, t.err = refs.Output(cmd)
	return strings.TrimSpace(string(out))
}
