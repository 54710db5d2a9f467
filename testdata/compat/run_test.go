package compat

import (
	"bytes"
	"errors"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"git-mail/testdata/scratch"
)

// outcome is how a command ended. Its exit code is -1 if a signal ended it.
type outcome struct {
	exit           int
	stdout, stderr string
}

// command prepares this version's binary to run in repo and print JSON.
func (v *version) command(t *testing.T, repo *scratch.Repo, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), v.binary, args...)
	cmd.Dir = repo.Dir
	cmd.Env = append(cmd.Environ(), "GIT_MAIL_OUTPUT=json")
	return cmd
}

// must runs a command that has to succeed, and gives its result.
func (v *version) must(t *testing.T, repo *scratch.Repo, args ...string) gjson.Result {
	t.Helper()
	return succeed(t, v.command(t, repo, args...))
}

// startSession starts a Claude Code session that takes the mailbox actor. This process stands for the harness.
func (v *version) startSession(t *testing.T, repo *scratch.Repo, actor string) {
	t.Helper()
	v.hook(t, repo, actor, `"hook_event_name":"SessionStart"`)
}

// hook reports an event of actor's session, given as fields of a JSON object.
func (v *version) hook(t *testing.T, repo *scratch.Repo, actor, fields string) gjson.Result {
	t.Helper()
	cmd := v.command(t, repo, "hook", "claude")
	cmd.Env = append(cmd.Env, "GIT_MAIL_ACTOR="+actor)
	cmd.Stdin = strings.NewReader(`{"session_id":"session-of-` + actor + `",` + fields + `}`)
	return succeed(t, cmd)
}

func succeed(t *testing.T, cmd *exec.Cmd) gjson.Result {
	t.Helper()
	ended := finish(t, cmd)
	require.Zero(t, ended.exit, "%s: %s", cmd, ended.stderr)
	return gjson.Parse(ended.stdout)
}

func finish(t *testing.T, cmd *exec.Cmd) outcome {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	err := cmd.Run()
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		require.NoError(t, err)
	}
	return outcome{exit: cmd.ProcessState.ExitCode(), stdout: stdout.String(), stderr: stderr.String()}
}

// texts gives the items of a JSON array as strings.
func texts(array gjson.Result) []string {
	var items []string
	for _, item := range array.Array() {
		items = append(items, item.String())
	}
	return items
}

// eachWay runs test with the release first and this checkout second, and then the other way round.
func eachWay(t *testing.T, test func(t *testing.T, first, second *version)) {
	for _, pair := range [][2]*version{{released, current}, {current, released}} {
		t.Run(pair[0].name+" then "+pair[1].name, func(t *testing.T) {
			t.Parallel()
			test(t, pair[0], pair[1])
		})
	}
}
