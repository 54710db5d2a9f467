package web

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"git-mail/cli/internal/view"
)

func TestHintsNameControls(t *testing.T) {
	s := newSite(t)
	s.live("maya")
	for _, c := range []struct{ route, body, hint string }{
		{"POST /api/send", `{"to":["maya"],"body":" "}`, `write some text in the message's box`},
		{"POST /api/send", `{"body":"Hello"}`, `name one in "To"; "Overview" lists the names`},
		{
			"POST /api/send", `{"to":["maya"],"body":"Hello","files":[{"name":"a"},{"name":"A"}]}`,
			`rename the file, and add it again with "Attach files"`,
		},
		{"POST /api/delete", `{"names":["maya"]}`, `nothing was deleted; end that session first`},
		{"GET /api/threads/abcdef123456", "", `"All mail" lists every message`},
		{"GET /api/messages?folder=mailbox&show=inbox&name=nobody", "", `"Overview" lists the names`},
	} {
		var answer struct{ Error view.Failure }
		require.NoError(t, json.Unmarshal([]byte(s.ask(c.route, c.body).body), &answer))
		assert.Equal(t, c.hint, answer.Error.Hint, "%s %s", c.route, c.body)
	}
}

func TestNotesNameControls(t *testing.T) {
	s := newSite(t)
	s.mail("theo", "maya", "Hello")
	receipt := fetch[view.Receipt](s, "POST /api/send", `{"to":["theo"],"body":"Ask @maya."}`)
	assert.Contains(t, receipt.Notes,
		`@maya is mentioned but not addressed, so is not told; name maya in "To" to reach them.`)
}
