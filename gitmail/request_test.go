package gitmail_test

import (
	"errors"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"git-mail/gitmail"
	"git-mail/gitmail/internal/presence"
	"git-mail/testdata/scratch"
)

// askWorld has maya ask theo, who is live, on a clock that the test moves.
type askWorld struct {
	t          *testing.T
	store      *gitmail.Store
	maya, theo *gitmail.Mailbox
	now        time.Time
}

func newAskWorld(t *testing.T) *askWorld {
	t.Parallel()
	w := &askWorld{t: t, now: time.Now()}
	w.store = openStore(t, scratch.New(t), gitmail.WithClock(func() time.Time { return w.now }))
	w.maya = openMailbox(t, w.store, "maya")
	w.theo = openMailbox(t, w.store, "theo")
	w.session(presence.Session{Actor: "theo"})
	return w
}

func (w *askWorld) session(s presence.Session) {
	s.Process = presence.Identify(os.Getpid())
	s.LastHeardAt = w.now
	require.NoError(w.t, presence.Save(w.store.Repository(), &s))
}

func (w *askWorld) must(request gitmail.Request, err error) gitmail.Request {
	w.t.Helper()
	require.NoError(w.t, err)
	return request
}

func (w *askWorld) ask() gitmail.Request {
	return w.must(w.maya.Ask(w.t.Context(), gitmail.Question{To: "theo", Body: "Why?"}))
}

func (w *askWorld) reply(from *gitmail.Mailbox, request gitmail.Request, draft gitmail.Draft) {
	_, err := from.Reply(w.t.Context(), request.Message.ID, gitmail.ReplyAll, draft)
	require.NoError(w.t, err)
}

// stands checks a request as both sides see it.
func (w *askWorld) stands(request gitmail.Request, state gitmail.RequestState, reason gitmail.Reason, answer string) {
	w.t.Helper()
	for _, box := range []*gitmail.Mailbox{w.maya, w.theo} {
		got := w.must(box.Request(w.t.Context(), request.Message.ID))
		assert.Equal(w.t, []any{state, reason, answer}, []any{got.State, got.Reason, got.Answer}, box.Name())
	}
}

func TestARequestNeverGoesBackwards(t *testing.T) {
	w := newAskWorld(t)
	ctx := t.Context()
	request := w.ask()
	w.reply(w.maya, request, gitmail.Draft{Body: "One more thing."})
	w.reply(w.store.Person(), request, gitmail.Draft{Body: "I wonder too."})
	w.stands(request, gitmail.Queued, "", "")
	w.must(w.theo.Begin(ctx, request))
	w.stands(request, gitmail.Running, "", "")
	w.reply(w.theo, request, gitmail.Draft{Body: "Because."})
	w.reply(w.theo, request, gitmail.Draft{Body: "Or not."})
	w.must(w.theo.Begin(ctx, request))
	w.must(w.maya.Cancel(ctx, request.Message.ID))
	w.now = w.now.Add(gitmail.MaxDeadline)
	w.stands(request, gitmail.Answered, "", "Because.")
}

func TestOnlyFourOfACrowdAreQueued(t *testing.T) {
	w := newAskWorld(t)
	w.must(w.theo.Begin(t.Context(), w.ask()))
	reasons := make([]gitmail.Reason, gitmail.MaxQueued+2)
	var askers sync.WaitGroup
	for i := range reasons {
		askers.Go(func() {
			request, err := w.maya.Ask(t.Context(), gitmail.Question{To: "theo", Body: "Me too?"})
			assert.NoError(t, err)
			reasons[i] = request.Reason
		})
	}
	askers.Wait()
	assert.ElementsMatch(t, []gitmail.Reason{"", "", "", "", gitmail.ReasonBusy, gitmail.ReasonBusy}, reasons)
}

func TestALateAnswerMissesTheDeadline(t *testing.T) {
	w := newAskWorld(t)
	silent := w.ask()
	late := w.ask()
	w.now = w.now.Add(gitmail.DefaultDeadline + time.Second)
	w.reply(w.theo, late, gitmail.Draft{Body: "Sorry."})
	pending, err := w.theo.Pending(t.Context())
	require.NoError(t, err)
	assert.Empty(t, pending)
	w.stands(silent, gitmail.Failed, gitmail.ReasonDeadline, "")
	w.stands(late, gitmail.Failed, gitmail.ReasonDeadline, "")
}

func TestARequestOutlivesARestartButNotItsTarget(t *testing.T) {
	w := newAskWorld(t)
	request := w.ask()
	w.session(presence.Session{Actor: "theo", Ended: true})
	w.now = w.now.Add(30 * time.Second)
	w.stands(request, gitmail.Queued, "", "")
	assert.Equal(t, gitmail.ReasonOffline, w.ask().Reason)
	w.now = w.now.Add(time.Minute)
	w.stands(request, gitmail.Failed, gitmail.ReasonGone, "")
	w.session(presence.Session{Actor: "theo"})
	w.stands(request, gitmail.Failed, gitmail.ReasonGone, "")
}

func TestCompactIsNeverQueued(t *testing.T) {
	w := newAskWorld(t)
	ctx := t.Context()
	assert.Equal(t, gitmail.ReasonUnsupported, w.must(w.maya.Compact(ctx, "theo", "")).Reason)
	w.session(presence.Session{Actor: "theo", CanCompact: true, Working: true})
	assert.Equal(t, gitmail.ReasonBusy, w.must(w.maya.Compact(ctx, "theo", "")).Reason)

	w.session(presence.Session{Actor: "theo", CanCompact: true})
	for reason, failure := range map[gitmail.Reason]error{
		"":                  nil,
		gitmail.ReasonBusy:  gitmail.ErrBusy,
		gitmail.ReasonError: errors.New(strings.Repeat("é", gitmail.MaxBodySize)),
	} {
		outcome := make(chan gitmail.Request, 1)
		go func() {
			request, err := w.maya.Compact(ctx, "theo", "Keep the design.")
			assert.NoError(t, err)
			outcome <- request
		}()
		var pending []gitmail.Request
		require.Eventually(t, func() bool {
			pending, _ = w.theo.Pending(ctx)
			return len(pending) > 0
		}, time.Minute, 10*time.Millisecond)
		assert.Equal(t, "Keep the design.", pending[0].Message.Body)
		w.must(w.theo.Conclude(ctx, pending[0], failure))
		request := <-outcome
		assert.Equal(t, reason, request.Reason)
		assert.False(t, request.Open())
		assert.LessOrEqual(t, len(request.Answer), 4000)
	}
	inbox, err := w.theo.Inbox(ctx, gitmail.InboxQuery{All: true})
	require.NoError(t, err)
	assert.Empty(t, inbox.Items)
}

func TestSelectPrefersIdleThenRoom(t *testing.T) {
	w := newAskWorld(t)
	for _, c := range []struct {
		joins presence.Session
		want  string
	}{
		{presence.Session{Actor: "maya", ContextPercent: new(0.0)}, "theo"},
		{presence.Session{Actor: "ada", ContextPercent: new(1.0), Working: true}, "theo"},
		{presence.Session{Actor: "eli", ContextPercent: new(90.0)}, "eli"},
		{presence.Session{Actor: "sub", ContextPercent: new(2.0), Parent: "eli"}, "eli"},
		{presence.Session{Actor: "zoe", ContextPercent: new(20.0)}, "zoe"},
	} {
		w.session(c.joins)
		peer, err := w.maya.Select(t.Context(), gitmail.AgentQuery{})
		require.NoError(t, err)
		assert.Equal(t, c.want, peer.Name, "after %s", c.joins.Actor)
	}
}
