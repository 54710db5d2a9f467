package hook

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strings"

	"git-mail/cli/internal/view"
	"git-mail/gitmail"
	"git-mail/gitmail/claim"
	"git-mail/gitmail/session"
)

// beforeTool denies a tool only for a verdict. Any failure lets it run.
func (h *hook) beforeTool(ctx context.Context) error {
	access := h.access()
	if len(access.Paths) == 0 {
		return nil
	}
	s, reportErr := h.report(ctx, session.Activity{State: gitmail.Working})
	if s == nil {
		return reportErr
	}
	block, err := s.Guard(ctx, access)
	if block != "" {
		err = view.WriteJSON(h.stdout, h.deny(view.NoticeMark+" "+block))
	}
	return errors.Join(reportErr, err)
}

func (e *event) deny(reason string) answer {
	if e.harness == session.Gemini {
		return answer{Decision: "deny", Reason: reason}
	}
	return answer{Specific: &specific{Event: e.Name, Decision: "deny", Reason: reason}}
}

// access gives the files that a structured tool names. It has none for any other tool.
func (e *event) access() claim.Access {
	var input struct {
		File     string `json:"file_path"`
		Notebook string `json:"notebook_path"`
		Folder   string `json:"dir_path"`
		Path     string `json:"path"`
		Patch    string `json:"command"`
	}
	// A field of another type is left empty, and the rest are still read.
	_ = json.Unmarshal(e.ToolInput, &input)
	access := claim.Access{Dir: cmp.Or(e.Cwd, ".")}
	path := cmp.Or(input.File, input.Notebook, input.Folder, input.Path)
	switch e.ToolName {
	case "apply_patch":
		access.Paths, access.Write = patchPaths(input.Patch), true
	case "Write", "Edit", "MultiEdit", "NotebookEdit", "write_file", "replace":
		access.Write = true
		fallthrough
	case "Read", "Grep", "Glob", "read_file", "list_directory", "glob", "grep_search", "search_file_content":
		if path != "" {
			access.Paths = []string{path}
		}
	}
	return access
}

// patchPaths gives the files that a patch in Codex's format writes or removes.
func patchPaths(patch string) []string {
	var paths []string
	for line := range strings.Lines(patch) {
		for _, verb := range []string{"Add File", "Update File", "Delete File", "Move to"} {
			if path, ok := strings.CutPrefix(line, "*** "+verb+":"); ok && strings.TrimSpace(path) != "" {
				paths = append(paths, strings.TrimSpace(path))
			}
		}
	}
	return paths
}
