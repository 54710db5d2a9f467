package patch

import (
	"bytes"
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"git-mail/gitmail/internal/fault"
	"git-mail/gitmail/internal/index"
	"git-mail/refs"
)

// lstatFunc is [os.Lstat], which on some disks finds a file under other spellings than its own.
type lstatFunc func(string) (fs.FileInfo, error)

// checkUntracked refuses patches that would replace a file that git does not
// track. Git am itself overwrites an ignored file, and nothing could bring it back.
//
// It asks the disk what is in the way. Git's own list of untracked files matches
// only one spelling of a path, and leaves out what lies in a nested repository.
func checkUntracked(ctx context.Context, repo *refs.Repo, patches [][]byte, lstat lstatFunc) error {
	paths, err := patchedPaths(ctx, repo, patches)
	if err != nil {
		return err
	}
	tracked, err := refs.Output(repo.Porcelain(ctx, "ls-files", "-z"))
	if err != nil {
		return err
	}
	w := worktree{top: repo.WorkTree(), lstat: lstat, tracked: map[string][]string{}, folders: map[string][]string{}}
	for name := range strings.SplitSeq(string(tracked), "\x00") {
		folded := index.Fold(name)
		w.tracked[folded] = append(w.tracked[folded], name)
	}
	for _, name := range paths {
		if lost := w.firstUntracked(w.occupantOf(name)); lost != "" {
			return fault.DirtyTree.Errorf("the commits would replace %q, which git does not track", lost).
				Hintf("nothing was applied; move it away first")
		}
	}
	return nil
}

// patchedPaths gives the paths that patches write, from the top of the worktree.
func patchedPaths(ctx context.Context, repo *refs.Repo, patches [][]byte) ([]string, error) {
	var diffs []byte
	for _, patch := range patches {
		_, diff := splitPatch(patch)
		diffs = append(diffs, diff...)
	}
	if len(diffs) == 0 {
		return nil, nil
	}
	cmd := repo.Porcelain(ctx, "apply", "--numstat", "-z", "--whitespace=nowarn")
	cmd.Stdin = bytes.NewReader(diffs)
	out, err := refs.Output(cmd)
	var paths []string
	for line := range strings.SplitSeq(string(out), "\x00") {
		if fields := strings.SplitN(line, "\t", 3); len(fields) == 3 {
			paths = append(paths, fields[2])
		}
	}
	return paths, err
}

// worktree is the files on the disk. Its paths start at top, and have forward slashes.
type worktree struct {
	top   string
	lstat lstatFunc
	// tracked has git's paths by their folded form.
	tracked map[string][]string
	// folders has the sorted names in each folder that has been read.
	folders map[string][]string
}

// occupantOf gives what writing a path would replace, as the disk spells it: the
// path itself, a file that stands where one of its folders must go, or "".
func (w worktree) occupantOf(name string) string {
	found := ""
	for part := range strings.SplitSeq(name, "/") {
		info, err := w.lstat(filepath.Join(w.top, found, part))
		// Git refuses a path that leads out of the worktree.
		if err != nil || part == ".." {
			return ""
		}
		found = path.Join(found, w.storedName(found, part))
		if !info.IsDir() {
			break
		}
	}
	return found
}

// storedName gives the disk's spelling of a name that it has found in a folder.
func (w worktree) storedName(folder, name string) string {
	names := w.namesIn(folder)
	if _, exact := slices.BinarySearch(names, name); exact {
		return name
	}
	folded := index.Fold(name)
	for _, stored := range names {
		if index.Fold(stored) == folded {
			return stored
		}
	}
	return name
}

func (w worktree) namesIn(folder string) []string {
	names, known := w.folders[folder]
	if known {
		return names
	}
	entries, _ := os.ReadDir(filepath.Join(w.top, folder))
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	w.folders[folder] = names
	return names
}

func (w worktree) isFolder(name string) bool {
	info, err := w.lstat(filepath.Join(w.top, name))
	return err == nil && info.IsDir()
}

// firstUntracked gives a file at or below an occupant that git does not track, or "".
func (w worktree) firstUntracked(occupant string) string {
	if occupant == "" || w.isTracked(occupant) {
		return ""
	}
	if !w.isFolder(occupant) {
		return occupant
	}
	for _, name := range w.namesIn(occupant) {
		if file := w.firstUntracked(path.Join(occupant, name)); file != "" {
			return file
		}
	}
	return ""
}

// isTracked reports whether one of git's paths leads to an occupant. Of folders, git tracks only submodules.
func (w worktree) isTracked(occupant string) bool {
	return slices.ContainsFunc(w.tracked[index.Fold(occupant)], func(name string) bool {
		return name == occupant || w.occupantOf(name) == occupant
	})
}
