package bridge

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"git-mail/gitmail"
)

func TestRenameWarnsOfAShadowedAlias(t *testing.T) {
	e := startSession(t, modeRPC)
	e.send("Hello", gitmail.Quiet)
	text, err := mailRename(t.Context(), e.maya, "Theo")
	require.NoError(t, err)
	assert.Contains(t, text, "this session is Theo (maya)\nnote: mail to that alias goes to 'theo' and not to you")

	text, err = mailRename(t.Context(), e.maya, "Scribe")
	require.NoError(t, err)
	assert.Equal(t, "this session is Scribe (maya)", text)
}
