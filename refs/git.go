package refs

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// noMaintenance keeps a command from starting the user's gc, which may be set to
// prune what another process is writing.
const noMaintenance = "maintenance.auto=false"

// pinnedConfig overrides the settings that would change what plumbing does to
// the store: hooks can veto a ref update, reflogs keep deleted objects alive,
// and git flushes neither loose objects nor refs unless told to.
var pinnedConfig = []string{
	"core.hooksPath=" + os.DevNull,
	"hook.reference-transaction.enabled=false",
	"core.logAllRefUpdates=false",
	"core.fsync=objects,pack-metadata,reference",
	"core.fsyncMethod=fsync",
	"core.fsmonitor=false",
	noMaintenance,
	"core.warnAmbiguousRefs=false",
	"core.filesRefLockTimeout=2000",
	"core.packedRefsTimeout=2000",
	"reftable.lockTimeout=2000",
	"advice.graftFileDeprecated=false",
	"i18n.commitEncoding=UTF-8",
	"i18n.logOutputEncoding=UTF-8",
	"log.showSignature=false",
	"color.ui=false",
}

// pinnedEnv makes git read objects as they are stored, and never fetch one
// that a partial clone lacks.
var pinnedEnv = []string{
	"GIT_NO_REPLACE_OBJECTS=1",
	"GIT_GRAFT_FILE=" + os.DevNull,
	"GIT_NO_LAZY_FETCH=1",
	"GIT_OPTIONAL_LOCKS=0",
	"LC_ALL=C",
}

// locatingEnv tells git where a repository's parts are. Git sets these for its
// hooks; commands built here name the repository themselves. GIT_CONFIG would
// hide the repository's own settings, its format among them, from `git config`.
var locatingEnv = []string{
	"GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_NAMESPACE", "GIT_PREFIX",
	"GIT_OBJECT_DIRECTORY", "GIT_QUARANTINE_PATH", "GIT_CONFIG",
}

// objectDirOverride is the object folder that the environment names. A push's
// quarantine does not count: git may throw that folder away.
func objectDirOverride() string {
	dir := os.Getenv("GIT_OBJECT_DIRECTORY")
	if dir == "" || os.Getenv("GIT_QUARANTINE_PATH") != "" {
		return ""
	}
	if abs, err := filepath.Abs(dir); err == nil {
		return abs
	}
	return dir
}

func gitCommand(ctx context.Context, gitDir string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir = gitDir
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(locatingEnv, name)
	})
	cmd.Env = append(cmd.Env, "GIT_DIR="+gitDir)
	if dir := objectDirOverride(); dir != "" {
		cmd.Env = append(cmd.Env, "GIT_OBJECT_DIRECTORY="+dir)
	}
	return cmd
}

// Plumbing builds a git command that works on the store, with hooks off and
// with every setting pinned that could change its result.
func (r *Repo) Plumbing(ctx context.Context, args ...string) *exec.Cmd {
	var pinned []string
	for _, setting := range pinnedConfig {
		pinned = append(pinned, "-c", setting)
	}
	cmd := gitCommand(ctx, r.CommonDir(), append(pinned, args...)...)
	cmd.Env = append(cmd.Env, pinnedEnv...)
	if r.isQuarantine {
		cmd.Env = append(withoutRefBackend(cmd.Env), "GIT_OBJECT_DIRECTORY="+r.objectsDir())
	}
	return cmd
}

// withoutRefBackend is for a command that works in another repository, whose refs are not where ours are.
func withoutRefBackend(env []string) []string {
	return slices.DeleteFunc(env, func(variable string) bool { return strings.HasPrefix(variable, refBackendEnv+"=") })
}

// Porcelain builds a git command as the user would run it in this worktree,
// with their settings and hooks, except that it starts no maintenance.
func (r *Repo) Porcelain(ctx context.Context, args ...string) *exec.Cmd {
	cmd := gitCommand(ctx, r.GitDir(), append([]string{"-c", noMaintenance}, args...)...)
	if top := r.WorkTree(); top != "" {
		cmd.Dir = top
		cmd.Env = append(cmd.Env, "GIT_WORK_TREE="+top)
	}
	return cmd
}

// GitError is a git command's failure.
type GitError struct {
	// Command is git's subcommand, and Stderr what it printed.
	Command, Stderr string
	Err             error
}

func (e *GitError) Error() string {
	if e.Stderr == "" {
		return fmt.Sprintf("git %s: %v", e.Command, e.Err)
	}
	return fmt.Sprintf("git %s: %s", e.Command, e.Stderr)
}

func (e *GitError) Unwrap() error { return e.Err }

// Output runs a git command and gives what it printed, even if it failed. The
// error is a [*GitError].
func Output(cmd *exec.Cmd) ([]byte, error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	return out, gitError(cmd, stderr.Bytes(), err)
}

func gitError(cmd *exec.Cmd, stderr []byte, err error) error {
	if err == nil {
		return nil
	}
	args := cmd.Args[1:]
	for len(args) > 2 && args[0] == "-c" {
		args = args[2:]
	}
	return &GitError{Command: args[0], Stderr: string(bytes.TrimSpace(stderr)), Err: err}
}
