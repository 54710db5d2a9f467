package patch

import (
	"context"
	"os/exec"
	"slices"

	"git-mail/refs"
)

// fetchingPlumbing is like [refs.Repo.Plumbing], but lets a partial clone fetch
// the files that it lacks, unless the user's own environment forbids that.
func fetchingPlumbing(ctx context.Context, repo *refs.Repo, args ...string) *exec.Cmd {
	cmd := repo.Plumbing(ctx, args...)
	for i, variable := range slices.Backward(cmd.Env) {
		if variable == "GIT_NO_LAZY_FETCH=1" {
			cmd.Env = slices.Delete(cmd.Env, i, i+1)
			break
		}
	}
	return cmd
}

func gitAm(ctx context.Context, repo *refs.Repo, args ...string) *exec.Cmd {
	return repo.Porcelain(ctx, append([]string{"am"}, args...)...)
}
