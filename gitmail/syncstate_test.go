package gitmail_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"git-mail/gitmail"
)

// configure sets pairs of keys and values, and opens the store again.
func (s *site) configure(settings ...string) {
	for i := 0; i < len(settings); i += 2 {
		s.Git("config", settings[i], settings[i+1])
	}
	s.store = openStore(s.t, s.Repo)
}

func (s *site) syncState() *gitmail.SyncState {
	s.t.Helper()
	state, err := s.store.SyncState(s.t.Context())
	require.NoError(s.t, err)
	return state
}

func TestRedactingMakesNoMailUnsent(t *testing.T) {
	t.Parallel()
	h := newHub(t)
	a := h.site()
	a.configure("mail.remote", h.Dir)
	a.send("maya", "theo", "earlier")
	leaked := a.leak("maya", "theo")
	a.reply("theo", leaked)
	a.sync()
	a.reply("theo", leaked)

	a.redact(leaked)
	assert.Equal(t, 1, a.syncState().Unsent)
	collectGarbage(a.Repo)
	assert.Equal(t, 1, a.syncState().Unsent)
	assert.True(t, a.syncState().UnsentRedaction)
	a.sync()
	assert.False(t, a.syncState().UnsentRedaction)
}

func TestUnsentMailIsWhatTheRemoteLackedAtTheLastSync(t *testing.T) {
	t.Parallel()
	h := newHub(t)
	a := h.site()
	b := h.site()
	first := a.send("maya", "theo", "one")
	assert.Nil(t, a.syncState())
	a.Git("remote", "add", "hub", h.Dir)
	a.configure("mail.remote", "hub")
	assert.Equal(t, 1, a.syncState().Unsent)

	// Another remote does not count, and another name of the same one does.
	siteIn(t, a.Repo, newHub(t).Dir).sync()
	assert.Equal(t, 1, a.syncState().Unsent)
	a.sync()
	a.mark("theo", gitmail.MarkRead, first)
	assert.Zero(t, a.syncState().Unsent)
	assert.NotZero(t, a.syncState().SyncedAt)

	b.send("eli", "theo", "from elsewhere")
	b.sync()
	a.reply("theo", first)
	hook := h.hook("pre-receive", "echo closed for the day; exit 1")
	_, err := a.trySync()
	require.Error(t, err)
	state := a.syncState()
	assert.Equal(t, 1, state.Unsent)
	require.ErrorIs(t, state.Failure, gitmail.ErrPushRefused)
	assert.Contains(t, state.Failure.Message, "closed for the day")
	require.NoError(t, os.Remove(hook))
	a.sync()
	assert.Zero(t, a.syncState().Unsent)
	assert.Nil(t, a.syncState().Failure)

	batch := gitmail.Batch{Messages: make([]gitmail.BatchMessage, 101)}
	for i := range batch.Messages {
		batch.Messages[i] = gitmail.BatchMessage{From: "maya", To: []string{"theo"}, Body: "many"}
	}
	_, err = a.store.SendBatch(t.Context(), batch)
	require.NoError(t, err)
	assert.Equal(t, 100, a.syncState().Unsent)
	assert.True(t, a.syncState().UnsentMore)
}

func TestAFollowerKeepsItsLastPushForWakingMail(t *testing.T) {
	t.Parallel()
	h := newHub(t)
	a := h.site()
	b := h.site()
	a.configure("mail.remote", h.Dir, "mail.pushesPerMinute", "2")
	first := a.send("maya", "theo", "one")
	began := time.Now()
	var pushed []int
	for result, err := range a.store.Follow(t.Context(), gitmail.SyncOptions{}, time.Millisecond) {
		require.NoError(t, err)
		pushed = append(pushed, result.Pushed)
		if len(pushed) == 1 {
			a.mark("theo", gitmail.MarkRead, first)
			a.send("maya", "theo", "plain")
			b.send("eli", "theo", "incoming")
			b.sync()
		} else if len(pushed) == 2 {
			assert.Equal(t, 1, result.Pulled)
			question := gitmail.Draft{To: []string{"theo"}, Body: "waking", Wake: gitmail.Trigger}
			receipt, err := a.box("maya").Send(t.Context(), question)
			require.NoError(t, err)
			assert.Equal(t, gitmail.DepartsByItself, receipt.Departure)
		} else {
			break
		}
	}
	if time.Since(began) > time.Minute {
		t.Skip("the machine was so busy that the budget's minute passed")
	}
	assert.Equal(t, []int{1, 0, 2}, pushed)
	assert.Equal(t, mailRefsOf(a.Repo), h.Git("for-each-ref", "refs/agent-mail/eli", "refs/agent-mail/maya", "refs/agent-mail/theo"))
}

func TestRefusedCredentialsAreNeitherOfferedAgainNorRecorded(t *testing.T) {
	t.Parallel()
	h := newHub(t)
	server := h.serve(&atomic.Bool{})
	a := h.site()
	asked := filepath.Join(t.TempDir(), "asked")
	helper := "!f() { test $1 != get || echo >>" + asked + "; }; f"
	address := strings.Replace(server.URL, "//", "//SECRET@", 1)
	a.configure("mail.remote", address, "mail.autoSync", "true", "credential.helper", helper)
	a.send("maya", "theo", "one")
	for range 3 {
		require.NoError(t, gitmail.AutoSync(t.Context(), a.Dir))
	}
	times, err := os.ReadFile(asked)
	require.NoError(t, err)
	assert.Equal(t, "\n", string(times))
	state := a.syncState()
	require.ErrorIs(t, state.Failure, gitmail.ErrUnreachable)
	assert.Equal(t, server.URL, state.Remote)
	assert.Contains(t, state.Failure.Message, "terminal prompts disabled")
	assert.NotContains(t, state.Failure.Message, "SECRET")

	var failures []error
	for result, err := range a.store.Follow(t.Context(), gitmail.SyncOptions{}, 0) {
		require.Empty(t, result.Remote, "only the error that ends the following comes without a remote")
		failures = append(failures, err)
	}
	require.Len(t, failures, 1)
	require.ErrorIs(t, failures[0], gitmail.ErrUnreachable)
}

func TestOnlyAStoreThatIsGivenACommandStartsAFollower(t *testing.T) {
	t.Parallel()
	h := newHub(t)
	a := h.site()
	starts := 0
	ctx := gitmail.WithAutoSync(t.Context(), func() (*exec.Cmd, error) {
		starts++
		return exec.Command("true"), nil
	})
	startsAtClose := func(ctx context.Context) int {
		starts = 0
		store, err := gitmail.Open(ctx, a.Dir)
		require.NoError(t, err)
		require.NoError(t, store.Close())
		return starts
	}
	a.configure("mail.remote", h.Dir)
	a.send("maya", "theo", "one")
	assert.Zero(t, startsAtClose(ctx), "the setting is off")
	a.configure("mail.autoSync", "true")
	assert.Zero(t, startsAtClose(t.Context()))
	assert.Equal(t, 1, startsAtClose(ctx))
	for _, err := range a.store.Follow(t.Context(), gitmail.SyncOptions{}, time.Hour) {
		require.NoError(t, err)
		a.send("maya", "theo", "two")
		assert.Zero(t, startsAtClose(ctx), "the person's follower runs")
		break
	}
	require.NoError(t, gitmail.AutoSync(t.Context(), a.Dir))
	assert.Zero(t, a.syncState().Unsent)
	assert.Zero(t, startsAtClose(ctx), "all has left, and nobody is live")

	writing, err := gitmail.Open(ctx, a.Dir)
	require.NoError(t, err)
	_, err = openMailbox(t, writing, "maya").Send(ctx, gitmail.Draft{To: []string{"theo"}, Body: "three"})
	require.NoError(t, err)
	require.NoError(t, writing.Close())
	assert.Equal(t, 1, starts, "its own write has not left")
	a.sync()
	b := h.site()
	b.send("eli", "theo", "four")
	b.sync()
	starts = 0
	pulling, err := gitmail.Open(ctx, a.Dir)
	require.NoError(t, err)
	result, err := pulling.Sync(ctx, gitmail.SyncOptions{})
	require.NoError(t, err)
	require.Equal(t, 1, result.Pulled)
	require.NoError(t, pulling.Close())
	assert.Zero(t, starts, "what it wrote came from the remote")
}
