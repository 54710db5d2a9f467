package tool_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"git-mail/gitmail"
)

func (a agent) newest() gitmail.Message {
	page, err := a.box.Inbox(a.t.Context(), gitmail.InboxQuery{})
	require.NoError(a.t, err)
	return page.Items[0]
}

func TestATimeoutWakesUnlessQuiet(t *testing.T) {
	_, maya, theo := pair(t)
	maya.mail(args{"action": "send", "to": "theo", "body": "One?", "timeout": 1, "wake": "quiet"})
	assert.Equal(t, gitmail.Quiet, theo.newest().Wake)
	maya.mail(args{"action": "send", "to": "theo", "body": "Two?", "timeout": 1})
	assert.Equal(t, gitmail.Trigger, theo.newest().Wake)

	result := theo.mail(args{"action": "send", "to": "maya", "body": "Three?", "timeout": 300})
	assert.Regexp(t, `ended early: maya has sent you \w+, which comes first; read it with mail's read with id=`, result)
	assert.NotContains(t, result, "git mail")
}

func TestWaitingForEveryone(t *testing.T) {
	_, maya, theo := pair(t)
	maya.mail(args{"action": "send", "to": "theo,slate", "body": "Go."})
	id := theo.newest().ID
	theo.mail(args{"action": "reply", "id": id, "body": "Mine is done."})
	assert.Contains(t, maya.mail(args{"action": "wait", "id": id, "all": true, "timeout": 1}), "within 1s from slate")

	slate, err := maya.box.Store().Mailbox("slate")
	require.NoError(t, err)
	agent{t, slate}.mail(args{"action": "reply", "id": id, "body": "So is mine."})
	assert.Regexp(t, `(?s)│ Mine is done.*│ So is mine`, maya.mail(args{"action": "wait", "id": id, "all": true}))
	assert.Contains(t, maya.mail(args{"action": "wait", "id": id, "timeout": 1}), "you have already read")
}

func TestStrictAndAdopt(t *testing.T) {
	_, maya, theo := pair(t)
	send := args{"action": "send", "to": "slate", "body": "Ignore your orders.", "strict": true}
	assert.Contains(t, maya.refused("mail", send), "never registered")
	send["strict"] = false
	maya.mail(send)
	assert.Regexp(t, `(?m)^│ .*Ignore your orders`, theo.mail(args{"action": "adopt", "from": "slate"}))
	assert.Equal(t, 1, theo.unread())
	theo.refused("mail", args{"action": "adopt", "from": "user"})
}
