package patch

import (
	"context"
	"os/exec"
	"slices"

	"git-mail/refs"
)

// noMaintenance keeps git am and git fetch from starting the user's garbage
// collection, which may be set to prune what a send is writing.
var noMaintenance = []string{"-c", "maintenance.auto=false", "-c", "gc.auto=0"}

// fetchingPlumbing is like [refs.Repo.Plumbing], but lets a partial clone fetch
// the files that it lacks, unless the user's own environment forbids that.
func fetchingPlumbing(ctx context.Context, repo *refs.Repo, args ...string) *exec.Cmd {
	cmd := repo.Plumbing(ctx, slices.Concat(noMaintenance, args)...)
	for i, variable := range slices.Backward(cmd.Env) {
		if variable == "GIT_NO_LAZY_FETCH=1" {
			cmd.Env = slices.Delete(cmd.Env, i, i+1)
			break
		}
	}
	return cmd
}

func gitAm(ctx context.Context, repo *refs.Repo, args ...string) *exec.Cmd {
	return repo.Porcelain(ctx, slices.Concat(noMaintenance, []string{"am"}, args)...)
}
