package cli_test

import (
	"bufio"
	"bytes"
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"git-mail/testdata/scratch"
)

// mailProcess is one run of git-mail with JSON output.
type mailProcess struct {
	*exec.Cmd
	stdout, stderr bytes.Buffer
}

func newMailProcess(t *testing.T, repo *scratch.Repo, args ...string) *mailProcess {
	p := &mailProcess{Cmd: exec.CommandContext(t.Context(), "git-mail", append(args, "--json")...)}
	p.Dir = repo.Dir
	p.Stdout = &p.stdout
	p.Stderr = &p.stderr
	return p
}

func (p *mailProcess) start(t *testing.T) *mailProcess {
	t.Helper()
	require.NoError(t, p.Start())
	return p
}

// result waits for the process, which must succeed.
func (p *mailProcess) result(t *testing.T) gjson.Result {
	t.Helper()
	require.NoError(t, p.Wait(), "%v: %s", p.Args, &p.stderr)
	return gjson.Parse(p.stdout.String())
}

// refusal waits for the process, which must fail, and gives its error.
func (p *mailProcess) refusal(t *testing.T) gjson.Result {
	t.Helper()
	require.EqualError(t, p.Wait(), "exit status 2", "%v: %s", p.Args, &p.stderr)
	return gjson.Get(p.stderr.String(), "error")
}

func mailResult(t *testing.T, repo *scratch.Repo, args ...string) gjson.Result {
	t.Helper()
	return newMailProcess(t, repo, args...).start(t).result(t)
}

func jsonStrings(list gjson.Result) []string {
	var values []string
	for _, value := range list.Array() {
		values = append(values, value.String())
	}
	return values
}

// crowd is how many processes run at once.
const crowd = 16

// allAtOnce starts a crowd of processes, and gives one field of each one's result.
func allAtOnce(t *testing.T, field string, process func(i int) *mailProcess) []string {
	var processes []*mailProcess
	for i := range crowd {
		processes = append(processes, process(i).start(t))
	}
	var values []string
	for _, p := range processes {
		values = append(values, p.result(t).Get(field).String())
	}
	return values
}

func countDistinct(values []string) int {
	return len(slices.Compact(slices.Sorted(slices.Values(values))))
}

func TestManyProcessesSendAtOnce(t *testing.T) {
	scratch.EachKind(t, func(t *testing.T, repo *scratch.Repo) {
		worktrees := []*scratch.Repo{repo, repo.Worktree("linked")}
		ids := allAtOnce(t, "id", func(i int) *mailProcess {
			return newMailProcess(t, worktrees[i%2], "send", "--actor", fmt.Sprint("sender", i%4), "--to", "theo",
				"--cc", "eli", "--body", "The same words.")
		})
		require.Equal(t, crowd, countDistinct(ids))

		theo := mailResult(t, repo, "inbox", "--actor", "theo")
		eli := mailResult(t, repo, "inbox", "--actor", "eli")
		assert.ElementsMatch(t, ids, jsonStrings(theo.Get("items.#.id")))
		assert.Equal(t, theo.Get("items.#.id").Raw, eli.Get("items.#.id").Raw, "both got them in one order")
		assert.Len(t, theo.Get("items.#(local==true)#").Array(), crowd, "all were sealed with the one key")
		assert.Len(t, mailResult(t, repo, "sent", "--actor", "sender0").Get("items").Array(), crowd/4)
		repo.Fsck()
	})
}

func TestManyRetriesAtOnceSendOnce(t *testing.T) {
	repo := scratch.New(t)
	ids := allAtOnce(t, "id", func(int) *mailProcess {
		return newMailProcess(t, repo, "send", "--actor", "maya", "--to", "theo", "--key", "once", "--body", "Once.")
	})
	assert.Equal(t, 1, countDistinct(ids))
	assert.Equal(t, ids[:1], jsonStrings(mailResult(t, repo, "inbox", "--actor", "theo").Get("items.#.id")))
}

func TestManyLoginsAtOnceGetANameEach(t *testing.T) {
	repo := scratch.New(t)
	names := allAtOnce(t, "actor", func(i int) *mailProcess {
		return newMailProcess(t, repo, "login", "--role", strconv.Itoa(i))
	})
	require.Equal(t, crowd, countDistinct(names))
	agents := mailResult(t, repo, "agents", "--actor", names[0])
	for i, name := range names {
		assert.Equal(t, strconv.Itoa(i), agents.Get(fmt.Sprintf("items.#(actor==%q).role", name)).String())
	}
}

func TestWatchFollowsAcrossPacking(t *testing.T) {
	scratch.EachKind(t, func(t *testing.T, repo *scratch.Repo) {
		send := func() string {
			return mailResult(t, repo, "send", "--actor", "maya", "--to", "theo", "--body", "News.").Get("id").String()
		}
		watch := newMailProcess(t, repo, "watch", "--actor", "theo", "--follow", "--include-existing", "--timeout", "2m")
		watch.Stdout = nil
		out, err := watch.StdoutPipe()
		require.NoError(t, err)
		watch.start(t)
		t.Cleanup(func() { _ = watch.Wait() })

		lines := bufio.NewScanner(out)
		for _, housework := range [][]string{{"status"}, {"pack-refs", "--all"}, {"gc", "--quiet"}, {"pack-refs", "--all"}} {
			repo.Git(housework...)
			// One message is packed as soon as it is sent, and the next finds its ref packed.
			first := send()
			repo.Git(housework...)
			for _, id := range []string{first, send()} {
				require.True(t, lines.Scan(), "the watch ended after %v", housework)
				require.Equal(t, id, gjson.Get(lines.Text(), "id").String())
			}
		}
	})
}
