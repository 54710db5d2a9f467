package harness

import (
	"path/filepath"
	"strings"
	"time"
)

var gemini = Harness{
	Name:  "gemini",
	Title: "Gemini CLI",
	Identity: Identity{
		// It sets the id for hooks, but not for the model's shell.
		IDVariables:      []string{"GEMINI_SESSION_ID"},
		AncestorVariable: "GEMINI_CLI",
		ProjectVariable:  "GEMINI_PROJECT_DIR",
	},
	Client: Client{Prefix: "gemini-cli"},
	Tools: []Tool{
		{Name: "read_file"},
		{Name: "list_directory"},
		{Name: "glob"},
		{Name: "grep_search"},
		{Name: "search_file_content"},
		{Name: "write_file", Writes: true},
		{Name: "replace", Writes: true},
	},
	Hooks: &Hooks{
		// The hook goes through git, which exits 1 if git-mail is missing. A shell
		// would exit 127, which Gemini CLI takes as an order to block.
		Command:     "git mail hook gemini",
		HandlerName: Program,
		TimeoutUnit: time.Millisecond,
		ToolMatcher: "^(%s)$",
		Events: []Event{
			{Name: "SessionStart", Step: Start},
			{Name: "BeforeAgent", Step: Prompt},
			{Name: "BeforeTool", Step: BeforeTool},
			{Name: "AfterTool", Step: AfterTool},
			{Name: "AfterAgent", Step: Stop},
			{Name: "SessionEnd", Step: End},
		},
		AddContext:     additionalContext,
		KeepGoing:      blockDecision,
		Deny:           geminiDeny,
		FinalText:      geminiFinalText,
		CumulativeText: true,
	},
	Settings: geminiSettings,
}

func geminiSettings(at Place) Settings {
	userHome := at.userDir("GEMINI_CLI_HOME")
	home := filepath.Join(userHome, ".gemini")
	file := JSONFile{Path: filepath.Join(at.scoped(home, ".gemini"), "settings.json")}
	return Settings{
		Home:   home,
		Skills: at.sharedSkills(userHome),
		Hooks:  file,
		Server: JSONServer{File: file, Key: "mcpServers", Entry: ServerEntry{Command: Program, Args: []string{"mcp"}}},
	}
}

func geminiDeny(_ *Payload, reason string) any {
	return reply{Decision: "deny", Reason: reason}
}

// geminiFinalText drops the placeholder that stands for a turn with no text.
func geminiFinalText(p *Payload) string {
	return strings.TrimPrefix(p.Response, "[no response text]")
}
