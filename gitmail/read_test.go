package gitmail_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"git-mail/gitmail"
	"git-mail/testdata/scratch"
)

func TestOnlyThePersonAnswersOthersMail(t *testing.T) {
	ctx := t.Context()
	store := openStore(t, scratch.New(t))
	sent, err := openMailbox(t, store, "maya").Send(ctx, gitmail.Draft{To: []string{"theo"}, Body: "Between us."})
	require.NoError(t, err)
	_, err = openMailbox(t, store, gitmail.User).Message(ctx, sent.ID)
	require.ErrorIs(t, err, gitmail.ErrUnknownMessage)

	_, err = openMailbox(t, store, "theo").React(ctx, sent.ID, "ok")
	require.NoError(t, err)
	thread, err := store.Person().Thread(ctx, sent.ID)
	require.NoError(t, err)
	require.Len(t, thread, 1)
	assert.Equal(t, []gitmail.Reaction{{Emoji: "ok", From: []string{"theo"}}}, thread[0].Reactions)

	reaction, err := store.Person().React(ctx, sent.ID, "ok")
	require.NoError(t, err)
	assert.Equal(t, []string{"maya"}, reaction.To)
	reply, err := store.Person().Reply(ctx, sent.ID, gitmail.ReplyAll, gitmail.Draft{Body: "Go ahead."})
	require.NoError(t, err)
	assert.Equal(t, []string{"maya", "theo"}, reply.To)
	assert.True(t, reply.FromUser())
}
