package compat

// These tests run both binaries in one repository. They know only what a user
// can see, the commands' output and plain git, and nothing of how a write is made.

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"golang.org/x/sync/errgroup"

	"git-mail/testdata/scratch"
)

// team gets every message whose delivery is counted.
var team = []string{"ada", "eli", "theo"}

func sendToTeam(sender, subject string) []string {
	return []string{
		"send", "--actor", sender, "--to", strings.Join(team, ","), "--subject", subject, "--body", subject, "--key", subject,
	}
}

// withPatientWriters has the writers in repo wait their turn, however busy the machine is.
func withPatientWriters(repo *scratch.Repo) *scratch.Repo {
	repo.Git("config", "mail.lockTimeout", "600")
	return repo
}

func TestBothVersionsWriteAtOnce(t *testing.T) {
	t.Parallel()
	const sendersEach, sendsEach = 3, 8
	scratch.EachKind(t, func(t *testing.T, repo *scratch.Repo) {
		worktrees := []*scratch.Repo{withPatientWriters(repo), repo.Worktree("linked")}
		var writers errgroup.Group
		var subjects []string
		for _, v := range []*version{released, current} {
			for n := range sendersEach {
				sender := fmt.Sprint(v.name, n)
				own := numbered(sender, sendsEach)
				subjects = append(subjects, own...)
				writers.Go(func() error { return sendAndAck(v, worktrees[n%2], sender, own) })
			}
		}
		server := startMCP(t, released, repo, "server")
		served := numbered("server", sendsEach)
		subjects = append(subjects, served...)
		writers.Go(func() error { return sendByTool(t, server, served) })
		require.NoError(t, writers.Wait())

		requireDelivered(t, repo, subjects)
		for _, v := range []*version{released, current} {
			unread := v.must(t, repo, "inbox", "--actor", "theo", "--unread").Get("items.#.subject")
			assert.ElementsMatch(t, served, texts(unread), "the %s version misses an ack", v.name)
		}
	})
}

func numbered(prefix string, count int) []string {
	var names []string
	for n := range count {
		names = append(names, fmt.Sprint(prefix, "-", n))
	}
	return names
}

// sendAndAck sends each subject to the team, and has theo ack it. The ack reads theo's index, and saves it in time.
func sendAndAck(v *version, repo *scratch.Repo, sender string, subjects []string) error {
	for _, subject := range subjects {
		receipt, err := output(repo.Dir, v.binary, append(sendToTeam(sender, subject), "--json")...)
		if err != nil {
			return err
		}
		_, err = output(repo.Dir, v.binary, "ack", gjson.GetBytes(receipt, "id").Str, "--actor", "theo")
		if err != nil {
			return err
		}
	}
	return nil
}

func sendByTool(t *testing.T, server *mcp.ClientSession, subjects []string) error {
	for _, subject := range subjects {
		_, err := callMail(t, server, map[string]any{"action": "send", "to": team, "subject": subject, "body": subject})
		if err != nil {
			return err
		}
	}
	return nil
}

// callMail gives all the text of the tool's result.
func callMail(t *testing.T, server *mcp.ClientSession, arguments map[string]any) (string, error) {
	result, err := server.CallTool(t.Context(), &mcp.CallToolParams{Name: "mail", Arguments: arguments})
	if err != nil {
		return "", err
	}
	var text strings.Builder
	for _, content := range result.Content {
		if block, ok := content.(*mcp.TextContent); ok {
			text.WriteString(block.Text)
		}
	}
	if result.IsError {
		return "", fmt.Errorf("mail %v: %s", arguments, &text)
	}
	return text.String(), nil
}

// requireDelivered checks that the team has each of the subjects once and no other mail, in a sound repository.
func requireDelivered(t *testing.T, repo *scratch.Repo, subjects []string) {
	t.Helper()
	for _, name := range team {
		require.ElementsMatch(t, subjects, storedSubjects(repo, name), "what git finds for %s", name)
		for _, v := range []*version{released, current} {
			require.ElementsMatch(t, subjects, v.subjects(t, repo, name), "what the %s version shows %s", v.name, name)
		}
	}
	repo.Fsck()
	require.Empty(t, refLocks(t, repo))
	released.must(t, repo, "doctor")
	current.must(t, repo, "doctor")
}

func (v *version) subjects(t *testing.T, repo *scratch.Repo, mailbox string) []string {
	t.Helper()
	return texts(v.must(t, repo, "inbox", "--actor", mailbox).Get("items.#.subject"))
}

// storedSubjects asks plain git. Each subject in these tests is one word.
func storedSubjects(repo *scratch.Repo, mailbox string) []string {
	return strings.Fields(repo.Git("log", "--committer=message@", "--format=%s", "refs/agent-mail/"+mailbox))
}

// refLocks lists the files that would keep git from moving a ref.
func refLocks(t *testing.T, repo *scratch.Repo) []string {
	var locks []string
	err := fs.WalkDir(os.DirFS(filepath.Join(repo.Dir, ".git")), ".", func(path string, _ fs.DirEntry, err error) error {
		// A killed write's staged value blocks no ref, and the other version does not know its name.
		isStaged := strings.HasPrefix(path, "refs/agent-mail/staged.")
		if strings.HasSuffix(path, ".lock") && !strings.HasPrefix(path, "agent-mail/") && !isStaged {
			locks = append(locks, path)
		}
		return err
	})
	require.NoError(t, err)
	return locks
}

// An index is a cache, so a version may rebuild the other's. The answers must be the same.
func TestEachReadsAfterTheOthersIndex(t *testing.T) {
	t.Parallel()
	eachWay(t, func(t *testing.T, first, second *version) {
		repo := scratch.New(t)
		var subjects []string
		for round, v := range []*version{first, second, first} {
			batch := numbered(fmt.Sprint("round", round), 40)
			subjects = append(subjects, batch...)
			v.sendBatch(t, repo, batch)
			newest := v.must(t, repo, "inbox", "--actor", "theo", "--limit", "1").Get("items.0.id").Str
			v.must(t, repo, "ack", newest, "--actor", "theo")
			indexes, err := filepath.Glob(filepath.Join(repo.Dir, ".git", "agent-mail", "*index*"))
			require.NoError(t, err)
			require.NotEmpty(t, indexes, "so much mail must have been indexed")

			for _, reader := range []*version{second, first} {
				unread := reader.must(t, repo, "status", "--actor", "theo").Get("unread").Int()
				assert.EqualValues(t, len(subjects)-round-1, unread)
				found := reader.must(t, repo, "search", batch[17], "--actor", "theo").Get("items.#.subject")
				assert.Equal(t, batch[17:18], texts(found))
			}
		}
		requireDelivered(t, repo, subjects)
	})
}

func (v *version) sendBatch(t *testing.T, repo *scratch.Repo, subjects []string) {
	var lines []string
	for _, subject := range subjects {
		lines = append(lines, asJSON(t, map[string]any{"from": "maya", "to": team, "subject": subject, "body": subject}).Raw)
	}
	cmd := v.command(t, repo, "send", "--batch", "-")
	cmd.Stdin = strings.NewReader(strings.Join(lines, "\n"))
	succeed(t, cmd)
}

// An upgrade changes the binary between two hooks of one session.
func TestEachContinuesTheOthersSession(t *testing.T) {
	t.Parallel()
	const prompt = `"hook_event_name":"UserPromptSubmit","prompt":"Go on."`
	eachWay(t, func(t *testing.T, first, second *version) {
		repo := scratch.New(t)
		first.startSession(t, repo, "theo")
		assert.Equal(t, []string{"theo"}, texts(second.must(t, repo, "agents", "--live").Get("items.#.actor")))

		first.must(t, repo, "send", "--actor", "maya", "--to", "theo", "--subject", "Schema", "--body", "Changed.")
		assert.Contains(t, second.hook(t, repo, "theo", prompt).Raw, "Schema")
		assert.NotContains(t, first.hook(t, repo, "theo", prompt).Raw, "Schema", "the notice was given twice")
		sent := first.must(t, repo, "sent", "--actor", "maya")
		assert.Equal(t, "presented", sent.Get("items.0.recipients.0.state").Str)

		request := second.must(t, repo, "ask", "--actor", "maya", "--to", "theo", "--body", "Which port?").Get("id").Str
		assert.Contains(t, first.hook(t, repo, "theo", `"hook_event_name":"Stop"`).Raw, "Which port?")
		second.hook(t, repo, "theo", `"hook_event_name":"Stop","last_assistant_message":"8080"`)
		assert.Equal(t, "8080", first.must(t, repo, "request", "show", request, "--actor", "maya").Get("answer").Str)

		second.hook(t, repo, "theo", `"hook_event_name":"SessionEnd"`)
		assert.Empty(t, first.must(t, repo, "agents", "--live").Get("items").Array())
	})
}

func TestEachHonoursTheOthersClaims(t *testing.T) {
	t.Parallel()
	eachWay(t, func(t *testing.T, first, second *version) {
		repo := scratch.New(t)
		first.startSession(t, repo, "theo")
		first.must(t, repo, "claim", "docs", "--actor", "theo")
		first.must(t, repo, "claim", "src/*.go", "--actor", "maya")
		assert.ElementsMatch(t, []string{"docs", "src/*.go"}, texts(second.must(t, repo, "claims").Get("items.#.path")))
		for _, path := range []string{"docs/guide.md", "src/parse.go"} {
			assert.Equal(t, 1, finish(t, second.command(t, repo, "claim", path, "--actor", "eli")).exit, path)
		}
		second.must(t, repo, "release", "--actor", "maya")
		first.must(t, repo, "claim", "src/parse.go", "--actor", "eli")
	})
}

// The server holds the repository open, and its session, while the other version's commands change both.
func TestServerBesideTheOthersCommands(t *testing.T) {
	t.Parallel()
	eachWay(t, func(t *testing.T, serving, commands *version) {
		repo := withPatientWriters(scratch.New(t))
		cmd := serving.command(t, repo, "mcp")
		cmd.Env = append(os.Environ(), "GIT_MAIL_ACTOR=theo")
		server := connectMCP(t, cmd)
		call := func(arguments map[string]any) string {
			text, err := callMail(t, server, arguments)
			require.NoError(t, err)
			return text
		}
		call(map[string]any{"action": "status"})
		assert.Equal(t, []string{"theo"}, texts(commands.must(t, repo, "agents", "--live").Get("items.#.actor")))

		var waiting errgroup.Group
		var woken string
		waiting.Go(func() (err error) {
			woken, err = callMail(t, server, map[string]any{"action": "wait", "timeout": 300})
			return err
		})
		id := commands.must(t, repo, sendToTeam("maya", "Question")...).Get("id").Str
		require.NoError(t, waiting.Wait())
		assert.Contains(t, woken, id)

		call(map[string]any{"action": "reply", "id": id, "body": "Answer", "senderOnly": true})
		reply := commands.must(t, repo, "wait", "--actor", "maya", "--reply-to", id)
		assert.Equal(t, "Answer", reply.Get("items.0.preview").Str)

		commands.sendBatch(t, repo, numbered("batch", 40))
		newest := commands.must(t, repo, "inbox", "--actor", "theo", "--limit", "1").Get("items.0.id").Str
		assert.Contains(t, call(map[string]any{"action": "inbox", "unread": true}), newest)
		commands.must(t, repo, "ack", newest, "--actor", "theo")
		assert.NotContains(t, call(map[string]any{"action": "inbox", "unread": true}), newest)
		repo.Fsck()
	})
}
