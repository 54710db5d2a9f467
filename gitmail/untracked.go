package gitmail

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"git-mail/refs"
)

// checkUntracked refuses patches that would replace a file that git does not
// track. Git am itself takes an ignored one to be expendable, and nothing could
// bring it back.
func (s *Store) checkUntracked(ctx context.Context, patches [][]byte) error {
	paths, err := s.patchedPaths(ctx, patches)
	if err != nil {
		return err
	}
	var occupied []string
	for _, path := range paths {
		if occupant := s.occupant(path); occupant != "" {
			occupied = append(occupied, occupant)
		}
	}
	slices.Sort(occupied)
	// Each part fits a command line.
	for part := range slices.Chunk(slices.Compact(occupied), 100) {
		untracked, err := refs.Output(s.repo.Porcelain(ctx, append([]string{"--literal-pathspecs", "ls-files", "--others", "-z", "--"}, part...)...))
		if err != nil {
			return err
		}
		if first, _, found := strings.Cut(string(untracked), "\x00"); found {
			return ErrDirtyTree.Errorf("the commits would replace %q, which git does not track", first).Hintf("nothing was applied; move it away first")
		}
	}
	return nil
}

// patchedPaths gives the paths that patches write, from the top of the worktree.
func (s *Store) patchedPaths(ctx context.Context, patches [][]byte) (paths []string, err error) {
	var diffs []byte
	for _, patch := range patches {
		_, diff := splitPatch(patch)
		diffs = append(diffs, diff...)
	}
	if len(diffs) == 0 {
		return nil, nil
	}
	cmd := s.repo.Porcelain(ctx, "apply", "--numstat", "-z", "--whitespace=nowarn")
	cmd.Stdin = bytes.NewReader(diffs)
	out, err := refs.Output(cmd)
	for line := range strings.SplitSeq(string(out), "\x00") {
		if fields := strings.SplitN(line, "\t", 3); len(fields) == 3 {
			paths = append(paths, fields[2])
		}
	}
	return paths, err
}

// occupant gives what writing path would replace: the path itself, a file that
// stands where one of its folders must go, or "".
func (s *Store) occupant(path string) string {
	parts := strings.Split(path, "/")
	for i := range parts {
		prefix := strings.Join(parts[:i+1], "/")
		if info, err := os.Lstat(filepath.Join(s.repo.WorkTree(), prefix)); err != nil {
			return ""
		} else if !info.IsDir() {
			return prefix
		}
	}
	return path
}
