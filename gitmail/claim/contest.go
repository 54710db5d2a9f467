package claim

import (
	"context"
	"slices"

	"git-mail/gitmail"
	"git-mail/gitmail/internal/presence"
	"git-mail/refs"
)

const (
	contestsSuffix = ".contests"
	// maxContests bounds what piles up for a holder that is never told. The latest stay.
	maxContests = 50
)

// Contest is a write that was blocked by a claim.
type Contest struct {
	// Path is the file, from the top of the worktree. It may hold any character.
	Path string
	// By is the mailbox that wanted to write it.
	By string
}

// Contests gives the blocked writes that the holder has not been told of. A writer
// who tries the same file again, while the claim lasts, is not listed again.
// It is plumbing for package session.
func Contests(box *gitmail.Mailbox) []Contest {
	return readContests(box.Store().Repository(), box.Name())
}

// Told records that the holder has been told of contests. It is plumbing for package session.
func Told(box *gitmail.Mailbox, contests []Contest) error {
	if len(contests) == 0 {
		return nil
	}
	return change(context.Background(), box.Store(), func(t *table) error {
		left := slices.DeleteFunc(Contests(box), func(c Contest) bool { return slices.Contains(contests, c) })
		return writeList(t.repo, presence.Path(t.repo, box.Name(), contestsSuffix), left)
	})
}

func readContests(repo *refs.Repo, holder string) []Contest {
	var contests []Contest
	if !presence.ReadJSON(presence.Path(repo, holder, contestsSuffix), &contests) {
		return nil
	}
	return contests
}

// addContests needs the claims' lock.
func addContests(repo *refs.Repo, holder string, more []Contest) error {
	all := readContests(repo, holder)
	for _, contest := range more[max(0, len(more)-maxContests):] {
		if !slices.Contains(all, contest) {
			all = append(all, contest)
		}
	}
	return writeList(repo, presence.Path(repo, holder, contestsSuffix), all[max(0, len(all)-maxContests):])
}
