package tool

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"git-mail/cli/internal/worktree"
	"git-mail/gitmail"
	"git-mail/refs"
)

// attach adds a file of the worktree to a draft. A tool runs outside the
// harness's sandbox, so it must not carry off what the agent could not read.
func attach(draft *gitmail.Draft, repo *refs.Repo, path string) error {
	local, err := withinWorkTree(repo, path)
	if err != nil {
		return err
	}
	// Opening through a root keeps to the worktree even if a link has changed since it was resolved.
	root, err := os.OpenRoot(repo.WorkTree())
	if err != nil {
		return err
	}
	defer root.Close()
	info, err := root.Lstat(local)
	if err != nil {
		return unreadable(path, err)
	}
	if !info.Mode().IsRegular() {
		return gitmail.ErrInvalidInput.Errorf("%.200q is not a plain file", path).Hintf("name a file")
	}
	file, err := root.Open(local)
	if err != nil {
		return unreadable(path, err)
	}
	defer file.Close()
	return draft.Attach(filepath.Base(path), file)
}

// withinWorkTree follows the links in an existing path, and gives it from the
// worktree's root. It refuses what lies outside, or among git's own files.
func withinWorkTree(repo *refs.Repo, path string) (string, error) {
	outside := gitmail.ErrNotAllowed.Errorf("%.200q is outside the worktree, or in its git directory", path).
		Hintf("a tool reaches only the files of its own worktree")
	absolute := path
	if !filepath.IsAbs(path) {
		absolute = filepath.Join(repo.WorkTree(), path)
	}
	resolved, err := filepath.EvalSymlinks(absolute)
	if err != nil {
		// The cause would tell whether a file outside exists.
		if _, ok := worktree.Local(repo, absolute); !ok {
			return "", outside
		}
		return "", unreadable(path, err)
	}
	local, ok := worktree.Local(repo, resolved)
	if !ok {
		return "", outside
	}
	return local, nil
}

func unreadable(path string, err error) error {
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	return gitmail.ErrInvalidInput.Errorf("cannot read %.200q: %w", path, err).
		Hintf("give the path from the worktree's root")
}
