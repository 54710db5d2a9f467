package harness

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"sync"
)

// Tool is a harness's own tool that reads or writes the files that it is given.
type Tool struct {
	Name   string
	Writes bool
	// Paths, if set, finds the files in an input that has none of the usual fields.
	Paths func(input json.RawMessage) []string
}

// Tool gives the guarded tool of that name, or nil.
func (h *Harness) Tool(name string) *Tool {
	for i, tool := range h.Tools {
		if tool.Name == name {
			return &h.Tools[i]
		}
	}
	return nil
}

// HookTool gives the guarded tool that a hook's payload names, or nil. Like
// [Harness.StepOf], it also knows those of the other harnesses that have hooks.
func (h *Harness) HookTool(name string) *Tool {
	tool := h.Tool(name)
	for i := 0; tool == nil && i < len(all); i++ {
		if all[i].Hooks != nil {
			tool = all[i].Tool(name)
		}
	}
	return tool
}

// ToolPattern gives the pattern by which its settings run a hook before the guarded tools only.
func (h *Harness) ToolPattern() string {
	var names []string
	for _, tool := range h.Tools {
		names = append(names, tool.Name)
	}
	return fmt.Sprintf(h.Hooks.ToolMatcher, strings.Join(names, "|"))
}

// PathsIn gives the files that a call's input names.
func (t *Tool) PathsIn(input json.RawMessage) []string {
	if t.Paths != nil {
		return t.Paths(input)
	}
	var fields struct {
		File     string `json:"file_path"`
		Notebook string `json:"notebook_path"`
		Folder   string `json:"dir_path"`
		Path     string `json:"path"`
	}
	// A field of another type is left empty, and the rest are still read.
	_ = json.Unmarshal(input, &fields)
	path := cmp.Or(fields.File, fields.Notebook, fields.Folder, fields.Path)
	if path == "" {
		return nil
	}
	return []string{path}
}

// mailTool matches the names that harnesses give the tools of git-mail, and
// mailCommand a shell's line that starts with git mail.
var (
	mailTool    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(^|_)mail(_together)?$`) })
	mailCommand = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^\s*(cd \S+\s*(&&|;)\s*)?(\w+=\S*\s+)*(git(\s+-C\s+\S+)?\s+mail|git-mail)\s`)
	})
)

// IsMail reports whether a tool's call, in any harness, did nothing but use git-mail.
func IsMail(name string, input json.RawMessage) bool {
	if strings.Contains(name, "mail") {
		return mailTool().MatchString(name)
	}
	if !bytes.Contains(input, []byte("mail")) {
		return false
	}
	var fields struct {
		Command string `json:"command"`
	}
	_ = json.Unmarshal(input, &fields)
	return mailCommand().MatchString(fields.Command)
}
