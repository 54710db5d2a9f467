package session_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"git-mail/gitmail"
	"git-mail/gitmail/internal/presence"
	"git-mail/gitmail/session"
)

var moments = map[string]session.Moment{
	"starting": session.Starting, "prompting": session.Prompting, "tool": session.AfterTool,
	"finishing": session.Finishing, "idle": session.Idle,
}

func TestWhenEachKindOfMailIsPresented(t *testing.T) {
	for kind, c := range map[string]struct {
		draft gitmail.Draft
		age   time.Duration
		whole bool
		at    []string
	}{
		"quiet": {gitmail.Draft{To: []string{"theo"}}, 0, false, []string{"starting", "prompting", "tool"}},
		"cc": {
			gitmail.Draft{To: []string{"eli"}, Cc: []string{"theo"}, Wake: gitmail.Notify},
			0, false, []string{"starting", "prompting", "tool"},
		},
		"notify": {
			gitmail.Draft{To: []string{"theo"}, Wake: gitmail.Notify}, 0, true,
			[]string{"starting", "prompting", "tool", "finishing", "idle"},
		},
		"trigger": {gitmail.Draft{To: []string{"theo"}, Wake: gitmail.Trigger}, 0, true, []string{"starting", "idle"}},
		"old trigger": {
			gitmail.Draft{To: []string{"theo"}, Wake: gitmail.Trigger},
			61 * time.Second, true, []string{"starting", "finishing", "idle"},
		},
	} {
		t.Run(kind, func(t *testing.T) {
			w := newWorld(t)
			theo := w.named("theo")
			var at []string
			for name, moment := range moments {
				c.draft.Body = name
				_, err := w.earlier(c.age).box("maya").Send(t.Context(), c.draft)
				require.NoError(t, err)
				heard := theo.hears(moment)
				if len(heard.Waking)+len(heard.Quiet) > 0 {
					at = append(at, name)
				} else {
					heard = theo.hears(session.Starting)
				}
				assert.Equal(t, []string{name}, bodies(map[bool][]gitmail.Message{true: heard.Waking, false: heard.Quiet}[c.whole]))
				assert.Zero(t, theo.hears(session.Starting), "it is presented once")
			}
			assert.ElementsMatch(t, c.at, at)
		})
	}
}

func TestPresentedIsRecordedOnlyOnceTaken(t *testing.T) {
	w := newWorld(t)
	theo := w.named("theo")
	w.send("maya", "theo", "quiet", gitmail.Quiet)
	w.send("maya", "theo", "trigger", gitmail.Trigger)
	states := func() (states []gitmail.DeliveryState) {
		sent, err := w.box("maya").Sent(t.Context(), gitmail.Paging{})
		require.NoError(t, err)
		return []gitmail.DeliveryState{sent.Items[1].Recipients[0].State, sent.Items[0].Recipients[0].State}
	}
	lost := errors.New("the harness went away")
	require.ErrorIs(t, theo.Present(t.Context(), session.AfterTool, func(session.Notice) error { return lost }), lost)
	assert.Equal(t, []gitmail.DeliveryState{gitmail.StateUnread, gitmail.StateUnread}, states())

	assert.Len(t, theo.hears(session.AfterTool).Quiet, 1)
	assert.Equal(t, []gitmail.DeliveryState{gitmail.StatePresented, gitmail.StateUnread}, states())
	assert.Len(t, theo.hears(session.Idle).Waking, 1)
	assert.Equal(t, []gitmail.DeliveryState{gitmail.StatePresented, gitmail.StatePresented}, states())
}

func TestParallelHooksGiveOneNotice(t *testing.T) {
	w := newWorld(t)
	theo := w.named("theo")
	w.send("maya", "theo", "hello", gitmail.Quiet)
	var delivered atomic.Int32
	var group errgroup.Group
	for range 8 {
		group.Go(func() error {
			return theo.Present(t.Context(), session.AfterTool, func(session.Notice) error { delivered.Add(1); return nil })
		})
	}
	require.NoError(t, group.Wait())
	assert.EqualValues(t, 1, delivered.Load())
}

func TestReadMailAndRepliesToPlainMailWakeNobody(t *testing.T) {
	w := newWorld(t)
	theo := w.named("theo")
	maya := w.named("maya")
	sent := w.send("maya", "theo", "now", gitmail.Notify)
	_, err := theo.box().Mark(t.Context(), gitmail.MarkRead, sent.ID)
	require.NoError(t, err)
	assert.Zero(t, theo.hears(session.Idle))
	plain := w.send("maya", "theo", "some time", gitmail.Quiet)
	_, err = theo.box().Reply(t.Context(), plain.ID, gitmail.ReplyAll, gitmail.Draft{Body: "ok"})
	require.NoError(t, err)
	assert.Zero(t, maya.hears(session.Idle))
}

func TestBacklogCostsOneTurnAndLosesNoneOfTheUsersMail(t *testing.T) {
	w := newWorld(t)
	theo := w.named("theo")
	for i := range 12 {
		w.send("maya", "theo", fmt.Sprint("peer ", i), gitmail.Trigger)
	}
	for i := range 6 {
		_, err := w.store.Person().Send(t.Context(), gitmail.Draft{To: []string{"theo"}, Body: fmt.Sprint(i)})
		require.NoError(t, err)
	}
	heard := theo.hears(session.Idle)
	assert.Equal(t, []string{"0", "1", "2", "3"}, bodies(heard.FromUser))
	assert.Equal(t, 12, len(heard.Waking)+len(heard.Quiet)+heard.More)
	assert.Equal(t, []string{"4", "5"}, bodies(theo.hears(session.Finishing).FromUser))
	assert.Zero(t, theo.hears(session.Idle))
}

func TestThePersonsMailIsPresentedWhoeverHasMarkedIt(t *testing.T) {
	w := newWorld(t)
	sendAndMark := func(w *world, from *gitmail.Mailbox, to, body string, mark gitmail.Mark) {
		sent, err := from.Send(t.Context(), gitmail.Draft{To: []string{to}, Body: body})
		require.NoError(t, err)
		_, err = w.box(to).Mark(t.Context(), mark, sent.ID)
		require.NoError(t, err)
	}
	theo := w.named("theo")
	for _, mark := range []gitmail.Mark{gitmail.MarkRead, gitmail.MarkArchived} {
		sendAndMark(w, w.box("maya"), "theo", "a peer's", mark)
		sendAndMark(w, w.store.Person(), "theo", "Do not push", mark)
		heard := theo.hears(session.Idle)
		assert.Equal(t, []string{"Do not push"}, bodies(heard.FromUser))
		assert.Empty(t, heard.Quiet)
		assert.Zero(t, theo.hears(session.AfterTool))
	}

	lastWeek := w.earlier(7 * 24 * time.Hour)
	sendAndMark(lastWeek, lastWeek.store.Person(), "eli", "Long since done", gitmail.MarkRead)
	sendAndMark(w, w.store.Person(), "eli", "Before the first session", gitmail.MarkRead)
	t.Setenv("GIT_MAIL_ACTOR", "eli")
	heard := w.start("eli's", session.Startup).hears(session.Starting)
	assert.Equal(t, []string{"Before the first session"}, bodies(heard.FromUser))
}

func TestPeersComeAndGo(t *testing.T) {
	w := newWorld(t)
	theo := w.named("theo")
	_, err := w.box("shy").Register(t.Context(), gitmail.ProfileChange{Discoverable: new(false)})
	require.NoError(t, err)
	maya := w.named("maya")
	w.named("shy")
	assert.Zero(t, theo.hears(session.Idle))
	assert.Equal(t, session.Notice{Joined: []string{"maya"}}, theo.hears(session.AfterTool))
	maya.harness.crash()
	assert.Equal(t, session.Notice{Left: []string{"maya"}}, theo.hears(session.Prompting))
	assert.Zero(t, theo.hears(session.Prompting))
}

func TestReminders(t *testing.T) {
	w := newWorld(t)
	theo := w.named("theo")
	w.earlier(10*time.Minute).send("maya", "theo", "old", gitmail.Quiet)
	w.send("maya", "theo", "new", gitmail.Quiet)
	assert.Zero(t, theo.hears(session.Idle), "they are off by default")

	require.NoError(t, theo.box().SetReminder(t.Context(), "5"))
	assert.Zero(t, theo.hears(session.Finishing))
	assert.Equal(t, session.Notice{Nudge: 1}, theo.hears(session.Idle))
	assert.Zero(t, theo.hears(session.Idle))

	require.NoError(t, theo.box().SetReminder(t.Context(), gitmail.ReminderAfterTurn))
	assert.Equal(t, session.Notice{Nudge: 1}, theo.hears(session.Idle))
	nudges := 2
	for range 15 {
		w.send("maya", "theo", "more", gitmail.Quiet)
		nudges += theo.hears(session.Idle).Nudge
	}
	assert.Equal(t, 10, nudges, "reminders have a budget too")
}

func TestAgentsThatKeepWakingEachOtherHitTheBudget(t *testing.T) {
	w := newWorld(t)
	theo := w.named("theo")
	for range 10 {
		assert.Empty(t, w.send("maya", "theo", "ping", gitmail.Notify).Notes)
		assert.Len(t, theo.hears(session.Idle).Waking, 1)
		w.send("theo", "maya", "pong", gitmail.Notify)
	}
	assert.Contains(t, w.send("maya", "theo", "again", gitmail.Notify).Notes[0], "budget")
	assert.Zero(t, theo.hears(session.Idle))
	assert.Equal(t, []string{"again"}, bodies(theo.hears(session.Prompting).Quiet))

	w.earlier(-31*time.Minute).send("maya", "theo", "later", gitmail.Notify)
	assert.Len(t, theo.hears(session.Idle).Waking, 1)
}

func TestDigestsAndReactionsAreMentionedOnceAndWakeNobody(t *testing.T) {
	w := newWorld(t)
	theo := w.named("theo")
	maya := w.box("maya")
	_, err := theo.box().CreateChannel(t.Context(), "build", "The build")
	require.NoError(t, err)
	for _, body := range []string{"red", "green"} {
		_, err = maya.Send(t.Context(), gitmail.Draft{Channel: "build", Body: body, Wake: gitmail.Notify})
		require.NoError(t, err)
	}
	sent := w.send("theo", "maya", "done", gitmail.Quiet)
	_, err = maya.React(t.Context(), sent.ID, "👍")
	require.NoError(t, err)
	assert.Zero(t, theo.hears(session.Idle))

	heard := theo.hears(session.AfterTool)
	require.Len(t, heard.Reactions, 1)
	assert.Equal(t, []string{"👍", sent.ID}, []string{heard.Reactions[0].Subject, heard.Reactions[0].InReplyTo})
	assert.Empty(t, heard.Digests)

	heard = theo.hears(session.Prompting)
	require.Len(t, heard.Digests, 1)
	assert.Equal(t, []any{"build", 2, "green"},
		[]any{heard.Digests[0].Path, heard.Digests[0].Count, heard.Digests[0].Latest.Body})
	assert.Empty(t, heard.Reactions)
	assert.Zero(t, theo.hears(session.Prompting))
}

func TestALoopThroughAnotherCloneHitsTheBudget(t *testing.T) {
	w := newWorld(t)
	theo := w.named("theo")
	w.send("maya", "theo", "ping", gitmail.Notify)
	// Mail from another clone has a seal that is not this one's, and no count of wakes comes with it.
	repo := w.store.Repository()
	require.NoError(t, os.Remove(repo.StatePath("seal.key")))
	require.NoError(t, os.Remove(presence.Path(repo, "theo", ".wakes")))
	w = w.earlier(0)
	theo.Session = session.Find(w.store, session.Ref{Harness: session.Claude, ID: "id-of-theo"})
	require.False(t, theo.hears(session.Idle).Waking[0].Local)

	for range 10 {
		assert.Empty(t, w.send("theo", "maya", "pong", gitmail.Notify).Notes)
	}
	assert.Len(t, w.send("theo", "maya", "pong", gitmail.Notify).Notes, 1)
}

func TestANoticeThatCannotBeRecordedStartsNoTurn(t *testing.T) {
	w := newWorld(t)
	theo := w.named("theo")
	w.send("maya", "theo", "now", gitmail.Notify)
	told := presence.Path(w.store.Repository(), "theo", ".told")
	require.NoError(t, os.Remove(told))
	require.NoError(t, os.MkdirAll(filepath.Join(told, "in-the-way"), 0o777))
	delivered := 0
	deliver := func(session.Notice) error { delivered++; return nil }

	require.Error(t, theo.Present(t.Context(), session.Idle, deliver))
	assert.Zero(t, delivered)
	require.Error(t, theo.Present(t.Context(), session.Prompting, deliver))
	assert.Equal(t, 1, delivered, "it is not dropped")
}

func TestMailFromTheFutureHoldsBackNoReminder(t *testing.T) {
	w := newWorld(t)
	theo := w.named("theo")
	require.NoError(t, theo.box().SetReminder(t.Context(), "5"))
	w.earlier(-time.Hour).send("maya", "theo", "from a fast clock", gitmail.Quiet)
	w.earlier(10*time.Minute).send("maya", "theo", "overdue", gitmail.Quiet)
	assert.Equal(t, session.Notice{Nudge: 2}, theo.hears(session.Idle))
}
