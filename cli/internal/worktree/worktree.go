// Package worktree says which paths are a worktree's own files: those inside
// it and outside git's directories. A tool attaches no other file, and setup
// writes a project's settings to no other.
package worktree

import (
	"path/filepath"
	"slices"
	"strings"

	"git-mail/refs"
)

// Local gives a path from the worktree's root. It reports false if the path is
// outside the worktree or among git's own files. The path must be absolute, and
// the caller must have followed its links. It need not exist.
func Local(repo *refs.Repo, path string) (string, bool) {
	if repo.WorkTree() == "" {
		return "", false
	}
	local, inside := below(repo.WorkTree(), path)
	if !inside || inCommonDir(repo, path) || passesThroughDotGit(local) {
		return "", false
	}
	return local, true
}

// inCommonDir finds a git directory that has another name than .git. A bare
// repository may hold its worktrees, whose files then do not count as git's.
func inCommonDir(repo *refs.Repo, path string) bool {
	_, holdsPath := below(repo.CommonDir(), path)
	_, holdsWorkTree := below(repo.CommonDir(), repo.WorkTree())
	return holdsPath && !holdsWorkTree
}

// passesThroughDotGit ignores letter case, as some file systems do.
func passesThroughDotGit(local string) bool {
	names := strings.Split(local, string(filepath.Separator))
	return slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, ".git") })
}

func below(dir, path string) (string, bool) {
	local, err := filepath.Rel(dir, path)
	return local, err == nil && filepath.IsLocal(local)
}
