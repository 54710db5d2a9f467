package session_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"git-mail/gitmail"
	"git-mail/gitmail/session"
)

func TestAnAnswerWakesItsAskerOnce(t *testing.T) {
	for name, ask := range map[string]func(*world) string{
		"notify":       func(w *world) string { return w.send("maya", "theo", "?", gitmail.Notify).ID },
		"trigger":      func(w *world) string { return w.send("maya", "theo", "?", gitmail.Trigger).ID },
		"wait":         func(w *world) string { return w.await("maya", false, "theo").ID },
		"a quiet wait": func(w *world) string { return w.await("maya", true, "theo").ID },
		"a request":    func(w *world) string { return w.request("maya", "theo").Message.ID },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			theo := w.named("theo")
			maya := w.named("maya")
			id := ask(w)
			answer := theo.reply(id, "port 80")
			assert.Empty(t, w.unread("theo"), "a reply marks what it answers")
			assert.Equal(t, []string{"port 80"}, bodies(maya.hears(session.Idle).Waking))

			theo.reply(id, "and another thing")
			assert.Zero(t, maya.hears(session.Idle))
			maya.reply(answer.ID, "thanks")
			assert.Zero(t, theo.hears(session.Idle))
		})
	}
}

func TestEachRecipientsFirstReplyWakesOnlyTheAsker(t *testing.T) {
	w := newWorld(t)
	maya := w.named("maya")
	theo := w.named("theo")
	eli := w.named("eli")
	sent := w.await("maya", true, "theo", "eli")
	theo.reply(sent.ID, "one")
	assert.Equal(t, []string{"one"}, bodies(maya.hears(session.Idle).Waking))
	assert.Zero(t, eli.hears(session.Idle))
	eli.reply(sent.ID, "two")
	assert.Equal(t, []string{"two"}, bodies(maya.hears(session.Idle).Waking))
}

func TestAwaitedMailWakesAndIsNotHeldBackFromAWorkingAgent(t *testing.T) {
	w := newWorld(t)
	theo := w.named("theo")
	assert.Equal(t, gitmail.Trigger, w.await("maya", false, "theo").Wake)
	assert.Len(t, theo.hears(session.Idle).Waking, 1)
	w.await("maya", false, "theo")
	assert.Len(t, theo.hears(session.AfterTool).Waking, 1)
	w.await("maya", true, "theo")
	assert.Zero(t, theo.hears(session.Idle))
}

func TestAReceiptSaysWhenEachWillSeeIt(t *testing.T) {
	w := newWorld(t)
	w.named("wakeable").attend()
	w.named("deaf")
	w.named("busy").update(session.Activity{State: gitmail.Working})
	w.named("gone").end()
	w.named("reminded").attend()
	require.NoError(t, w.box("reminded").SetReminder(t.Context(), "after-turn"))
	w.named("copied").attend()
	for wake, want := range map[gitmail.Wake][2]gitmail.Seen{
		gitmail.Quiet:   {gitmail.SeenIfTriggered, gitmail.SeenAtNextStep},
		gitmail.Notify:  {gitmail.SeenNow, gitmail.SeenAtNextStep},
		gitmail.Trigger: {gitmail.SeenNow, gitmail.SeenAfterTurn},
	} {
		receipt, err := w.box("maya").Send(t.Context(), gitmail.Draft{
			To: []string{"wakeable,deaf,busy,gone,reminded,user"}, Cc: []string{"copied"}, Body: "hello", Wake: wake,
		})
		require.NoError(t, err)
		assert.Equal(t, map[string]gitmail.Seen{
			"wakeable": want[0], "busy": want[1], "reminded": gitmail.SeenNow,
			"deaf": gitmail.SeenIfPrompted, "copied": gitmail.SeenIfPrompted, "gone": gitmail.SeenWhenBack,
		}, receipt.Seen, wake)
	}
}

func TestSelectPrefersAPeerThatCanBeWoken(t *testing.T) {
	w := newWorld(t)
	w.named("deaf").update(session.Activity{ContextPercent: new(1.0)})
	printing := w.startIn(w.harness(), session.Info{Ref: session.Ref{ID: "print"}, Unwakeable: true})
	printing.attend()
	wakeable := w.named("wakeable")
	wakeable.attend()
	for _, state := range []gitmail.State{gitmail.Idle, gitmail.Working} {
		wakeable.update(session.Activity{State: state, ContextPercent: new(90.0)})
		peer, err := w.box("maya").Select(t.Context(), gitmail.AgentQuery{})
		require.NoError(t, err)
		assert.Equal(t, "wakeable", peer.Name, state)
	}
}

// rally has two agents answer each other for as long as that wakes the other, and counts the wakes.
func rally(w *world, draft gitmail.Draft, eachTurn func(*agent)) (wakes int) {
	players := []*agent{w.named("theo"), w.named("maya")}
	w.send("maya", "theo", "serve", gitmail.Notify)
	for ; wakes < 1000; wakes++ {
		player := players[wakes%2]
		waking := player.hears(session.Idle).Waking
		if len(waking) == 0 {
			break
		}
		eachTurn(player)
		_, err := player.box().Reply(w.Context(), waking[0].ID, gitmail.ReplyAll, draft)
		require.NoError(w, err)
		player.endTurn(session.Outcome{})
	}
	return wakes
}

func TestTheBudgetTellsWorkFromPingPong(t *testing.T) {
	notify := gitmail.Draft{Body: "again", Wake: gitmail.Notify}
	quietWait := gitmail.Draft{Body: "again"}
	quietWait.Await(true)
	onlyMail := func(*agent) {}
	theoWorks := func(a *agent) { a.update(session.Activity{Worked: a.name() == "theo"}) }
	for name, c := range map[string]struct {
		budget   string
		draft    gitmail.Draft
		eachTurn func(*agent)
		wakes    int
	}{
		"ping-pong":                {"", notify, onlyMail, 20},
		"ping-pong of quiet waits": {"", quietWait, onlyMail, 20},
		"a smaller budget":         {"2", notify, onlyMail, 4},
		"a budget that is no such": {"many", notify, onlyMail, 20},
		"work, up to the ceiling":  {"2", notify, theoWorks, 40},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			if c.budget != "" {
				w.repo.Git("config", "mail.wakeBudget", c.budget)
				w = openWorld(t, w.repo)
			}
			assert.Equal(t, c.wakes, rally(w, c.draft, c.eachTurn))
			for i := range 3 {
				w.send("maya", "theo", fmt.Sprint(i), gitmail.Notify)
				w.send("theo", "maya", fmt.Sprint(i), gitmail.Notify)
			}
			told := w.unread(gitmail.User)
			require.Len(t, told, 1, "the person is told once")
			assert.Contains(t, told[0], "mail.wakeBudget")
			assert.NotContains(t, w.agents(gitmail.AgentQuery{}), "git-mail")
		})
	}
}

func TestTheBudgetComesBackWithTime(t *testing.T) {
	w := newWorld(t)
	rally(w, gitmail.Draft{Body: "again", Wake: gitmail.Notify}, func(*agent) {})
	assert.Equal(t, gitmail.Quiet, w.send("maya", "theo", "muted", gitmail.Notify).Wake)
	w.pass(31 * time.Minute)
	assert.Equal(t, gitmail.Notify, w.send("maya", "theo", "heard", gitmail.Notify).Wake)
}

func TestACancelledWakerDisplacesNoOther(t *testing.T) {
	w := newWorld(t)
	theo := w.named("theo")
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	looks := 0
	err := theo.Attend(t.Context(), func(gitmail.State) (bool, error) {
		looks++
		err := theo.Attend(cancelled, func(gitmail.State) (bool, error) { return false, nil })
		require.ErrorIs(t, err, context.Canceled)
		return looks == 2, nil
	})
	require.NoError(t, err)
	assert.Equal(t, 2, looks)
}
