package cli_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"git-mail/cli"
	"git-mail/testdata/scratch"
)

type isolated struct{ *testing.M }

func (m isolated) Run() int { return scratch.Main(m.M) }

func TestMain(m *testing.M) {
	testscript.Main(isolated{m}, map[string]func(){"git-mail": func() { os.Exit(cli.Main()) }})
}

// TestScripts runs every scenario through both ways into git.
func TestScripts(t *testing.T) {
	for name, backend := range map[string]string{"in-process": "", "plumbing": "git"} {
		t.Run(name, func(t *testing.T) {
			testscript.Run(t, testscript.Params{
				Dir:                 filepath.Join("..", "testdata", "scripts"),
				RequireExplicitExec: true,
				Setup:               func(env *testscript.Env) error { return setUpScript(env, backend) },
				Cmds:                map[string]func(*testscript.TestScript, bool, []string){"capture": capture, "exits": exits},
				Condition: func(condition string) (bool, error) {
					if condition != "reftable" {
						return false, errors.New("unknown condition")
					}
					return scratch.HasReftable(), nil
				},
			})
		})
	}
}

func setUpScript(env *testscript.Env, backend string) error {
	home := filepath.Join(env.WorkDir, ".home")
	for name, value := range map[string]string{
		"HOME": home, "TZ": "UTC", "LC_ALL": "C", "GIT_CONFIG_NOSYSTEM": "1", "GIT_MAIL_BACKEND": backend, "GORACE": os.Getenv("GORACE"),
	} {
		env.Setenv(name, value)
	}
	if err := os.MkdirAll(home, 0o755); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(home, ".gitconfig"), []byte(scratch.Config), 0o644)
}

// capture NAME [REGEXP] sets a variable to the first group that matches in the
// last stdout. Without a pattern it takes the first message id.
func capture(ts *testscript.TestScript, negated bool, args []string) {
	if len(args) == 1 {
		args = append(args, `\b([0-9a-f]{12})\b`)
	}
	if negated || len(args) != 2 {
		ts.Fatalf("usage: capture NAME [REGEXP]")
	}
	match := regexp.MustCompile("(?m)" + args[1]).FindStringSubmatch(ts.ReadFile("stdout"))
	if len(match) < 2 {
		ts.Fatalf("no group of %s matches in stdout", args[1])
	}
	ts.Setenv(args[0], match[1])
}

// exits CODE COMMAND... runs a command that must end with that exit code.
func exits(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: exits CODE COMMAND...")
	}
	code := 0
	var exit *exec.ExitError
	if err := ts.Exec(args[1], args[2:]...); errors.As(err, &exit) {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}
