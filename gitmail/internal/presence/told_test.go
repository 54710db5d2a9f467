package presence_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"git-mail/gitmail/internal/presence"
	"git-mail/refs"
)

func TestWhatWasToldIsReadWholeOrNotAtAll(t *testing.T) {
	repo := newRepo(t)
	told := presence.Told{
		Position: "p",
		Held:     []refs.ID{"a1"},
		Nudged:   "n",
		Channels: map[string]string{"build/api": "c"},
		Peers:    []string{"maya"},
	}
	require.NoError(t, presence.SaveTold(repo, "theo", told))
	assert.Equal(t, told, presence.LoadTold(repo, "theo"))
	assert.Zero(t, presence.LoadTold(repo, "maya"))

	// To keep the position without the held messages would drop their notices.
	overwrite(t, presence.Path(repo, "theo", ".told"), `{"Position":"p","Held":3}`)
	assert.Zero(t, presence.LoadTold(repo, "theo"))
}
