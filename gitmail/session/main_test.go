package session_test

import (
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"git-mail/gitmail"
	"git-mail/gitmail/session"
	"git-mail/testdata/scratch"
)

func TestMain(m *testing.M) { os.Exit(scratch.Main(m)) }

type world struct {
	*testing.T
	repo  *scratch.Repo
	store *gitmail.Store
	// ahead is how far the store's clock has been put forward, in nanoseconds.
	ahead *atomic.Int64
}

func newWorld(t *testing.T) *world {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	ahead := &atomic.Int64{}
	clock := func() time.Time { return time.Now().Add(time.Duration(ahead.Load())) }
	w := openWorld(t, scratch.New(t), gitmail.WithClock(clock))
	w.ahead = ahead
	return w
}

func (w *world) pass(length time.Duration) { w.ahead.Add(int64(length)) }

func openWorld(t *testing.T, repo *scratch.Repo, options ...gitmail.Option) *world {
	store, err := gitmail.Open(t.Context(), repo.Dir, options...)
	require.NoError(t, err)
	t.Cleanup(func() { _ = store.Close() })
	return &world{T: t, repo: repo, store: store}
}

// earlier gives the same repository with a clock that is behind.
func (w *world) earlier(by time.Duration) *world {
	return openWorld(w.T, w.repo, gitmail.WithClock(func() time.Time { return time.Now().Add(-by) }))
}

// harness is a real process for sessions to live in.
type harness struct{ *exec.Cmd }

func (w *world) harness() harness {
	h := harness{exec.Command("sleep", "600")}
	require.NoError(w, h.Start())
	w.Cleanup(h.crash)
	return h
}

func (h harness) crash() {
	_ = h.Process.Kill()
	_ = h.Wait()
}

type agent struct {
	*session.Session
	w       *world
	harness harness
	ref     session.Ref
}

func (w *world) startIn(h harness, info session.Info) *agent {
	w.Helper()
	info.PID = h.Process.Pid
	if info.Harness == "" {
		info.Harness = session.Claude
	}
	s, err := session.Start(w.Context(), w.store, info)
	require.NoError(w, err)
	return &agent{Session: s, w: w, harness: h, ref: info.Ref}
}

func (w *world) start(id string, cause session.Cause) *agent {
	w.Helper()
	return w.startIn(w.harness(), session.Info{Ref: session.Ref{ID: id}, Cause: cause})
}

// named starts a session that holds the given mailbox and has been greeted.
func (w *world) named(name string) *agent {
	w.Helper()
	w.Setenv("GIT_MAIL_ACTOR", name)
	a := w.start("id-of-"+name, session.Startup)
	w.Setenv("GIT_MAIL_ACTOR", "")
	require.NotNil(w, a.hears(session.Starting).Greeting)
	return a
}

func (a *agent) box() *gitmail.Mailbox {
	a.w.Helper()
	box, err := a.Mailbox()
	require.NoError(a.w, err)
	return box
}

func (a *agent) name() string { return a.box().Name() }

// hears gives the zero Notice if nothing was delivered.
func (a *agent) hears(moment session.Moment) (heard session.Notice) {
	a.w.Helper()
	require.NoError(a.w, a.Present(a.w.Context(), moment, func(notice session.Notice) error {
		require.NotZero(a.w, notice)
		heard = notice
		return nil
	}))
	return heard
}

func (a *agent) endTurn(outcome session.Outcome) {
	a.w.Helper()
	_, err := a.EndTurn(a.w.Context(), outcome)
	require.NoError(a.w, err)
	require.NoError(a.w, a.Update(a.w.Context(), session.Activity{State: gitmail.Idle}))
}

func (a *agent) update(activity session.Activity) {
	a.w.Helper()
	require.NoError(a.w, a.Update(a.w.Context(), activity))
}

func (a *agent) end() {
	a.w.Helper()
	require.NoError(a.w, a.End(a.w.Context(), ""))
}

// rename registers another name from the shell of the session, which must be Claude Code's.
func (a *agent) rename(name string) error {
	a.w.Setenv("CLAUDE_CODE_SESSION_ID", a.ref.ID)
	defer a.w.Setenv("CLAUDE_CODE_SESSION_ID", "")
	_, _, err := session.Register(a.w.Context(), a.w.box(name), gitmail.ProfileChange{})
	return err
}

func (a *agent) reply(id, body string) gitmail.Receipt {
	a.w.Helper()
	receipt, err := a.box().Reply(a.w.Context(), id, gitmail.ReplyAll, gitmail.Draft{Body: body})
	require.NoError(a.w, err)
	return receipt
}

// attend runs a waker for the session, which wakes nothing, until the test ends.
func (a *agent) attend() {
	started := make(chan struct{})
	var once sync.Once
	var running sync.WaitGroup
	running.Go(func() {
		_ = a.Attend(a.w.Context(), func(gitmail.State) (bool, error) {
			once.Do(func() { close(started) })
			return false, nil
		})
	})
	a.w.Cleanup(running.Wait)
	<-started
}

// await sends a message as `send --wait` does, without waiting.
func (w *world) await(from string, quiet bool, to ...string) gitmail.Receipt {
	w.Helper()
	draft := gitmail.Draft{To: to, Body: "well?"}
	draft.Await(quiet)
	receipt, err := w.box(from).Send(w.Context(), draft)
	require.NoError(w, err)
	return receipt
}

func (w *world) request(from, to string) gitmail.Request {
	w.Helper()
	request, err := w.box(from).Ask(w.Context(), gitmail.Question{To: to, Body: "which?"})
	require.NoError(w, err)
	return request
}

func (w *world) unread(name string) []string {
	w.Helper()
	page, err := w.box(name).Inbox(w.Context(), gitmail.InboxQuery{Unread: true})
	require.NoError(w, err)
	return bodies(page.Items)
}

func (w *world) box(name string) *gitmail.Mailbox {
	box, err := w.store.Mailbox(name)
	require.NoError(w, err)
	return box
}

func (w *world) send(from, to, body string, wake gitmail.Wake) gitmail.Receipt {
	w.Helper()
	receipt, err := w.box(from).Send(w.Context(), gitmail.Draft{To: []string{to}, Body: body, Wake: wake})
	require.NoError(w, err)
	return receipt
}

func (w *world) agents(query gitmail.AgentQuery) []string {
	agents, err := w.store.Agents(w.Context(), query)
	require.NoError(w, err)
	var names []string
	for _, agent := range agents {
		names = append(names, agent.Name)
	}
	return names
}

func bodies(messages []gitmail.Message) []string {
	var texts []string
	for _, message := range messages {
		texts = append(texts, message.Body)
	}
	return texts
}
