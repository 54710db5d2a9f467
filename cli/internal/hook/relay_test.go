package hook_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"git-mail/cli/internal/harness"
	"git-mail/cli/internal/hook"
	"git-mail/gitmail"
)

// ask has maya ask theo, and gives a function that tells how the request stands.
func (w *world) ask(body string) (standing func() string) {
	asked, err := w.box("maya").Ask(w.Context(), gitmail.Question{To: "theo", Body: body})
	require.NoError(w, err)
	return func() string {
		request, err := w.box("maya").Request(w.Context(), asked.Message.ID)
		require.NoError(w, err)
		return string(request.State) + ":" + request.Answer
	}
}

func TestGeminiRelaysOnlyTheRequestsOwnText(t *testing.T) {
	w := newWorld(t, "gemini")
	first := w.ask("Which port?")
	second := w.ask("Which host?")
	said := "For the user.\nIn two lines."
	for _, answer := range []string{"8080", "localhost", ""} {
		if reason := gjson.Get(w.fire("AfterAgent", fields{"prompt_response": said}), "reason").Str; reason != "" {
			w.fire("BeforeAgent", fields{"prompt": reason})
		}
		said += "\n" + answer
	}
	assert.Equal(t, "answered:8080", first())
	assert.Equal(t, "answered:localhost", second())

	third := w.ask("Why?")
	assert.Contains(t, w.fire("AfterAgent", fields{"prompt_response": "[no response text]"}), "Why?")
	w.fire("AfterAgent", fields{"prompt_response": "[no response text]"})
	assert.Equal(t, "running:", third())
}

func TestTheUserTakesOverARequestsTurn(t *testing.T) {
	for way, takeOver := range map[string]func(*world){
		"a prompt that quotes a notice": func(w *world) {
			w.fire("UserPromptSubmit", fields{"prompt": "What does [git-mail] mean?"})
		},
		"mail": func(w *world) {
			w.send(w.store.Person(), gitmail.Draft{Body: "Where are you?"})
			assert.Contains(w, w.context("PostToolUse", nil), "Where are you?")
		},
	} {
		t.Run(way, func(t *testing.T) {
			w := newWorld(t, "claude")
			standing := w.ask("Which port?")
			assert.Contains(t, w.fire("Stop", nil), "Which port?")
			takeOver(w)
			assert.Contains(t, w.fire("Stop", fields{"last_assistant_message": "For the user."}), "Which port?")
			w.fire("Stop", fields{"last_assistant_message": "8080"})
			assert.Equal(t, "answered:8080", standing())
		})
	}
}

func TestClaudeIsWokenForARequestThatAHookThenPuts(t *testing.T) {
	w := newWorld(t, "claude")
	wake := func() string {
		var out strings.Builder
		woken, err := hook.WakeByExit(t.Context(), harness.Named(w.harness), w.payload("Stop", nil), &out)
		require.NoError(t, err)
		require.True(t, woken)
		return out.String()
	}
	// Another hook keeps the user's turn going, up to the cap.
	for range 8 {
		w.fire("Stop", fields{"stop_hook_active": true})
	}
	standing := w.ask("Which port?")
	assert.NotContains(t, wake(), "Which port?")
	assert.Contains(t, w.fire("Stop", fields{"stop_hook_active": true, "last_assistant_message": "For the user."}),
		"Which port?")
	w.fire("Stop", fields{"last_assistant_message": "8080"})
	assert.Equal(t, "answered:8080", standing())

	standing = w.ask("Which host?")
	assert.Contains(t, w.context("UserPromptSubmit", fields{
		"prompt": "<system-reminder>" + wake() + "</system-reminder>",
	}), "Which host?")
	w.fire("Stop", fields{"last_assistant_message": "localhost"})
	assert.Equal(t, "answered:localhost", standing())
}
