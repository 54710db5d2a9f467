package script

import (
	"errors"
	"os/exec"
	"regexp"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/tidwall/gjson"
)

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
	code := ExitCode(ts, args[1:])
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// ExitCode runs a command in a script and gives its exit code.
func ExitCode(ts *testscript.TestScript, command []string) int {
	err := ts.Exec(command[0], command[1:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	}
	ts.Check(err)
	return 0
}

// json PATH VALUE [PATH VALUE]... checks the JSON in the last stdout. A path is
// in gjson's syntax, and a value is JSON text, with a string's quotes left out.
func checkJSON(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) == 0 || len(args)%2 != 0 {
		ts.Fatalf("usage: json PATH VALUE [PATH VALUE]...")
	}
	for ; len(args) > 0; args = args[2:] {
		value := jsonValue(ts, "stdout", args[0])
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
func checkFields(ts *testscript.TestScript, negated bool, args []string) {
	if len(args) < 2 {
		ts.Fatalf("usage: [!] fields PATH NAME...")
	}
	object := jsonValue(ts, "stdout", args[0]).Map()
	for _, name := range args[1:] {
		_, present := object[name]
		if present == negated {
			ts.Fatalf("%s has the field %s: %t", args[0], name, present)
		}
	}
}

func jsonValue(ts *testscript.TestScript, file, path string) gjson.Result {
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
func refused(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: refused CODE COMMAND...")
	}
	before := storeState(ts)
	for _, output := range []string{"json", "text"} {
		exits(ts, false, append([]string{"2", "env", "GIT_MAIL_OUTPUT=" + output}, args[1:]...))
		if ts.ReadFile("stdout") != "" {
			ts.Fatalf("a refusal wrote to stdout")
		}
		if output == "json" {
			code := jsonValue(ts, "stderr", "error.code").Str
			if code != args[0] {
				ts.Fatalf("error code %s, want %s", code, args[0])
			}
			continue
		}
		text := "\n" + ts.ReadFile("stderr")
		if !strings.Contains(text, "\nerror: ") || !strings.Contains(text, "\nhint: ") {
			ts.Fatalf("a refusal must name its cause and the next step")
		}
	}
	after := storeState(ts)
	if after != before {
		ts.Fatalf("a refusal changed the repository from\n%s\nto\n%s", before, after)
	}
}

// storeState describes the refs and objects here. Outside a repository it is git's complaint.
func storeState(ts *testscript.TestScript) string {
	cmd := exec.Command("sh", "-c", "git for-each-ref; git count-objects")
	cmd.Dir = ts.MkAbs(".")
	state, _ := cmd.CombinedOutput()
	return string(state)
}
