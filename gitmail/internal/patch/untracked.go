package patch

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"git-mail/gitmail/internal/fault"
	"git-mail/refs"
)

// pathsPerCommand is how many paths surely fit a command line.
const pathsPerCommand = 100

// checkUntracked refuses patches that would replace a file that git does not
// track. Git am itself overwrites an ignored file, and nothing could bring it back.
func checkUntracked(ctx context.Context, repo *refs.Repo, patches [][]byte) error {
	paths, err := patchedPaths(ctx, repo, patches)
	if err != nil {
		return err
	}
	var occupied []string
	for _, path := range paths {
		if occupant := occupantOf(repo.WorkTree(), path); occupant != "" {
			occupied = append(occupied, occupant)
		}
	}
	slices.Sort(occupied)
	for part := range slices.Chunk(slices.Compact(occupied), pathsPerCommand) {
		args := append([]string{"--literal-pathspecs", "ls-files", "--others", "-z", "--"}, part...)
		untracked, err := refs.Output(repo.Porcelain(ctx, args...))
		if err != nil {
			return err
		}
		if first, _, ok := strings.Cut(string(untracked), "\x00"); ok {
			return fault.DirtyTree.Errorf("the commits would replace %q, which git does not track", first).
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

// occupantOf gives what writing path would replace: the path itself, a file that
// stands where one of its folders must go, or "".
func occupantOf(worktree, path string) string {
	parts := strings.Split(path, "/")
	for i := range parts {
		prefix := strings.Join(parts[:i+1], "/")
		info, err := os.Lstat(filepath.Join(worktree, prefix))
		if err != nil {
			return ""
		}
		if !info.IsDir() {
			return prefix
		}
	}
	return path
}
