package hook_test

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"git-mail/testdata/scratch"
)

// permissionFields are the fields in which Claude Code and Codex take a denial.
const permissionFields = "hookSpecificOutput.[permissionDecision,permissionDecisionReason]"

// edits gives each harness's events, and its payload for writing a file.
var edits = map[string]struct {
	before, after, stop, denial string
	write                       func(path string) (string, fields)
}{
	"claude": {"PreToolUse", "PostToolUse", "Stop", permissionFields, func(path string) (string, fields) {
		return "Edit", fields{"file_path": path, "old_string": "a", "new_string": "b"}
	}},
	"gemini": {"BeforeTool", "AfterTool", "AfterAgent", "[decision,reason]", func(path string) (string, fields) {
		return "write_file", fields{"file_path": path, "content": "b"}
	}},
	"codex": {"PreToolUse", "PostToolUse", "Stop", permissionFields, func(path string) (string, fields) {
		patch := "*** Begin Patch\r\n*** Update File: old name.go\r\n*** Move to: " + path + "\r\n" +
			"+*** Add File: text\r\n*** End Patch"
		return "apply_patch", fields{"command": patch}
	}},
}

func TestAWriteHoldsItsFileUntilTheTurnEnds(t *testing.T) {
	for harness, c := range edits {
		t.Run(harness, func(t *testing.T) {
			w := newWorld(t, harness)
			linked := scratch.At(t, w.dir).Worktree("linked").Dir
			write := func(id, dir, path string) string {
				tool, input := c.write(path)
				return w.fire(c.before, fields{"session_id": id, "cwd": dir, "tool_name": tool, "tool_input": input})
			}
			assert.Empty(t, write("one", w.dir, "src/a b.go"))
			for range 2 {
				denial := gjson.Get(write("two", w.dir, filepath.Join(w.dir, "src", "a b.go")), c.denial).Array()
				require.Len(t, denial, 2)
				assert.Equal(t, "deny", denial[0].Str)
				assert.Contains(t, denial[1].Str, "theo")
			}
			assert.Equal(t, 1, strings.Count(w.context(c.after, nil), "src/a b.go"))
			assert.Empty(t, w.fire(c.after, nil), "the holder is told once")

			assert.Empty(t, write("three", linked, "src/a b.go"))
			assert.Contains(t, w.context(c.after, fields{"session_id": "three", "cwd": linked}), "merge conflict")
			assert.Empty(t, w.fire(c.after, fields{"session_id": "three", "cwd": linked}))

			w.fire(c.stop, nil)
			assert.Empty(t, write("two", w.dir, "src/a b.go"))
		})
	}
}

func TestProjectBoundary(t *testing.T) {
	other := newWorld(t, "claude")
	w := newWorld(t, "claude")
	use := func(tool, path string) string {
		return w.fire("PreToolUse", fields{"tool_name": tool, "tool_input": fields{"file_path": path}})
	}
	assert.Contains(t, use("Write", filepath.Join(other.dir, "a.go")), `"permissionDecision":"deny"`)
	assert.Empty(t, use("Write", filepath.Join(t.TempDir(), "a.go")))
	assert.Empty(t, use("Bash", filepath.Join(other.dir, "a.go")))
	assert.Empty(t, w.fire("PostToolUse", nil))
	assert.Empty(t, use("Read", filepath.Join(other.dir, "a.go")))
	assert.Contains(t, w.context("PostToolUse", nil), "is in another project")
}

// FuzzTool checks that no tool's input makes a hook fail or write what a harness cannot read.
func FuzzTool(f *testing.F) {
	f.Add("apply_patch", `{"command":"*** Add File: a\n*** Move to:\n*** Delete File: ../../\u0000"}`)
	f.Add("Write", `{"file_path":7,"path":"/"}`)
	f.Add("Read", `"text"`)
	dir := scratch.New(f).Dir
	f.Fuzz(func(t *testing.T, tool, input string) {
		if !json.Valid([]byte(input)) {
			t.Skip()
		}
		w := &world{T: t, harness: "codex", dir: dir}
		out := w.fire("PreToolUse", fields{"tool_name": tool, "tool_input": json.RawMessage(input)})
		assert.True(t, out == "" || json.Valid([]byte(out)), out)
	})
}
