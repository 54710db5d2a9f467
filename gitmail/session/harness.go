package session

import (
	"git-mail/gitmail/internal/presence"
	"git-mail/gitmail/internal/shell"
)

// Harness is a program that runs a coding agent.
type Harness string

// Names of some harnesses. Any other needs no constant here, since a Harness is only its name.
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

// InAgentShell reports whether the environment shows that an agent, not the
// person, started this process.
func InAgentShell() bool { return shell.OfAgent() }

// runsIn reports whether the session is one of that process, for a harness whose shell shows no session id.
func runsIn(record *presence.Session, process presence.Process) bool {
	known := shell.IdentityOf(record.Harness)
	switch {
	case known.AncestorVariable == "":
		return false
	case known.MCPOnly:
		// The session lives in the MCP server that the harness started.
		return record.Process.ChildOf(process)
	default:
		return record.Process == process
	}
}
