package gitmail_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"git-mail/gitmail"
)

func TestAWriteKeepsMailThatARefsFileWasRestoredTo(t *testing.T) {
	t.Parallel()
	h := newHub(t)
	a := h.site()
	b := h.site()
	// These are enough refs for a listing to be kept.
	crowd := gitmail.BatchMessage{From: "hub", Subject: "old", Body: "text"}
	for i := range 140 {
		crowd.To = append(crowd.To, fmt.Sprint("m", i))
	}
	_, err := a.store.SendBatch(t.Context(), gitmail.Batch{Messages: []gitmail.BatchMessage{crowd}})
	require.NoError(t, err)
	// restoreInPlace gives a mailbox a message that only its ref's file tells of, as a copy from a backup does.
	restoreInPlace := func(name string) {
		ref := "refs/agent-mail/" + name
		before := a.Git("rev-parse", ref)
		a.send(name, name, "restored")
		tip := a.Git("rev-parse", ref)
		a.Git("update-ref", ref, before)
		_, err := a.store.Repository().List(t.Context())
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(filepath.Join(a.Dir, ".git", ref), []byte(tip+"\n"), 0o666))
	}

	b.send("bo", "m0", "from afar")
	converge(a, b)
	b.send("bo", "m0", "later")
	b.sync()
	restoreInPlace("m0")
	a.sync()
	assert.ElementsMatch(t, []string{"old", "from afar", "restored", "later"}, a.subjects("m0"), "after a sync")

	restoreInPlace("m1")
	a.retire("m1")
	assert.ElementsMatch(t, []string{"old", "restored"}, a.subjects("m1"), "after retiring")

	secret := a.leak("hub", "m2")
	restoreInPlace("m2")
	a.redact(secret)
	assert.Contains(t, a.subjects("m2"), "restored", "after a redaction")

	restoreInPlace("m3")
	a.undo(a.delete("m3"))
	assert.ElementsMatch(t, []string{"old", "restored"}, a.subjects("m3"), "after a deletion is undone")
}
