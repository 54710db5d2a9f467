package harness

import (
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"git-mail/skill"
)

// Pi has no hooks. Its extension talks to package bridge.
var Pi = Harness{
	Name:  "pi",
	Title: "Pi",
	Identity: Identity{
		IDVariables:    []string{"PI_SESSION_ID"},
		ShellVariables: []string{piAgentVariable, piFlagVariable},
		OtherVariables: []string{"PI_SESSION_FILE"},
	},
	Tools: []Tool{
		{Name: "read"},
		{Name: "grep"},
		{Name: "find"},
		{Name: "ls"},
		{Name: "write", Writes: true},
		{Name: "edit", Writes: true},
	},
	Settings: piSettings,
}

const (
	piAgentVariable = "AI_AGENT"
	piFlagVariable  = "PI_CODING_AGENT"
)

// PiVariables gives what Pi sets for every program that it starts. Its model's
// shell has the session's id besides.
func PiVariables() map[string]string {
	return map[string]string{piAgentVariable: "pi", piFlagVariable: "true"}
}

func piSettings(at Place) Settings {
	home := at.userDir("PI_CODING_AGENT_DIR", ".pi", "agent")
	path := filepath.Join(at.scoped(home, ".pi"), "extensions", Program+".ts")
	return Settings{
		Home:      home,
		Skills:    at.sharedSkills(at.Home),
		Extension: Extension{Path: path, Content: skill.PiExtension()},
	}
}

// PiPath gives the file that Pi's tools take a model's path for.
func PiPath(path string) string {
	path = strings.TrimPrefix(strings.Map(plainSpace, path), "@")
	if path == "~" || strings.HasPrefix(path, "~/") {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, path[1:])
		}
	}
	if strings.HasPrefix(path, "file://") {
		if address, err := url.Parse(path); err == nil {
			path = address.Path
		}
	}
	// Pi drops "link/.." without looking where the link leads.
	return filepath.Clean(path)
}

// plainSpace turns each of Unicode's spaces that Pi knows into ASCII's.
func plainSpace(r rune) rune {
	isTypographic := r >= '\u2000' && r <= '\u200a'
	if isTypographic || strings.ContainsRune("\u00a0\u202f\u205f\u3000", r) {
		return ' '
	}
	return r
}
