package cli_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/tidwall/gjson"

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
				Cmds: map[string]func(*testscript.TestScript, bool, []string){
					"capture": capture, "exits": exits, "json": scriptJSON, "fields": scriptFields, "refused": scriptRefused,
				},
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

// json PATH VALUE [PATH VALUE]... checks the JSON in the last stdout. A path is
// in gjson's syntax, and a value is JSON text, with a string's quotes left out.
func scriptJSON(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) == 0 || len(args)%2 != 0 {
		ts.Fatalf("usage: json PATH VALUE [PATH VALUE]...")
	}
	for ; len(args) > 0; args = args[2:] {
		value := scriptValue(ts, "stdout", args[0])
		got := value.Raw
		if value.Type == gjson.String {
			got = value.Str
		}
		if got != args[1] {
			ts.Fatalf("%s is %s, want %s", args[0], got, args[1])
		}
	}
}

// fields PATH NAME... checks that an object in the last stdout has those fields.
// The path of the whole is @this.
func scriptFields(ts *testscript.TestScript, negated bool, args []string) {
	if len(args) < 2 {
		ts.Fatalf("usage: [!] fields PATH NAME...")
	}
	object := scriptValue(ts, "stdout", args[0]).Map()
	for _, name := range args[1:] {
		if _, present := object[name]; present == negated {
			ts.Fatalf("%s has the field %s: %t", args[0], name, present)
		}
	}
}

func scriptValue(ts *testscript.TestScript, file, path string) gjson.Result {
	text := ts.ReadFile(file)
	if !gjson.Valid(text) {
		ts.Fatalf("%s is not one JSON value", file)
	}
	value := gjson.Get(text, path)
	if !value.Exists() {
		ts.Fatalf("%s has no %s", file, path)
	}
	return value
}

// refused CODE COMMAND... runs a command with JSON output and then with text.
// It must exit 2 with that error code, a cause and a next step, print no result,
// and neither move a ref nor add an object. The text is left in stderr.
func scriptRefused(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: refused CODE COMMAND...")
	}
	before := scriptStoreState(ts)
	for _, output := range []string{"json", "text"} {
		exits(ts, false, append([]string{"2", "env", "GIT_MAIL_OUTPUT=" + output}, args[1:]...))
		if ts.ReadFile("stdout") != "" {
			ts.Fatalf("a refusal wrote to stdout")
		}
		if output == "json" {
			if code := scriptValue(ts, "stderr", "error.code").Str; code != args[0] {
				ts.Fatalf("error code %s, want %s", code, args[0])
			}
		} else if text := "\n" + ts.ReadFile("stderr"); !strings.Contains(text, "\nerror: ") || !strings.Contains(text, "\nhint: ") {
			ts.Fatalf("a refusal must name its cause and the next step")
		}
	}
	if after := scriptStoreState(ts); after != before {
		ts.Fatalf("a refusal changed the repository from\n%s\nto\n%s", before, after)
	}
}

// scriptStoreState describes the refs and objects here. Outside a repository it is git's complaint.
func scriptStoreState(ts *testscript.TestScript) string {
	cmd := exec.Command("sh", "-c", "git for-each-ref; git count-objects")
	cmd.Dir = ts.MkAbs(".")
	state, _ := cmd.CombinedOutput()
	return string(state)
}
