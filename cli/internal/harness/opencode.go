package harness

import (
	"os"
	"path/filepath"
)

var opencode = Harness{
	Name:     "opencode",
	Title:    "OpenCode",
	Identity: Identity{AncestorVariable: "OPENCODE", MCPOnly: true},
	Client:   Client{Prefix: "opencode"},
	Settings: opencodeSettings,
}

func opencodeSettings(at Place) Settings {
	home := filepath.Join(at.userDir("XDG_CONFIG_HOME", ".config"), "opencode")
	return Settings{
		Home:   home,
		Skills: at.sharedSkills(at.Home),
		Server: JSONServer{
			File: JSONFile{Path: opencodeConfig(at.scoped(home, "."))},
			Key:  "mcp",
			// This is the shape of its first generation, which the second reads too.
			Entry: ServerEntry{Type: "local", Command: []string{Program, "mcp"}},
		},
	}
}

// opencodeConfig gives opencode.json, unless the folder has only an opencode.jsonc.
func opencodeConfig(dir string) string {
	for _, name := range []string{"opencode.json", "opencode.jsonc"} {
		path := filepath.Join(dir, name)
		if _, err := os.Lstat(path); err == nil {
			return path
		}
	}
	return filepath.Join(dir, "opencode.json")
}
