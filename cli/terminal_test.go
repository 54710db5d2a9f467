//go:build unix

package cli_test

import (
	"os"
	"strings"
	"testing"

	"github.com/creack/pty"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"git-mail/testdata/scratch"
)

func newTerminal(t *testing.T) *os.File {
	master, terminal, err := pty.Open()
	require.NoError(t, err)
	t.Cleanup(func() {
		terminal.Close()
		master.Close()
	})
	return terminal
}

func TestOnlyThePersonAtATerminalSendsAsUser(t *testing.T) {
	repo := scratch.New(t)
	mailResult(t, repo, "register", "--actor", "maya")
	send := func(body ...string) *mailProcess {
		return newMailProcess(t, repo, append([]string{"send", "--actor", "user", "--to", "maya"}, body...)...)
	}

	assert.Equal(t, "not_allowed", send("--body", "No terminal.").start(t).refusal(t).Get("code").String())
	for _, variable := range []string{"CLAUDECODE", "CODEX_THREAD_ID", "GEMINI_CLI", "PI_SESSION_ID", "OPENCODE"} {
		agent := send("--body", "An agent's terminal.")
		agent.Stdin = newTerminal(t)
		agent.Env = append(os.Environ(), variable+"=1")
		assert.Equal(t, "not_allowed", agent.start(t).refusal(t).Get("code").String(), variable)
	}

	typed := send("--body", "Typed.")
	typed.Stdin = newTerminal(t)
	typed.start(t).result(t)

	piped := send("--body-file", "-")
	piped.Stdin = strings.NewReader("Piped.")
	piped.Stderr = newTerminal(t)
	piped.start(t).result(t)

	inbox := mailResult(t, repo, "inbox", "--actor", "maya")
	assert.JSONEq(t, `[["Piped.",true],["Typed.",true]]`, inbox.Get("items.#.[preview,fromUser]").Raw)
}
