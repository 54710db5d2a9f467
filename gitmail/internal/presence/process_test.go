//go:build linux || darwin

package presence_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"git-mail/gitmail/internal/presence"
)

// startHarness starts a process that runs until it is killed or the test ends.
func startHarness(t *testing.T, program string) (*exec.Cmd, presence.Process) {
	t.Helper()
	cmd := exec.Command(program)
	input, err := cmd.StdinPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	t.Cleanup(func() {
		_ = input.Close()
		_ = cmd.Wait()
	})
	process := presence.Identify(cmd.Process.Pid)
	require.Equal(t, cmd.Process.Pid, process.PID)
	return cmd, process
}

// linkTo gives a path by which a program runs under another name.
func linkTo(t *testing.T, program, name string) string {
	t.Helper()
	target, err := exec.LookPath(program)
	require.NoError(t, err)
	link := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.Symlink(target, link))
	return link
}

func TestASessionIsLiveJustAsLongAsItsProcess(t *testing.T) {
	repo := newRepo(t)
	cmd, process := startHarness(t, "cat")
	longAgo := time.Now().Add(-24 * time.Hour)
	save(t, repo,
		presence.Session{Actor: "quiet", Process: process, LastHeardAt: longAgo},
		presence.Session{Actor: "recent", Process: process, LastHeardAt: time.Now()},
		presence.Session{Actor: "ended", Process: process, LastHeardAt: time.Now(), Ended: true},
		presence.Session{Actor: "subagent", Process: process, LastHeardAt: longAgo, Parent: "quiet"},
	)
	for actor, live := range map[string]bool{"quiet": true, "recent": true, "ended": false, "subagent": false} {
		assert.Equal(t, live, presence.Load(repo, actor).Live(), actor)
	}

	require.NoError(t, cmd.Process.Kill())
	noneLive := func() bool { return len(presence.Live(repo)) == 0 }
	require.Eventually(t, noneLive, 5*time.Minute, time.Millisecond, "a process that waits to be reaped is gone")
	require.Error(t, cmd.Wait())
	assert.Empty(t, presence.Live(repo))
	assert.Zero(t, presence.Identify(process.PID))
	assert.Contains(t, presence.Unended(repo), "recent", "a crash leaves the record")
}

func TestAnotherProcessWithTheSameIDIsNotTheSession(t *testing.T) {
	_, process := startHarness(t, "cat")
	process.Start = "at another time"
	session := presence.Session{Process: process, LastHeardAt: time.Now()}
	assert.False(t, session.Live())
	assert.False(t, process.ChildOf(presence.Identify(os.Getpid())))
}

func TestAProcessInAnotherSandboxIsJudgedBySilence(t *testing.T) {
	_, running := startHarness(t, "cat")
	running.Space = "another sandbox"
	silent := presence.Session{Process: running, LastHeardAt: time.Now().Add(-3 * time.Hour)}
	assert.False(t, silent.Live(), "the process that has its id here says nothing about it")

	unseen := presence.Process{PID: running.PID, Start: "at another time", Space: "another sandbox"}
	heard := presence.Session{Process: unseen, LastHeardAt: time.Now()}
	assert.True(t, heard.Live())
}

func TestChildOfKnowsOnlyTheDirectParent(t *testing.T) {
	self := presence.Identify(os.Getpid())
	// The name could be mistaken for the fields that follow it in /proc.
	cmd, child := startHarness(t, linkTo(t, "sh", "a) Z 1 (b"))
	assert.True(t, child.ChildOf(self))
	assert.False(t, self.ChildOf(child))
	assert.False(t, child.ChildOf(presence.Identify(os.Getppid())))
	assert.False(t, child.ChildOf(presence.Process{PID: self.PID, Start: self.Start, Space: "another sandbox"}))

	require.NoError(t, cmd.Process.Kill())
	require.Error(t, cmd.Wait())
	assert.False(t, child.ChildOf(self))
}

func TestAncestorsComeNearestFirst(t *testing.T) {
	child := presence.Identify(os.Getpid())
	count := 0
	for ancestor, name := range presence.Ancestors {
		assert.True(t, child.ChildOf(ancestor))
		assert.NotEmpty(t, name)
		child = ancestor
		count++
	}
	assert.Positive(t, count)
}

func TestCallerLooksPastShellsAndGit(t *testing.T) {
	repo := newRepo(t)
	hook, err := os.Executable()
	require.NoError(t, err)
	// The exit keeps a shell from replacing itself with the hook.
	const script = `"$HOOK"; exit`
	rareShell := linkTo(t, "sh", "rare-shell")
	for name, args := range map[string][]string{
		"directly":         {hook},
		"through a shell":  {"sh", "-c", script},
		"through git":      {"git", "-c", "alias.run-hook=!" + script, "run-hook"},
		"the user's shell": {"env", "SHELL=" + rareShell, rareShell, "-c", script},
	} {
		cmd := exec.Command(args[0], args[1:]...)
		cmd.Dir = repo.WorkTree()
		cmd.Env = append(os.Environ(), hookVariable+"=1", "HOOK="+hook)
		output, err := cmd.Output()
		require.NoError(t, err, name)
		var caller presence.Process
		require.NoError(t, json.Unmarshal(output, &caller), name)
		assert.Equal(t, presence.Identify(os.Getpid()), caller, name)
	}
}
