package tool_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"

	"git-mail/cli/internal/tool"
)

func TestHalfACharacterIsRefused(t *testing.T) {
	_, maya, theo := pair(t)
	for _, body := range []string{`\ud83d`, `a\ude00b`, "caf\xe9"} {
		raw := json.RawMessage(`{"action":"send","to":"theo","body":"` + body + `"}`)
		result := tool.Call(t.Context(), maya.box, "mail", raw)
		assert.True(t, result.IsError, body)
		assert.Contains(t, result.Text, "half of a character", body)
	}
	assert.Zero(t, theo.unread())

	id := firstID(maya.mail(args{"action": "send", "to": "theo", "body": json.RawMessage(`"\ud83d\ude00\ufffd"`)}))
	assert.Contains(t, theo.mail(args{"action": "read", "id": id}), "😀\ufffd")
}

func TestAListInQuotesIsAList(t *testing.T) {
	_, maya, _ := pair(t)
	assert.Regexp(t, `to theo.*, user`, maya.mail(args{"action": "send", "to": `["theo", "user"]`, "body": "Hello"}))
	assert.Regexp(t, `(?s)claimed a\.go .*claimed b\.go `,
		maya.use("mail_together", args{"action": "claim", "paths": `["a.go","b.go"]`}))
	assert.Contains(t, maya.use("mail_together", args{"action": "claim", "paths": `[cd].go`}), "claimed [cd].go ")
}
