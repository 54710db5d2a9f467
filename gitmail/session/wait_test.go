package session_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"git-mail/gitmail"
	"git-mail/gitmail/session"
)

// A wait always looks once, so one that is to end early does so however short it is.
const oneLook = time.Nanosecond

func TestAWaitEndsEarlyOnlyForWhatComesFirst(t *testing.T) {
	for name, c := range map[string]struct {
		happens func(w *world, maya, theo *agent)
		says    string
	}{
		"the other waits too": {func(w *world, _, _ *agent) { w.await("theo", false, "maya") }, "theo has sent you"},
		"the other waits too, as was shown": {func(w *world, maya, _ *agent) {
			w.await("theo", false, "maya")
			maya.hears(session.AfterTool)
		}, "theo has sent you"},
		"the other has a task": {func(w *world, _, _ *agent) { w.send("theo", "maya", "?", gitmail.Trigger) }, "theo has"},
		"a third waits":        {func(w *world, _, _ *agent) { w.await("eli", true, "maya") }, "eli has sent you"},
		"a request":            {func(w *world, _, _ *agent) { w.request("theo", "maya") }, "theo has sent you"},
		"a request that was held back": {func(w *world, maya, _ *agent) {
			w.request("theo", "maya")
			maya.hears(session.AfterTool)
		}, "theo has sent you"},
		"an interruption": {func(w *world, _, _ *agent) { w.send("eli", "maya", "stop", gitmail.Notify) }, "eli has"},
		"the person": {func(w *world, _, _ *agent) {
			_, err := w.store.Person().Send(w.Context(), gitmail.Draft{To: []string{"maya"}, Body: "stop"})
			require.NoError(w, err)
		}, "the user has sent you"},
		"the target ends":    {func(_ *world, _, theo *agent) { theo.end() }, "the session of theo has ended"},
		"the target crashes": {func(_ *world, _, theo *agent) { theo.harness.crash() }, "the session of theo has ended"},
		"the target renames": {func(w *world, _, theo *agent) { require.NoError(w, theo.rename("reviewer")) }, ""},
		"the target clears": {func(w *world, _, theo *agent) {
			require.NoError(w, theo.End(w.Context(), session.Clear))
		}, ""},
		"plain mail":              {func(w *world, _, _ *agent) { w.send("eli", "maya", "fyi", gitmail.Quiet) }, ""},
		"mail for when one idles": {func(w *world, _, _ *agent) { w.send("eli", "maya", "next", gitmail.Trigger) }, ""},
		"mail that was shown": {func(w *world, maya, _ *agent) {
			w.send("eli", "maya", "stop", gitmail.Notify)
			maya.hears(session.AfterTool)
		}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			maya := w.named("maya")
			theo := w.named("theo")
			sent := w.await("maya", false, "theo")
			request := w.request("maya", "theo")
			c.happens(w, maya, theo)
			_, replyErr := session.AwaitReply(t.Context(), maya.box(), sent.Message, oneLook)
			_, requestErr := session.AwaitRequest(t.Context(), maya.box(), request, oneLook)
			_, waitErr := session.Wait(t.Context(), maya.box(), gitmail.WaitQuery{ReplyTo: sent.ID, Timeout: oneLook})
			for _, err := range []error{replyErr, requestErr, waitErr} {
				require.ErrorIs(t, err, gitmail.ErrTimeout)
				if c.says == "" {
					require.NotErrorIs(t, err, session.ErrEndedEarly)
				} else {
					require.ErrorIs(t, err, session.ErrEndedEarly)
					require.ErrorContains(t, err, c.says)
				}
			}
			assert.Empty(t, maya.hears(session.AfterTool).Reports, "the wait has told it")
		})
	}
}

func TestAnAnswerCountsThoughItsSenderHasGone(t *testing.T) {
	w := newWorld(t)
	theo := w.named("theo")
	sent := w.await("maya", false, "theo")
	theo.reply(sent.ID, "last words")
	theo.end()
	reply, err := session.AwaitReply(t.Context(), w.box("maya"), sent.Message, time.Hour)
	require.NoError(t, err)
	assert.Equal(t, "last words", reply.Body)
}

func TestAWaitForEveryone(t *testing.T) {
	w := newWorld(t)
	maya := w.named("maya")
	theo := w.named("theo")
	eli := w.named("eli")
	ada := w.named("ada")
	sent := w.send("maya", "theo,eli,ada", "job", gitmail.Trigger)
	wait := func() ([]gitmail.Message, error) {
		return session.Wait(t.Context(), maya.box(), gitmail.WaitQuery{ReplyTo: sent.ID, All: true, Timeout: oneLook})
	}
	theo.reply(sent.ID, "one")
	theo.reply(sent.ID, "one again")
	theo.end()
	_, err := wait()
	require.ErrorContains(t, err, "from eli, ada")

	eli.harness.crash()
	_, err = wait()
	require.ErrorContains(t, err, "the session of eli has ended")
	_, err = wait()
	require.ErrorContains(t, err, "from eli, ada", "having said so, it waits for the rest")

	ada.reply(sent.ID, "two")
	heir := w.named("heir")
	_, err = session.Adopt(t.Context(), heir.box(), "eli")
	require.NoError(t, err)
	heir.reply(sent.ID, "three")
	replies, err := wait()
	require.NoError(t, err)
	assert.Equal(t, []string{"one", "two", "three"}, bodies(replies))
}
