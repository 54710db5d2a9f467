package patch

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"git-mail/gitmail/internal/fault"
	"git-mail/refs"
)

// checkClean refuses a worktree that has uncommitted changes or is in the middle of something.
func checkClean(ctx context.Context, repo *refs.Repo) error {
	if repo.WorkTree() == "" {
		return fault.InvalidInput.Errorf("this folder is not in a worktree").
			Hintf("run it in the worktree that should get the commits")
	}
	if name := operation(ctx, repo); name != "" {
		return fault.DirtyTree.Errorf("this worktree is in the middle of 'git %s'", name).
			Hintf("end that first, with 'git %[1]s --continue' or 'git %[1]s --abort'", name)
	}
	cmd := repo.Porcelain(ctx, "status", "--porcelain", "--untracked-files=no", "--ignore-submodules=untracked")
	changes, err := refs.Output(cmd)
	if err != nil || len(changes) == 0 {
		return err
	}
	// A line holds two letters of status and a space, and then the path.
	first, _, _ := strings.Cut(string(changes), "\n")
	path := first[min(3, len(first)):]
	return fault.DirtyTree.Errorf("this worktree has uncommitted changes, such as in %s", path).
		Hintf("commit or stash them first")
}

// operation names what git is in the middle of in this worktree, or gives "".
func operation(ctx context.Context, repo *refs.Repo) string {
	hasFile := func(name string) bool {
		_, err := os.Stat(filepath.Join(repo.GitDir(), filepath.FromSlash(name)))
		return err == nil
	}
	// With reftable these refs are not files.
	hasRef := func(name string) bool {
		return repo.Porcelain(ctx, "rev-parse", "--quiet", "--verify", name).Run() == nil
	}
	switch {
	case hasFile("rebase-apply/applying"):
		return "am"
	case hasFile("rebase-apply"), hasFile("rebase-merge"):
		return "rebase"
	case hasFile("MERGE_HEAD"):
		return "merge"
	case hasRef("CHERRY_PICK_HEAD"):
		return "cherry-pick"
	case hasRef("REVERT_HEAD"):
		return "revert"
	default:
		return ""
	}
}
