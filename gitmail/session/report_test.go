package session_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"git-mail/gitmail"
	"git-mail/gitmail/session"
)

func reports(notice session.Notice) (lines []string) {
	for _, r := range notice.Reports {
		lines = append(lines, fmt.Sprintf("%s %s %s", r.ID, r.To, r.Stall))
	}
	return lines
}

func TestASenderIsToldOfMailThatCameToNothing(t *testing.T) {
	const tenMinutes = session.StallAfter + time.Second
	crash := func(_ *world, theo *agent) { theo.harness.crash() }
	end := func(_ *world, theo *agent) { theo.end() }
	wait := func(w *world, _ *agent) { w.pass(tenMinutes) }
	show := func(_ *world, theo *agent) { theo.hears(session.Idle) }
	settle := func(_ *world, theo *agent) { theo.endTurn(session.Outcome{}) }
	answer := func(w *world, theo *agent) {
		page, err := theo.box().Inbox(w.Context(), gitmail.InboxQuery{})
		require.NoError(w, err)
		theo.reply(page.Items[0].ID, "done")
	}
	rename := func(w *world, theo *agent) { require.NoError(w, theo.rename("reviewer")) }
	cleared := func(w *world, theo *agent) { require.NoError(w, theo.End(w.Context(), session.Clear)) }
	register := func(w *world, _ *agent) {
		_, err := w.box("ghost").Register(w.Context(), gitmail.ProfileChange{})
		require.NoError(w, err)
	}
	fail := func(_ *world, theo *agent) { theo.endTurn(session.Outcome{Failure: assert.AnError}) }
	starts := func(_ *world, theo *agent) { theo.hears(session.Starting) }
	look := func(w *world, _ *agent) {
		maya := session.Find(w.store, session.Ref{Harness: session.Claude, ID: "id-of-maya"})
		(&agent{Session: maya, w: w}).hears(session.AfterTool)
	}
	remove := func(w *world, _ *agent) {
		_, err := w.store.DeleteMailboxes(w.Context(), gitmail.DeleteQuery{Names: []string{"theo"}, Force: true})
		require.NoError(w, err)
	}
	type steps []func(*world, *agent)
	for name, c := range map[string]struct {
		before steps
		to     string
		wake   gitmail.Wake
		after  steps
		stall  session.Stall
	}{
		"ended before quiet mail was shown":  {nil, "theo", gitmail.Quiet, steps{end}, session.EndedUnshown},
		"crashed before it was shown":        {nil, "theo", gitmail.Trigger, steps{crash}, session.EndedUnshown},
		"renamed, and then ended":            {nil, "theo", gitmail.Trigger, steps{rename, end}, session.EndedUnshown},
		"died in the turn that it started":   {nil, "theo", gitmail.Trigger, steps{show, crash}, session.Unanswered},
		"not woken in ten minutes":           {nil, "theo", gitmail.Trigger, steps{wait}, session.NotShown},
		"to a name that nobody has":          {nil, "ghost", gitmail.Quiet, steps{wait}, session.NotTakenUp},
		"to one who does not come back":      {steps{end}, "theo", gitmail.Trigger, steps{wait}, session.NotTakenUp},
		"ended in the turn that it started":  {nil, "theo", gitmail.Trigger, steps{show, end}, session.Unanswered},
		"its turn failed":                    {nil, "theo", gitmail.Trigger, steps{show, fail}, session.Unanswered},
		"shown as it started, and crashed":   {nil, "theo", gitmail.Notify, steps{starts, crash}, session.Unanswered},
		"its mailbox was deleted":            {nil, "theo", gitmail.Trigger, steps{look, remove}, session.MailboxDeleted},
		"shown, and ended after its turn":    {nil, "theo", gitmail.Trigger, steps{show, settle, end, wait}, ""},
		"answered, and then its turn failed": {nil, "theo", gitmail.Trigger, steps{show, answer, fail}, ""},
		"shown, and crashed when idle":       {nil, "theo", gitmail.Trigger, steps{show, settle, crash}, ""},
		"answered, and then crashed":         {nil, "theo", gitmail.Trigger, steps{show, answer, crash}, ""},
		"renamed":                            {nil, "theo", gitmail.Trigger, steps{rename}, ""},
		"cleared":                            {nil, "theo", gitmail.Trigger, steps{cleared}, ""},
		"quiet mail to an idle agent":        {nil, "theo", gitmail.Quiet, steps{wait}, ""},
		"quiet mail to one known offline":    {steps{end}, "theo", gitmail.Quiet, steps{wait}, ""},
		"just sent to one known offline":     {steps{end}, "theo", gitmail.Trigger, nil, ""},
		"to a name that is then registered":  {nil, "ghost", gitmail.Quiet, steps{register, wait}, ""},
		"to the person":                      {nil, "user", gitmail.Notify, steps{wait}, ""},
	} {
		for _, looksBetween := range []bool{true, false} {
			t.Run(fmt.Sprint(name, "/", looksBetween), func(t *testing.T) {
				w := newWorld(t)
				maya := w.named("maya")
				theo := w.named("theo")
				w.send("eli", "theo", "this gives it a ref", gitmail.Quiet)
				for _, step := range c.before {
					step(w, theo)
				}
				sent := w.send("maya", c.to, "task", c.wake)
				for _, step := range c.after {
					if looksBetween {
						assert.Empty(t, maya.hears(session.AfterTool).Reports)
					}
					step(w, theo)
				}
				notice := maya.hears(session.Idle)
				if c.wake == gitmail.Quiet {
					assert.Zero(t, notice, "plain mail wakes its sender no more than its recipient")
					notice = maya.hears(session.Prompting)
				}
				if c.stall == "" {
					assert.Empty(t, notice.Reports)
				} else {
					assert.Equal(t, []string{fmt.Sprint(sent.ID, " ", c.to, " ", c.stall)}, reports(notice))
					w.pass(tenMinutes)
				}
				assert.Empty(t, maya.hears(session.AfterTool).Reports, "it is told once")
			})
		}
	}
}

func TestTheEndOfASubagentIsReported(t *testing.T) {
	w := newWorld(t)
	maya := w.named("maya")
	theo := w.named("theo")
	child := w.startIn(theo.harness, session.Info{Ref: session.Ref{ID: "child"}, ParentID: theo.ref.ID})
	name := child.name()
	sent := w.send("maya", name, "task", gitmail.Quiet)
	child.end()
	assert.Equal(t, []string{sent.ID + " " + name + " ended"}, reports(maya.hears(session.AfterTool)))
}

func TestAReportThatWasNotDeliveredIsRepeated(t *testing.T) {
	w := newWorld(t)
	maya := w.named("maya")
	theo := w.named("theo")
	w.send("maya", "theo", "task", gitmail.Trigger)
	theo.end()
	require.Error(t, maya.Present(t.Context(), session.Idle, func(session.Notice) error { return assert.AnError }))
	assert.Len(t, maya.hears(session.Idle).Reports, 1)
}

func TestFollowingMailLeavesAnIdleSessionIdle(t *testing.T) {
	w := newWorld(t)
	maya := w.named("maya")
	w.named("theo")
	w.send("maya", "theo", "task", gitmail.Trigger)
	assert.Zero(t, maya.hears(session.Idle))
	agent, err := maya.box().Agent(t.Context())
	require.NoError(t, err)
	assert.Equal(t, gitmail.Idle, agent.State)
}

func TestTheFailureOfARequestWakesItsAsker(t *testing.T) {
	for reason, fail := range map[gitmail.Reason]func(*world, *agent, gitmail.Request){
		gitmail.ReasonError: func(_ *world, theo *agent, _ gitmail.Request) {
			theo.hears(session.Idle)
			theo.endTurn(session.Outcome{Failure: assert.AnError})
		},
		gitmail.ReasonCancelled: func(w *world, theo *agent, request gitmail.Request) {
			_, err := theo.box().Cancel(w.Context(), request.Message.ID)
			require.NoError(w, err)
		},
		gitmail.ReasonGone: func(w *world, theo *agent, _ gitmail.Request) {
			theo.harness.crash()
			w.pass(2 * time.Minute)
		},
		gitmail.ReasonDeadline: func(w *world, theo *agent, _ gitmail.Request) {
			theo.hears(session.Idle)
			w.pass(gitmail.DefaultDeadline + time.Minute)
		},
	} {
		t.Run(string(reason), func(t *testing.T) {
			w := newWorld(t)
			maya := w.named("maya")
			theo := w.named("theo")
			request := w.request("maya", "theo")
			assert.Zero(t, maya.hears(session.Idle))
			fail(w, theo, request)
			notice := maya.hears(session.Idle)
			require.Equal(t, []string{request.Message.ID + " theo failed"}, reports(notice))
			assert.Equal(t, reason, notice.Reports[0].Request.Reason)
			assert.Empty(t, maya.hears(session.AfterTool).Reports)
		})
	}
}

func TestAFailureThatACommandShowedIsNotToldAgain(t *testing.T) {
	w := newWorld(t)
	maya := w.named("maya")
	w.named("theo")
	request, err := maya.box().Cancel(t.Context(), w.request("maya", "theo").Message.ID)
	require.NoError(t, err)
	require.NoError(t, session.MarkOutcomeShown(t.Context(), maya.box(), request))
	w.pass(time.Hour)
	assert.Zero(t, maya.hears(session.Idle))
}

func TestAQuestionIsFollowedAfterItsReport(t *testing.T) {
	w := newWorld(t)
	maya := w.named("maya")
	theo := w.named("theo")
	id := w.send("maya", "theo", "task", gitmail.Trigger).ID
	next := func() []string { return reports(maya.hears(session.Idle)) }
	w.pass(session.StallAfter + time.Second)
	assert.Equal(t, []string{id + " theo not shown"}, next())
	assert.Empty(t, next())
	theo.harness.crash()
	assert.Equal(t, []string{id + " theo ended"}, next())
	assert.Empty(t, next())
	heir := w.named("heir")
	heir.adopt("theo")
	heir.hears(session.Idle)
	assert.Empty(t, next())
	heir.harness.crash()
	assert.Equal(t, []string{id + " theo unanswered"}, next())
	assert.Empty(t, next())
}

func TestARestartUnderTheSameNameHidesNoDeath(t *testing.T) {
	for _, looksBetween := range []bool{true, false} {
		w := newWorld(t)
		maya := w.named("maya")
		theo := w.named("theo")
		id := w.send("maya", "theo", "task", gitmail.Trigger).ID
		require.NoError(t, theo.box().MarkShown(t.Context(), theo.hears(session.Idle).Waking...))
		theo.harness.crash()
		var heard []string
		if looksBetween {
			heard = reports(maya.hears(session.Idle))
		}
		again := w.start(theo.ref.ID, session.Resume)
		assert.Equal(t, []string{id}, again.hears(session.Starting).Greeting.Dropped)
		assert.Equal(t, []string{id + " theo unanswered"}, append(heard, reports(maya.hears(session.Idle))...))
	}
}

func TestWritingToADeadAgentStartsNoTurnsWithoutEnd(t *testing.T) {
	w := newWorld(t)
	maya := w.named("maya")
	theo := w.named("theo")
	w.send("eli", "theo", "this gives it a ref", gitmail.Quiet)
	theo.harness.crash()
	require.Equal(t, gitmail.Failed, w.request("maya", "theo").State)
	w.pass(time.Hour)
	assert.Zero(t, maya.hears(session.Idle), "the refusal has said it")
	wakes := 0
	for range 20 {
		w.await("maya", true, "theo")
		wakes += len(maya.hears(session.Idle).Reports)
	}
	assert.LessOrEqual(t, wakes, 1)
}

func TestAReportThatIsNoLongerTrueIsNotGiven(t *testing.T) {
	w := newWorld(t)
	maya := w.named("maya")
	w.send("maya", "ghost", "hello", gitmail.Quiet)
	w.pass(session.StallAfter + time.Second)
	assert.Zero(t, maya.hears(session.Idle))
	w.named("ghost")
	assert.Empty(t, maya.hears(session.Prompting).Reports)
}

func TestABroadcastDoesNotPushAQuestionOut(t *testing.T) {
	w := newWorld(t)
	maya := w.named("maya")
	theo := w.named("theo")
	id := w.send("maya", "theo", "task", gitmail.Trigger).ID
	names := "n"
	for i := range 320 {
		names += fmt.Sprint(",n", i)
	}
	w.send("maya", names, "news", gitmail.Quiet)
	maya.hears(session.AfterTool)
	theo.end()
	assert.Equal(t, []string{id + " theo ended"}, reports(maya.hears(session.Idle)))
}
