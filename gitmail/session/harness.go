package session

import (
	"os"
	"slices"

	"git-mail/gitmail/internal/presence"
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

// identity says how a process tells which of a harness's sessions it belongs to.
// Its fields are those of Identity in cli/internal/harness, which explains them
// and from which harness_gen.go is generated. So a program that imports only
// this package knows every harness too.
type identity struct {
	Harness          Harness
	IDVariables      []string
	ShellVariables   []string
	AncestorVariable string
	ProjectVariable  string
	OtherVariables   []string
	MCPOnly          bool
	SharesDaemon     bool
	NamesSubagents   bool
}

// identityOf gives the zero identity for a harness that git-mail does not know.
func identityOf(harness Harness) identity {
	for _, known := range identities {
		if known.Harness == harness {
			return known
		}
	}
	return identity{}
}

// isHarnessVariable reports whether some harness would take the variable for its own.
func isHarnessVariable(name string) bool {
	for _, known := range identities {
		single := []string{known.AncestorVariable, known.ProjectVariable}
		variables := slices.Concat(known.IDVariables, known.ShellVariables, known.OtherVariables, single)
		if name != "" && slices.Contains(variables, name) {
			return true
		}
	}
	return false
}

// shellRefs gives the sessions that the environment names. An agent started by
// another inherits its variables, so there may be several.
func shellRefs() []Ref {
	var found []Ref
	for _, known := range identities {
		for _, variable := range known.IDVariables {
			if id := os.Getenv(variable); id != "" {
				found = append(found, Ref{known.Harness, id})
			}
		}
	}
	return found
}

// shellHidesID reports whether a harness whose shell shows no session id is above this process.
func shellHidesID() bool {
	return slices.ContainsFunc(identities, func(known identity) bool { return isSet(known.AncestorVariable) })
}

// InAgentShell reports whether the environment shows that an agent, not the
// person, started this process.
func InAgentShell() bool {
	for _, known := range identities {
		if slices.ContainsFunc(known.IDVariables, isSet) || slices.ContainsFunc(known.ShellVariables, isSet) {
			return true
		}
	}
	return shellHidesID()
}

func isSet(variable string) bool { return os.Getenv(variable) != "" }

// runsIn reports whether the session is one of that process, for a harness whose shell shows no session id.
func runsIn(record *presence.Session, process presence.Process) bool {
	known := identityOf(Harness(record.Harness))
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
