package session

import (
	"os"
	"slices"
)

// Harness is a program that runs a coding agent.
type Harness string

// The harnesses that git-mail knows.
const (
	Pi       Harness = "pi"
	Codex    Harness = "codex"
	Claude   Harness = "claude"
	Gemini   Harness = "gemini"
	OpenCode Harness = "opencode"
)

// Ref names a session by its harness's own id.
type Ref struct {
	Harness Harness
	ID      string
}

// idVariables hold a session's id in an agent's shell. Codex gives a subagent
// its own thread id and its parent's session id.
var idVariables = []struct {
	name    string
	harness Harness
}{
	{"PI_SESSION_ID", Pi},
	{"CODEX_THREAD_ID", Codex},
	{"CODEX_SESSION_ID", Codex},
	{"CLAUDE_CODE_SESSION_ID", Claude},
	{"GEMINI_SESSION_ID", Gemini},
}

// otherVariables show that an agent runs the shell, without saying which session.
var otherVariables = []string{"AI_AGENT", "PI_CODING_AGENT", "CODEX_VERSION", "CODEX_SANDBOX", "CLAUDECODE", "GEMINI_CLI", "OPENCODE"}

// isHarnessVariable also knows the variables that say nothing of who runs a
// shell, but that a harness would take for its own.
func isHarnessVariable(name string) bool {
	for _, variable := range idVariables {
		if variable.name == name {
			return true
		}
	}
	return slices.Contains(otherVariables, name) || slices.Contains([]string{"CLAUDE_PROJECT_DIR", "GEMINI_PROJECT_DIR", "PI_SESSION_FILE"}, name)
}

// shellRefs gives the sessions that the environment names. An agent started by
// another inherits its variables, so there may be several.
func shellRefs() []Ref {
	var found []Ref
	for _, variable := range idVariables {
		if id := os.Getenv(variable.name); id != "" {
			found = append(found, Ref{variable.harness, id})
		}
	}
	return found
}

// InAgentShell reports whether the environment shows that an agent, not the
// person, started this process.
func InAgentShell() bool {
	return len(shellRefs()) > 0 || slices.ContainsFunc(otherVariables, func(name string) bool { return os.Getenv(name) != "" })
}
