package refs

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// location is git's answer to where a repository is and how it is set up.
type location struct {
	GitDir, CommonDir, WorkTree string
	ObjectFormat                string
	Settings                    []Setting
	// ConfigStamp is the state of the repository's config file before Settings were read.
	ConfigStamp string
	// RefBackend is the ref store that the environment names, if git heeds it.
	RefBackend string
}

// locate asks git, unless an earlier answer still stands.
func locate(ctx context.Context, dir string, options Options) (location, error) {
	dir, err := filepath.Abs(dir)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return location{}, fmt.Errorf("%w: %w", ErrNoRepository, err)
	}
	memo := findMemo(dir, options)
	if where, ok := memo.recall(); ok {
		return where, nil
	}
	asked := time.Now()
	where, err := askLocation(ctx, dir)
	if err != nil {
		return location{}, err
	}
	where.RefBackend = askRefBackend(ctx, where.GitDir)
	sources, err := where.askSettings(ctx, options.ConfigSection)
	if err != nil {
		return location{}, err
	}
	memo.remember(where, sources, asked)
	return where, nil
}

func askLocation(ctx context.Context, dir string) (location, error) {
	cmd := exec.CommandContext(ctx, "git", "rev-parse", "--path-format=absolute",
		"--show-object-format", "--git-dir", "--git-common-dir", "--show-toplevel")
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "LC_ALL=C")
	// Outside a worktree git prints the first three lines, then fails.
	out, err := Output(cmd)
	if ctx.Err() != nil {
		return location{}, ctx.Err()
	}
	lines := strings.Split(string(out), "\n")
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return location{}, err
	case len(lines) < 4 && err != nil:
		return location{}, fmt.Errorf("%w: %w", ErrNoRepository, err)
	case len(lines) < 4 || len(lines) > 5 || !filepath.IsAbs(lines[1]):
		return location{}, fmt.Errorf("cannot tell where the repository is from %q: "+
			"git is older than 2.31, or a path holds a line break", out)
	}
	return location{
		ObjectFormat: lines[0],
		GitDir:       filepath.FromSlash(lines[1]),
		CommonDir:    filepath.FromSlash(lines[2]),
		WorkTree:     filepath.FromSlash(lines[3]),
	}, nil
}
