package compat

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCommandsAndFlags(t *testing.T) { compare(t, readCommands) }

func readCommands(t *testing.T, v *version) *surface {
	commands := newSurface()
	require.NoError(t, json.Unmarshal(v.commands, commands))
	return commands
}

// The binary builds only part of its tree of commands, so being in the tree is not enough.
func TestBinaryFindsEachCommand(t *testing.T) {
	for path := range readCommands(t, released).Demands {
		args := append(strings.Fields(path)[1:], "--help")
		help, err := output(t.TempDir(), current.binary, args...)
		require.NoError(t, err)
		usage := `(?m)^  git[- ]mail` + strings.TrimPrefix(path, "git-mail") + `( \S.*)?$`
		assert.Regexp(t, usage, string(help), "the help has no usage line for this command")
	}
}
