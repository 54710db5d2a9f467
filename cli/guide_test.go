//go:build unix

package cli_test

import (
	"flag"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/creack/pty"
	"github.com/stretchr/testify/require"

	"git-mail/testdata/scratch"
)

var updateGuide = flag.Bool("update-guide", false, "write what the guide's commands print into docs/guide.md")

var (
	consoleBlock = regexp.MustCompile("(?s)```console\n.*?```")
	// typedCommand matches a line that starts with "$ ", and the output below it.
	typedCommand = regexp.MustCompile("(?m)^\\$ (.*)\n((?:[^$`\n].*\n|\n)*)")
	objectID     = regexp.MustCompile(`\b[0-9a-f]{7,}\b`)
	// timeShown matches a time of day with or without its date.
	timeShown = regexp.MustCompile(`(\d{4}-\d\d-\d\d[ T])?\d\d:\d\d(:\d\d)?`)
	colour    = regexp.MustCompile("\x1b\\[[0-9;]*m")
)

// TestGuide types the guide's commands at a terminal. But for ids and times, they must print what the page shows.
func TestGuide(t *testing.T) {
	path := filepath.Join("..", "docs", "guide.md")
	page, err := os.ReadFile(path)
	require.NoError(t, err)
	reader := newGuideReader(t)
	typed := 0
	updated := consoleBlock.ReplaceAllStringFunc(string(page), func(block string) string {
		return typedCommand.ReplaceAllStringFunc(block, func(step string) string {
			typed++
			parts := typedCommand.FindStringSubmatch(step)
			return reader.follow(parts[1], parts[2])
		})
	})
	require.Equal(t, strings.Count(string(page), "\n$ "), typed, "every command must be run")
	require.Positive(t, typed)
	if *updateGuide {
		require.NoError(t, os.WriteFile(path, []byte(updated), 0o644))
	}
}

// guideReader is a person who follows the guide, starting in an empty home folder.
type guideReader struct {
	t         *testing.T
	home, dir string
	// ids gives, for each id on the page, the one that this run printed in its place.
	ids map[string]string
}

func newGuideReader(t *testing.T) *guideReader {
	home, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(home, ".gitconfig"), []byte(scratch.Config), 0o644))
	return &guideReader{t: t, home: home, dir: home, ids: map[string]string{}}
}

// follow runs a command for which the page shows want, and gives the step as it went in this run.
func (r *guideReader) follow(command, want string) string {
	command = r.withOwnIDs(command)
	got := r.run(command)
	r.learnIDs(want, got)
	if !*updateGuide {
		want = timeShown.ReplaceAllString(r.withOwnIDs(want), "TIME")
		require.Equal(r.t, want, timeShown.ReplaceAllString(got, "TIME"),
			"$ %s\nIf the new output is right, run: go test ./cli -run TestGuide -update-guide", command)
	}
	return "$ " + command + "\n" + got
}

// learnIDs pairs each id that the page shows for the first time with the one in the same place in got.
func (r *guideReader) learnIDs(want, got string) {
	printed := objectID.FindAllString(got, -1)
	for i, id := range objectID.FindAllString(want, len(printed)) {
		if r.ids[id] == "" {
			r.ids[id] = printed[i]
		}
	}
}

func (r *guideReader) withOwnIDs(text string) string {
	return objectID.ReplaceAllStringFunc(text, func(id string) string {
		if r.ids[id] == "" {
			return id
		}
		return r.ids[id]
	})
}

// run gives what the terminal shows, without colours and with the home folder as /home/you.
func (r *guideReader) run(command string) string {
	if folder, isCD := strings.CutPrefix(command, "cd "); isCD {
		r.dir = filepath.Join(r.dir, folder)
		require.DirExists(r.t, r.dir)
		return ""
	}
	shell := exec.CommandContext(r.t.Context(), "sh", "-c", command)
	shell.Dir = r.dir
	shell.Env = append(os.Environ(), "HOME="+r.home, "GIT_PAGER=cat")
	terminal, err := pty.StartWithSize(shell, &pty.Winsize{Rows: 50, Cols: 200})
	require.NoError(r.t, err)
	defer terminal.Close()
	// Linux ends a terminal's output with an error, and the guide shows a command that fails.
	shown, _ := io.ReadAll(terminal)
	_ = shell.Wait()
	plain := colour.ReplaceAllString(string(shown), "")
	return strings.NewReplacer("\r\n", "\n", r.home, "/home/you").Replace(plain)
}
