//go:build unix

package cli_test

import (
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"git-mail/testdata/scratch"
)

// Ctrl-C reaches a pipe's reader and its writer at once, so the input ends just after the signal.
func TestInputThatAnInterruptCutShortIsNotSent(t *testing.T) {
	repo := scratch.New(t)
	// This is more than a pipe holds, so writing it ends only once the command is reading.
	half := `{"from":"maya","to":"theo","body":"Half"}` + strings.Repeat(" ", 300<<10)
	for _, command := range []string{
		"send --batch -",
		"send --to theo --body-file -",
		"send --to theo --body-file /dev/stdin",
		"send --to theo --body Log --attach log=-",
		"ask --to theo --body-file -",
	} {
		for _, interrupt := range []os.Signal{os.Interrupt, syscall.SIGTERM} {
			for range 3 {
				p := newMailProcess(t, repo, strings.Fields(command+" --actor maya")...)
				pipe, err := p.StdinPipe()
				require.NoError(t, err)
				p.start(t)
				_, err = pipe.Write([]byte(half))
				require.NoError(t, err)
				require.NoError(t, p.Process.Signal(interrupt))
				require.NoError(t, pipe.Close())
				require.EqualError(t, p.Wait(), "exit status 130", "%s: %s", command, &p.stderr)
			}
		}
	}
	require.Empty(t, repo.Git("for-each-ref"))
}
