package cli_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"git-mail/testdata/scratch"
)

// TestRecipes types the page's console blocks into one shell, which must print them back.
func TestRecipes(t *testing.T) {
	page, err := os.ReadFile(filepath.Join("..", "docs", "recipes.md"))
	require.NoError(t, err)
	var script, transcript strings.Builder
	for _, block := range strings.Split(string(page), "```console\n")[1:] {
		block, _, _ = strings.Cut(block, "```")
		transcript.WriteString(block)
		for line := range strings.Lines(block) {
			if command, typed := strings.CutPrefix(line, "$ "); typed {
				script.WriteString("cat <<'END'\n" + line + "END\n" + command)
			}
		}
	}
	require.Equal(t, strings.Count(string(page), "```"), 2*strings.Count(string(page), "```console\n"),
		"every block must be run")

	scratch.EachKind(t, func(t *testing.T, repo *scratch.Repo) {
		repo.Git("commit", "--quiet", "--allow-empty", "--message", "Begin")
		trace := filepath.Join(t.TempDir(), "trace.log")
		require.NoError(t, os.WriteFile(trace, []byte("panic in parse()\n"), 0o644))
		id := mailResult(t, repo, "send", "--actor", "maya", "--to", "theo", "--cc", "eli", "--subject", "[app-7] Plan",
			"--body", "Split the parser first.\n", "--attach", trace).Get("id").String()
		reply := mailResult(t, repo, "reply", id, "--actor", "theo", "--sender-only", "--body", "Agreed.").Get("id").String()
		mailResult(t, repo, "reply", id, "--actor", "eli", "--sender-only", "--body", "Which one?")
		mailResult(t, repo, "send", "--actor", "maya", "--to", "theo", "--subject", "Lunch", "--body", "Noon?")

		shell := exec.CommandContext(t.Context(), "sh", "-c", script.String())
		shell.Dir = repo.Dir
		shell.Env = append(os.Environ(), "id="+id, "reply="+reply,
			"GIT_DEFAULT_HASH="+repo.Git("rev-parse", "--show-object-format"))
		out, _ := shell.CombinedOutput()
		require.Equal(t, transcript.String(), string(out))
	})
}
