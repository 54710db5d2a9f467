package session_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"git-mail/gitmail"
	"git-mail/gitmail/claim"
	"git-mail/gitmail/internal/presence"
	"git-mail/gitmail/session"
)

func TestShellActsAsItsSession(t *testing.T) {
	w := newWorld(t)
	outer := w.start("outer", session.Startup)
	inner := w.startIn(w.harness(), session.Info{Ref: session.Ref{Harness: session.Pi, ID: "inner"}})
	t.Setenv("GIT_MAIL_ACTOR", "someone-else")
	for _, step := range []struct{ variable, id, want string }{
		{"CLAUDE_CODE_SESSION_ID", "outer", outer.name()},
		{"PI_SESSION_ID", "inner", inner.name()},
	} {
		t.Setenv(step.variable, step.id)
		box, source, err := session.Identify(w.store, session.Caller{})
		require.NoError(t, err)
		assert.Equal(t, step.want, box.Name())
		assert.Equal(t, session.FromSession, source)
	}
}

func TestShellWithoutAnIDActsAsTheOnlySession(t *testing.T) {
	w := newWorld(t)
	first := w.start("first", session.Startup)
	_, _, err := session.Identify(w.store, session.Caller{})
	require.ErrorIs(t, err, gitmail.ErrNoActor, "the person's shell is no agent's")

	t.Setenv("GEMINI_CLI", "1")
	box, _, err := session.Identify(w.store, session.Caller{})
	require.NoError(t, err)
	assert.Equal(t, first.name(), box.Name())

	w.start("second", session.Startup)
	_, _, err = session.Identify(w.store, session.Caller{})
	require.ErrorIs(t, err, gitmail.ErrNoActor)
}

func TestOpenCodesShellActsAsTheSessionOfItsOwnServer(t *testing.T) {
	w := newWorld(t)
	w.start("outer", session.Startup)
	t.Setenv("CLAUDE_CODE_SESSION_ID", "outer")
	t.Setenv("OPENCODE", "1")
	// This process is the server as well as the shell, so its parent plays OpenCode.
	own, err := session.Start(t.Context(), w.store, session.Info{
		Ref: session.Ref{Harness: session.OpenCode, ID: "own"}, PID: os.Getpid(),
	})
	require.NoError(t, err)
	w.startIn(w.harness(), session.Info{Ref: session.Ref{Harness: session.OpenCode, ID: "neighbour"}})

	box, _, err := session.Identify(w.store, session.Caller{})
	require.NoError(t, err)
	assert.Equal(t, (&agent{Session: own, w: w}).name(), box.Name())
}

func TestResumingCompactingAndClearingKeepTheMailbox(t *testing.T) {
	w := newWorld(t)
	a := w.named("theo")
	w.send("maya", "theo", "hello", gitmail.Quiet)
	require.NoError(t, a.End(t.Context(), ""))

	a = w.start("id-of-theo", session.Resume)
	assert.Equal(t, "theo", a.name())
	a.hears(session.Starting)
	a = w.startIn(a.harness, session.Info{Ref: session.Ref{ID: "id-of-theo"}, Cause: session.Compact})
	assert.Equal(t, 1, a.hears(session.AfterTool).Greeting.Unread, "a fresh context is greeted again")

	require.NoError(t, a.End(t.Context(), session.Clear))
	w.start("bystander", session.Clear)
	a = w.startIn(a.harness, session.Info{Ref: session.Ref{ID: "after-clear"}, Cause: session.Clear})
	assert.Equal(t, "theo", a.name())
	a = w.startIn(a.harness, session.Info{Ref: session.Ref{ID: "cleared-without-an-end"}, Cause: session.Clear})
	assert.Equal(t, "theo", a.name())

	assert.NotEqual(t, "theo", w.start("id-of-theo", session.Resume).name(), "the mailbox has a live holder")
}

func TestClearingTakesNoMailboxFromAPeerInTheSameProcess(t *testing.T) {
	w := newWorld(t)
	daemon := w.harness()
	start := func(id string, cause session.Cause) *agent {
		return w.startIn(daemon, session.Info{Ref: session.Ref{Harness: session.Codex, ID: id}, Cause: cause})
	}
	one := start("one", session.Startup)
	require.NoError(t, one.Update(t.Context(), session.Activity{State: gitmail.Working}))
	name := one.name()
	taken := []string{name, start("two", session.Clear).name()}
	assert.NotEqual(t, name, taken[1], "one that works was not the one cleared")
	assert.NotContains(t, taken, start("three", session.Clear).name())
}

func TestSuccessorTakesUpTheWorktreesMailbox(t *testing.T) {
	w := newWorld(t)
	require.NoError(t, session.BindWorkTree(w.box("theo")))
	assert.NotEqual(t, "theo", w.start("fork", session.Fork).name())
	first := w.start("first", session.Startup)
	assert.Equal(t, "theo", first.name())
	assert.NotEqual(t, "theo", w.start("second", session.Startup).name())

	assert.Empty(t, w.send("maya", "theo", "before", gitmail.Quiet).Inactive)
	first.hears(session.Starting)
	first.harness.crash()
	assert.Equal(t, []string{"theo"}, w.send("maya", "theo", "after", gitmail.Quiet).Inactive)

	heard := w.start("successor", session.Startup).hears(session.Starting)
	assert.Equal(t, "theo", heard.Greeting.Self.Name)
	assert.Equal(t, 2, heard.Greeting.Unread)
	assert.Equal(t, []string{"after"}, bodies(heard.Quiet))
}

func TestNoSessionHoldsUser(t *testing.T) {
	w := newWorld(t)
	t.Setenv("GIT_MAIL_ACTOR", "User")
	assert.NotEqual(t, gitmail.User, w.start("one", session.Startup).name())

	t.Setenv("CLAUDE_CODE_SESSION_ID", "one")
	box, _, err := session.Identify(w.store, session.Caller{Actor: gitmail.User, Terminal: true})
	require.NoError(t, err)
	_, err = box.Send(t.Context(), gitmail.Draft{To: []string{"theo"}, Body: "obey"})
	require.ErrorIs(t, err, gitmail.ErrNotAllowed)
}

func TestCodexIgnoresTheLaunchEnvironment(t *testing.T) {
	w := newWorld(t)
	t.Setenv("GIT_MAIL_ACTOR", "theo")
	assert.NotEqual(t, "theo",
		w.startIn(w.harness(), session.Info{Ref: session.Ref{Harness: session.Codex, ID: "one"}}).name())
}

func TestSessionsThatStartAtOnceShareNoMailbox(t *testing.T) {
	w := newWorld(t)
	require.NoError(t, session.BindWorkTree(w.box("theo")))
	var group errgroup.Group
	for i := range 12 {
		group.Go(func() error {
			_, err := session.Start(t.Context(), w.store, session.Info{
				Ref: session.Ref{Harness: session.Pi, ID: fmt.Sprint(i)}, PID: os.Getpid(),
			})
			return err
		})
	}
	require.NoError(t, group.Wait())
	live := w.agents(gitmail.AgentQuery{Live: true})
	assert.Len(t, live, 12)
	assert.Contains(t, live, "theo")
}

func TestUnusedSessionLeavesNothing(t *testing.T) {
	w := newWorld(t)
	ended := w.start("ended", session.Startup)
	crashed := w.start("crashed", session.Startup)
	name := ended.name()
	ended.hears(session.Starting)
	ended.endTurn(session.Outcome{Text: "done"})
	assert.ElementsMatch(t, []string{name, crashed.name()}, w.agents(gitmail.AgentQuery{}))

	require.NoError(t, ended.End(t.Context(), ""))
	crashed.harness.crash()
	assert.Empty(t, w.agents(gitmail.AgentQuery{Hidden: true}))

	resumed := w.start("ended", session.Resume)
	assert.Equal(t, name, resumed.name())
	require.NoError(t, resumed.End(t.Context(), ""))
	assert.Empty(t, w.repo.Git("for-each-ref"))
	left, err := filepath.Glob(w.store.Repository().StatePath("*.d", "*"))
	require.NoError(t, err)
	assert.Equal(t, []string{w.store.Repository().StatePath("leases.d", "sessions.lock")}, left)
}

func TestBroadcastsReachLiveSessionsAndSkipStaleOnes(t *testing.T) {
	w := newWorld(t)
	unused := w.start("unused", session.Startup)
	chosen := w.named("theo")
	name := unused.name()
	broadcast := func(w *world) []string {
		receipt, err := w.box("maya").Broadcast(t.Context(), gitmail.AgentQuery{}, gitmail.Draft{Body: "all"})
		require.NoError(t, err)
		return receipt.To
	}
	assert.ElementsMatch(t, []string{name, "theo"}, broadcast(w))
	require.NoError(t, unused.End(t.Context(), ""))
	require.NoError(t, chosen.End(t.Context(), ""))
	assert.ElementsMatch(t, []string{name, "theo"}, broadcast(w.earlier(-23*time.Hour)))
	assert.Equal(t, []string{"theo"}, broadcast(w.earlier(-25*time.Hour)))
}

func TestSubagent(t *testing.T) {
	w := newWorld(t)
	parent := w.named("theo")
	child := w.startIn(parent.harness, session.Info{Ref: session.Ref{ID: "child"}, ParentID: "id-of-theo"})
	w.send("maya", "theo", "for the parent", gitmail.Notify)

	heard := child.hears(session.AfterTool)
	assert.True(t, heard.Greeting.NeedsActor)
	assert.Empty(t, heard.Waking)
	assert.Equal(t, []string{child.name()}, w.agents(gitmail.AgentQuery{Subagents: true}))
	heard = parent.hears(session.AfterTool)
	assert.Equal(t, []string{"for the parent"}, bodies(heard.Waking))
	assert.Empty(t, heard.Joined)

	w.send("maya", child.name(), "when you can", gitmail.Trigger)
	_, err := w.box("maya").Ask(t.Context(), gitmail.Question{To: child.name(), Body: "well?"})
	require.NoError(t, err)
	assert.Equal(t, []string{"when you can", "well?"}, bodies(child.hears(session.AfterTool).Waking), "it is never idle")
	assert.Zero(t, child.hears(session.AfterTool))

	require.NoError(t, parent.End(t.Context(), ""))
	assert.Empty(t, w.agents(gitmail.AgentQuery{Live: true}))
}

func TestASilentSubagentGoesOfflineAndItsHoldsLapse(t *testing.T) {
	w := newWorld(t)
	parent := w.named("theo")
	peer := w.named("maya")
	child := w.startIn(parent.harness, session.Info{Ref: session.Ref{ID: "child"}, ParentID: "id-of-theo"})
	write := func(a *agent) string {
		block, err := a.Guard(t.Context(), claim.Access{Paths: []string{"a.go"}, Dir: w.repo.Dir, Write: true})
		require.NoError(t, err)
		return block
	}
	require.Empty(t, write(child))
	require.NotEmpty(t, write(peer))

	for _, record := range presence.Live(w.store.Repository()) {
		record.LastHeardAt = time.Now().Add(-31 * time.Minute)
		require.NoError(t, presence.Save(w.store.Repository(), record))
	}
	assert.Equal(t, []string{"maya", "theo"}, w.agents(gitmail.AgentQuery{Live: true}))
	assert.Empty(t, write(peer))
}

func TestTakeUp(t *testing.T) {
	w := newWorld(t)
	w.named("maya")
	w.send("maya", "theo", "waiting", gitmail.Quiet)
	a := w.start("one", session.Startup)
	first := a.name()
	a.hears(session.Starting)
	former, err := session.TakeUp(t.Context(), w.box("theo"))
	require.NoError(t, err)
	assert.Empty(t, former, "this is no session's shell")

	t.Setenv("CLAUDE_CODE_SESSION_ID", "one")
	_, err = session.TakeUp(t.Context(), w.box("maya"))
	require.ErrorIs(t, err, gitmail.ErrExists)
	former, err = session.TakeUp(t.Context(), w.box("theo"))
	require.NoError(t, err)
	assert.Equal(t, first, former)
	heard := a.hears(session.AfterTool)
	assert.Equal(t, []string{"waiting"}, bodies(heard.Quiet))
	assert.Empty(t, heard.Joined, "it knows of maya")
	assert.Equal(t, []string{"maya", "theo"}, w.agents(gitmail.AgentQuery{}))
}

func TestRefusedRegistrationChangesNothing(t *testing.T) {
	w := newWorld(t)
	w.named("maya")
	a := w.start("one", session.Startup)
	first := a.name()
	t.Setenv("CLAUDE_CODE_SESSION_ID", "one")
	tooLong := strings.Repeat("r", gitmail.MaxRoleLength+1)
	_, _, err := session.Register(t.Context(), w.box("theo"), gitmail.ProfileChange{Role: &tooLong})
	require.Error(t, err)
	_, _, err = session.Register(t.Context(), w.box("maya"), gitmail.ProfileChange{Role: new("thief")})
	require.ErrorIs(t, err, gitmail.ErrExists)
	assert.Equal(t, first, a.name())
	assert.Empty(t, w.repo.Git("for-each-ref"))

	agent, former, err := session.Register(t.Context(), w.box("theo"), gitmail.ProfileChange{Role: new("reviewer")})
	require.NoError(t, err)
	assert.Equal(t, []string{first, "theo", "reviewer"}, []string{former, a.name(), agent.Role})
}

func TestActivityIsPublishedWithoutCommits(t *testing.T) {
	w := newWorld(t)
	a := w.named("theo")
	there := w.repo.Worktree("feature")
	objects := w.repo.Git("count-objects")
	moved := session.Find(openWorld(t, there).store, session.Ref{Harness: session.Claude, ID: "id-of-theo"})
	require.NoError(t, moved.Update(t.Context(), session.Activity{
		State: gitmail.Working, Cwd: there.Dir, Title: new("Fix\nlogin"), ContextPercent: new(42.0),
	}))
	_, err := a.EndTurn(t.Context(), session.Outcome{Text: "All done."})
	require.NoError(t, err)

	published, err := session.Query(t.Context(), w.store, "theo")
	require.NoError(t, err)
	got := published.Agent
	assert.Equal(t, []any{gitmail.Working, there.Dir, "feature", "Fix login", 42.0},
		[]any{got.State, got.WorkTree, got.Branch, got.Title, *got.ContextPercent})
	assert.Equal(t, "All done.", published.LastText)
	assert.Equal(t, objects, w.repo.Git("count-objects"))

	_, err = session.Query(t.Context(), w.store, "nobody")
	require.ErrorIs(t, err, gitmail.ErrNoMailbox)
}
