package setup

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"git-mail/gitmail"
	"git-mail/skill"
	"git-mail/skill/pi"
)

// name is the program's, and that of its skill, server and extension.
const name = "git-mail"

// Names lists the harnesses that can be set up. Each is also its program's name.
func Names() []string { return []string{"claude", "codex", "gemini", "pi", "opencode"} }

type harness struct {
	name string
	// home is the folder of the user's own settings for it.
	home  string
	parts []part
}

func (h harness) found() bool {
	_, notOnPath := exec.LookPath(h.name)
	return notOnPath == nil || exists(h.home)
}

// place is where a run works.
type place struct {
	Options
	home string
}

func locate(options Options) (*place, error) {
	for _, given := range options.Harnesses {
		if !slices.Contains(Names(), given) {
			return nil, gitmail.ErrInvalidInput.Errorf("%.80q is not a harness that setup knows", given).
				Hintf("name one of %s; any other MCP client can run 'git-mail mcp'", strings.Join(Names(), ", "))
		}
	}
	if options.Project && options.Repo.WorkTree() == "" {
		return nil, gitmail.ErrNoRepository.Errorf("there is no worktree here to hold a project's settings").Hintf("run this in a worktree, or use --scope user")
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return nil, gitmail.ErrInvalidInput.Errorf("cannot find your home folder: %w", err).Hintf("set HOME")
	}
	return &place{Options: options, home: home}, nil
}

func (at *place) harnesses() []harness {
	return []harness{at.claude(), at.codex(), at.gemini(), at.pi(), at.opencode()}
}

// userDir gives the folder that a variable names, or else one below home.
func (at *place) userDir(variable string, usual ...string) string {
	dir := os.Getenv(variable)
	if dir == "~" || strings.HasPrefix(dir, "~/") {
		return filepath.Join(at.home, dir[1:])
	}
	return cmp.Or(dir, filepath.Join(at.home, filepath.Join(usual...)))
}

// scoped gives the user's path, or the project's, which starts at the worktree.
func (at *place) scoped(user, project string) string {
	if at.Project {
		return filepath.Join(at.Repo.WorkTree(), project)
	}
	return user
}

func (at *place) claude() harness {
	home := at.userDir("CLAUDE_CONFIG_DIR", ".claude")
	dir := at.scoped(home, ".claude")
	servers := at.scoped(filepath.Join(at.userDir("CLAUDE_CONFIG_DIR"), ".claude.json"), ".mcp.json")
	settings := jsonFile{path: filepath.Join(dir, "settings.json"), strict: true}
	const week = 7 * 24 * 60 * 60
	return harness{"claude", home, append(skillIn(dir),
		settings.hooks("hooks", handler{Command: "git-mail hook claude", Timeout: 30}, []event{
			{name: "SessionStart"}, {name: "UserPromptSubmit"}, {name: "PreToolUse", matcher: "Read|Grep|Glob|Write|Edit|MultiEdit|NotebookEdit"},
			{name: "PostToolUse"}, {name: "PostToolUseFailure"}, {name: "Stop"}, {name: "StopFailure"}, {name: "Notification"},
			{name: "SubagentStart"}, {name: "SubagentStop"}, {name: "SessionEnd", timeout: 3},
		}),
		settings.hooks("wake", handler{Command: "git-mail waker claude", Timeout: week, AsyncRewake: true}, []event{{name: "Stop"}}),
		jsonFile{path: servers, strict: true}.server(server{Type: "stdio", Command: name, Args: []string{"mcp"}}, "mcpServers"),
	)}
}

func (at *place) codex() harness {
	home := at.userDir("CODEX_HOME", ".codex")
	dir := at.scoped(home, ".codex")
	hooks, config := jsonFile{path: filepath.Join(dir, "hooks.json"), strict: true}, filepath.Join(dir, "config.toml")
	wake := hooks.hooks("wake", handler{Command: "git-mail waker codex", Timeout: 30}, []event{{name: "Stop"}, {name: "Interrupt", timeout: 3}})
	wake.optional, wake.wanted = true, at.Wake
	return harness{"codex", home, append(at.sharedSkill(),
		hooks.hooks("hooks", handler{Command: "git-mail hook codex", Timeout: 30}, []event{
			{name: "SessionStart"}, {name: "UserPromptSubmit"}, {name: "PreToolUse", matcher: "apply_patch"}, {name: "PostToolUse"},
			{name: "Stop"}, {name: "Interrupt", timeout: 3}, {name: "SubagentStart"}, {name: "SubagentStop"}, {name: "SessionEnd", timeout: 3},
		}),
		wake, codexServer(config), at.codexWritable(config),
	)}
}

// gemini's hook goes through git. Were git-mail missing, git would exit 1,
// whereas Gemini CLI takes a shell's 127 as an order to block.
func (at *place) gemini() harness {
	home := filepath.Join(at.userDir("GEMINI_CLI_HOME"), ".gemini")
	settings := jsonFile{path: filepath.Join(at.scoped(home, ".gemini"), "settings.json")}
	const milliseconds = 1000
	return harness{"gemini", home, append(skillIn(at.scoped(filepath.Join(at.userDir("GEMINI_CLI_HOME"), ".agents"), ".agents")),
		settings.hooks("hooks", handler{Name: name, Command: "git mail hook gemini", Timeout: 30 * milliseconds}, []event{
			{name: "SessionStart"}, {name: "BeforeAgent"},
			{name: "BeforeTool", matcher: "^(read_file|list_directory|glob|grep_search|search_file_content|write_file|replace)$"},
			{name: "AfterTool"}, {name: "AfterAgent"}, {name: "SessionEnd"},
		}),
		settings.server(server{Command: name, Args: []string{"mcp"}}, "mcpServers"),
	)}
}

func (at *place) pi() harness {
	home := at.userDir("PI_CODING_AGENT_DIR", ".pi", "agent")
	extension := filepath.Join(at.scoped(home, ".pi"), "extensions", name+".ts")
	return harness{"pi", home, append(at.sharedSkill(), ownFile("extension", extension, pi.Extension))}
}

// opencode's entry has the shape of its first generation, which the second reads too.
func (at *place) opencode() harness {
	home := filepath.Join(at.userDir("XDG_CONFIG_HOME", ".config"), "opencode")
	config := filepath.Join(at.scoped(home, "."), "opencode.json")
	if exists(config+"c") && !exists(config) {
		config += "c"
	}
	return harness{"opencode", home, append(at.sharedSkill(), jsonFile{path: config}.server(server{Type: "local", Command: []string{name, "mcp"}}, "mcp"))}
}

// sharedSkill is where all but Claude Code look. A copy for each would be found twice.
func (at *place) sharedSkill() []part {
	return skillIn(at.scoped(filepath.Join(at.home, ".agents"), ".agents"))
}

func skillIn(dir string) []part {
	dir = filepath.Join(dir, "skills", name)
	return []part{ownFile("skill", filepath.Join(dir, "SKILL.md"), skill.Main), ownFile("skill", filepath.Join(dir, "reference.md"), skill.Reference)}
}

func (p part) isSkill() bool { return p.name == "skill" }

// ownFile is a part that is the whole of its file.
func ownFile(what, path, content string) part {
	return part{
		name: what, path: path,
		add:    func([]byte) ([]byte, error) { return []byte(content), nil },
		remove: func([]byte) ([]byte, error) { return nil, nil },
	}
}
