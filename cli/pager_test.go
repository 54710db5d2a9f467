//go:build unix

package cli_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"git-mail/testdata/scratch"
)

func TestLogOnATerminalGoesThroughGitsPager(t *testing.T) {
	const messages = 260
	repo := scratch.New(t)
	var batch strings.Builder
	for i := range messages {
		fmt.Fprintf(&batch, `{"from":"maya","to":["theo"],"subject":"%s","body":"Number %d."}`+"\n",
			strings.Repeat("語", 80), i)
	}
	fill := newMailProcess(t, repo, "send", "--batch", "-", "--actor", "maya")
	fill.Stdin = strings.NewReader(batch.String())
	fill.start(t).result(t)

	seen := filepath.Join(t.TempDir(), "seen")
	page := func(pager string, args ...string) (string, error) {
		_ = os.Remove(seen)
		repo.Git("config", "core.pager", pager)
		cmd := exec.CommandContext(t.Context(), "git", args...)
		cmd.Dir = repo.Dir
		cmd.Stdout = newTerminal(t)
		cmd.Env = append(os.Environ(), "SEEN="+seen)
		err := cmd.Run()
		text, _ := os.ReadFile(seen)
		return string(text), err
	}

	text, err := page(`cat > "$SEEN"`, "mail", "log")
	require.NoError(t, err)
	lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	require.Len(t, lines, messages)
	for i, line := range lines {
		require.Contains(t, line, fmt.Sprintf("Number %d.", messages-1-i))
	}

	text, err = page(`echo "$LESS" > "$SEEN"`, "mail", "log")
	require.NoError(t, err, "leaving the pager early is no failure")
	assert.Equal(t, "FRX\n", text)

	for _, args := range [][]string{
		{"--no-pager", "mail", "log", "--limit=1"}, {"mail", "log", "--limit=1", "--since=2999-01-01", "--json"},
	} {
		text, err = page(`cat > "$SEEN"`, args...)
		require.NoError(t, err)
		assert.Empty(t, text, args)
	}

	_, err = page("no-such-pager", "mail", "log")
	assert.EqualError(t, err, "exit status 2")
}
