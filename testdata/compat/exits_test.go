package compat

import (
	"bufio"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"git-mail/testdata/scratch"
)

// tour is run in order in one repository, where theo has a live session and maya has sent him the message ID.
var tour = []string{
	// Done.
	"whoami --actor maya",
	"register --actor eli --role reviewer",
	"login",
	"profile --actor maya --title Parsing",
	"reminder --actor maya",
	"status --actor theo",
	"agents",
	"map",
	"inbox --actor theo",
	"wait --actor theo",
	"watch --actor theo --include-existing",
	"read ID --actor theo",
	"reply ID --actor theo --body Agreed",
	"react ID done --actor theo",
	"read ID --actor maya --thread",
	"unread ID --actor theo",
	"ack ID --actor theo",
	"archive ID --actor theo",
	"unarchive ID --actor theo",
	"attachment ID --actor theo",
	"sent --actor maya",
	"threads --actor maya",
	"search Plan --actor theo",
	"broadcast --actor maya --body Hello",
	"channel create build --description CI --actor maya",
	"channel join build --actor theo",
	"send --channel build --body Green --actor maya",
	"channel list --actor theo",
	"channel read build --actor theo",
	"channel leave build --actor theo",
	"select --actor maya",
	"ask --to theo --body Ready? --actor maya",
	"request list --actor maya",
	"query theo status",
	"claim parse.go --actor maya",
	"claims",
	"log",
	"log ID",
	"mailbox list",
	"mailbox delete eli --dry-run",
	"doctor",
	"setup claude --dry-run",
	"ui close",
	"hook claude",

	// The answer is no.
	"claim parse.go --actor theo",
	"wait --actor maya --new --timeout 0",
	"watch --actor maya --timeout 0",
	"ask --to eli --body Ready? --actor maya",
	"compact theo --actor maya",

	// Errors.
	"no-such-command",
	"inbox --no-such-flag",
	"inbox",
	"send --actor maya --to theo",
	"send --actor user --to theo --body Approved",
	"send --actor maya --to nobody --strict --body Hello",
	"read 0123456789ab --actor theo",
	"channel join nowhere --actor theo",
	"mailbox delete theo",
	"sync",
}

// TestExitCodesAndOutput runs the same commands in both versions, and compares how each ends and the shape of its JSON.
func TestExitCodesAndOutput(t *testing.T) {
	t.Parallel()
	compare(t, func(t *testing.T, v *version) *surface {
		repo := scratch.New(t)
		v.startSession(t, repo, "theo")
		id := v.must(t, repo, "send", "--actor", "maya", "--to", "theo", "--subject", "Plan", "--body", "Go").Get("id").Str
		endings := newSurface()
		exits := map[int]bool{}
		for _, line := range tour {
			ended := finish(t, v.command(t, repo, strings.Fields(strings.ReplaceAll(line, "ID", id))...))
			endings.offerOutcome("'"+line+"'", ended)
			exits[ended.exit] = true
		}
		interrupted := interruptWatch(t, v, repo)
		endings.offer("an interrupted watch exits %d", interrupted)
		exits[interrupted] = true
		require.Equal(t, map[int]bool{0: true, 1: true, 2: true, 130: true}, exits, "the %s version's exit codes", v.name)
		return endings
	})
}

func (s *surface) offerOutcome(command string, ended outcome) {
	s.offer("%s exits %d", command, ended.exit)
	if ended.stdout == "" {
		s.offer("%s prints no result", command)
	} else {
		s.offerJSON(command+" stdout", gjson.Parse(ended.stdout))
	}
	for line := range strings.Lines(ended.stderr) {
		failure := gjson.Get(line, "error")
		if failure.Exists() {
			s.offer("%s fails with the code %s", command, failure.Get("code"))
			s.offerJSON(command+" error", failure)
		}
	}
}

// interruptWatch gives the exit code of a watch that is interrupted once it has shown that it is running.
func interruptWatch(t *testing.T, v *version, repo *scratch.Repo) int {
	v.must(t, repo, "send", "--actor", "maya", "--to", "watcher", "--body", "Hello")
	cmd := v.command(t, repo, "watch", "--actor", "watcher", "--include-existing", "--follow")
	stdout, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	_, err = bufio.NewReader(stdout).ReadString('\n')
	require.NoError(t, err)
	require.NoError(t, cmd.Process.Signal(os.Interrupt))
	_ = cmd.Wait()
	return cmd.ProcessState.ExitCode()
}
