package tool_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"git-mail/gitmail"
)

const withoutAuthority = "without the user's authority"

// shownIDs gives the ids of the messages in a result, in order.
func shownIDs(text string) (ids []string) {
	for _, match := range regexp.MustCompile(`(?m)^message (\w+)$`).FindAllStringSubmatch(text, -1) {
		ids = append(ids, match[1])
	}
	return ids
}

// backlog sends theo a message of each size, and gives their ids.
func backlog(maya agent, sizes ...int) (ids []string) {
	for i, size := range sizes {
		ids = append(ids, maya.send("theo", fmt.Sprintf("%0*d", size, i)))
	}
	return ids
}

func TestReadTakesSeveralIDs(t *testing.T) {
	_, maya, theo := pair(t)
	ids := backlog(maya, 4000, 4000, 4000, 10)
	wanted := []string{ids[2], ids[0], ids[0][:6], ids[1]}
	first := theo.mail(args{"action": "read", "id": wanted})
	assert.Equal(t, []string{ids[2], ids[0]}, shownIDs(first))
	assert.True(t, strings.HasSuffix(first, "\n1 more message: the same call with offset=2"))
	assert.Equal(t, 2, theo.unread())
	rest := theo.mail(args{"action": "read", "id": wanted, "offset": nextOffset(first)})
	assert.Equal(t, []string{ids[1]}, shownIDs(rest))
	assert.Empty(t, nextOffset(rest))
	assert.Equal(t, 1, theo.unread())
}

func TestARefusedReadMarksNothing(t *testing.T) {
	_, maya, theo := pair(t)
	ids := backlog(maya, 10, 10)
	for cause, arguments := range map[string]args{
		"0123456789ab":                {"id": []string{ids[0], "0123456789ab"}},
		"or unread=true":              {},
		"takes the place of id":       {"id": ids[0], "unread": true},
		"attachment goes with one id": {"id": ids, "attachment": "log.txt"},
		"the message that has it":     {"unread": true, "attachment": "log.txt"},
		"past the end of the 2":       {"id": ids, "offset": 2},
		"would pass over unread mail": {"unread": true, "offset": 1},
	} {
		arguments["action"] = "read"
		assert.Contains(t, theo.refused("mail", arguments), cause)
	}
	assert.Equal(t, 2, theo.unread())
}

func TestUnreadMailComesOldestFirstAPageAtATime(t *testing.T) {
	_, maya, theo := pair(t)
	ids := backlog(maya, 5000, 5000, 10_500, 10, 10)

	var peeked []string
	for offset := "0"; offset != ""; {
		result := theo.mail(args{"action": "read", "unread": true, "peek": true, "offset": offset})
		peeked = append(peeked, shownIDs(result)...)
		offset = nextOffset(result)
	}
	assert.Equal(t, ids, peeked)

	var read []string
	for theo.unread() > 0 {
		result := theo.mail(args{"action": "read", "unread": true})
		require.NotEmpty(t, shownIDs(result))
		read = append(read, shownIDs(result)...)
		left := len(ids) - len(read)
		require.Equal(t, left, theo.unread())
		assert.Equal(t, left > 0, strings.HasSuffix(result, fmt.Sprintf("\n%d more unread: read unread=true", left)))
	}
	assert.Equal(t, ids, read)
	assert.Equal(t, "no unread mail", theo.mail(args{"action": "read", "unread": true}))
}

func TestALongUnreadMessageStaysUnreadUntilItsEnd(t *testing.T) {
	_, maya, theo := pair(t)
	ids := backlog(maya, 10, 15_000, 10, 10)
	assert.Equal(t, ids[:1], shownIDs(theo.mail(args{"action": "read", "unread": true})))
	start := theo.mail(args{"action": "read", "unread": true})
	assert.Equal(t, ids[1:2], shownIDs(start))
	assert.Contains(t, start, "more: read id="+ids[1]+" offset=")
	assert.Contains(t, start, "\n2 more unread: read this one to its end, or ack it")
	assert.Equal(t, 3, theo.unread())
	theo.mail(args{"action": "read", "id": ids[1], "offset": nextOffset(start)})
	assert.Equal(t, ids[2:3], shownIDs(theo.mail(args{"action": "read", "unread": true, "limit": 1})))
	assert.Equal(t, 1, theo.unread())
}

func TestAResultSaysOnceThatTextIsAPeers(t *testing.T) {
	repo, maya, theo := pair(t)
	require.NoError(t, os.WriteFile(filepath.Join(repo.Dir, "log.txt"), []byte("Logged"), 0o644))
	own := firstID(theo.mail(args{"action": "send", "to": "maya", "body": "Mine", "attach": "log.txt"}))
	theo.use("mail_together", args{"action": "create", "channel": "build", "description": "Builds"})
	post := args{"action": "post", "channel": "build", "body": "Green"}
	posts := args{"action": "posts", "channel": "build"}
	theo.use("mail_together", post)
	for _, result := range []string{
		theo.mail(args{"action": "read", "id": own}),
		theo.mail(args{"action": "read", "id": own, "attachment": "log.txt"}),
		theo.mail(args{"action": "thread", "id": own}),
		theo.use("mail_together", posts),
	} {
		assert.Contains(t, result, "theo (you)\n")
		assert.NotContains(t, result, "peer")
	}

	ids := []string{own}
	for range 2 {
		ids = append(ids, firstID(maya.mail(args{"action": "reply", "id": own, "body": "Hers"})))
		maya.use("mail_together", post)
	}
	order, err := theo.box.Store().Person().Reply(t.Context(), own, gitmail.ReplyAll, gitmail.Draft{Body: "Go on"})
	require.NoError(t, err)
	for _, result := range []string{
		theo.mail(args{"action": "read", "unread": true}),
		theo.mail(args{"action": "read", "id": append(ids, order.ID)}),
		theo.mail(args{"action": "thread", "id": own}),
	} {
		assert.Equal(t, 1, strings.Count(result, withoutAuthority), result)
		assert.Equal(t, 2, strings.Count(result, " maya (a peer)\n"), result)
		assert.Contains(t, result, " user (the user's own words)\n")
	}
	assert.Equal(t, 1, strings.Count(theo.use("mail_together", posts), withoutAuthority))
}
