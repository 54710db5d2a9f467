//go:build unix

package cli_test

import (
	"bufio"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"git-mail/testdata/scratch"
)

func TestThePrintedAddressWritesOnlyForThePerson(t *testing.T) {
	allowing := filepath.Join(t.TempDir(), "gitconfig")
	require.NoError(t, os.WriteFile(allowing, []byte("[mail \"ui\"]\nheadless = write\n"), 0o644))
	global := "GIT_CONFIG_GLOBAL=" + allowing
	const command = "GIT_CONFIG_PARAMETERS='mail.ui.headless=write'"
	for name, c := range map[string]struct {
		terminal bool
		env      []string
		// refusal is empty if the address writes.
		refusal string
	}{
		"at a terminal":        {terminal: true},
		"with no terminal":     {refusal: "no terminal"},
		"allowed globally":     {env: []string{global}},
		"allowed by git -c":    {env: []string{command}, refusal: "no terminal"},
		"allowed for an agent": {env: []string{global, "CLAUDECODE=1"}, refusal: "agent's shell"},
	} {
		t.Run(name, func(t *testing.T) {
			repo := scratch.New(t)
			// The repository's own config has no say.
			repo.Git("config", "mail.ui.headless", "write")
			ui := newMailProcess(t, repo, "ui", "--no-open")
			ui.Env = append(os.Environ(), c.env...)
			if c.terminal {
				ui.Stdin = newTerminal(t)
			}
			ui.Stdout = nil
			stdout, err := ui.StdoutPipe()
			require.NoError(t, err)
			ui.start(t)
			printed, err := bufio.NewReader(stdout).ReadString('\n')
			require.NoError(t, err)
			status := sendFromPage(t, gjson.Get(printed, "url").Str)
			mailResult(t, repo, "ui", "close")
			require.NoError(t, ui.Wait())

			assert.Equal(t, c.refusal == "", gjson.Get(printed, "canWrite").Bool())
			if c.refusal == "" {
				assert.Equal(t, http.StatusOK, status)
				assert.Empty(t, ui.stderr.String())
				return
			}
			assert.Equal(t, http.StatusForbidden, status)
			assert.Contains(t, ui.stderr.String(), c.refusal)
			assert.Empty(t, repo.Git("for-each-ref"))
		})
	}
}

func sendFromPage(t *testing.T, address string) (status int) {
	origin, token, _ := strings.Cut(address, "/#token=")
	body := strings.NewReader(`{"to":["maya"],"body":"Push it."}`)
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, origin+"/api/send", body)
	require.NoError(t, err)
	request.Header.Set("Authorization", "Bearer "+token)
	request.Header.Set("Content-Type", "application/json")
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	require.NoError(t, err)
	defer response.Body.Close()
	return response.StatusCode
}
