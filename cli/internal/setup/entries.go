package setup

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// event is a moment at which a harness runs hooks.
type event struct {
	name, matcher string
	// timeout, if set, replaces the handler's.
	timeout int
}

// group and handler have one shape in Claude Code, Codex and Gemini CLI.
type group struct {
	Matcher string    `json:"matcher,omitempty"`
	Hooks   []handler `json:"hooks"`
}

type handler struct {
	Name        string `json:"name,omitempty"`
	Type        string `json:"type"`
	Command     string `json:"command"`
	Timeout     int    `json:"timeout"`
	AsyncRewake bool   `json:"asyncRewake,omitempty"`
}

var ourCommand = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:[^;&|]*[/\\])?(?:git-mail(?:\.exe)?["']?|git mail) ([a-z ]+)$`)
})

// ourArguments gives the arguments of a command that runs git-mail and nothing
// else, from whichever folder. For any other it gives "".
func ourArguments(command string) string {
	if match := ourCommand().FindStringSubmatch(strings.Join(strings.Fields(command), " ")); match != nil {
		return match[1]
	}
	return ""
}

// hooks is the part that runs one command at some events. A handler that is
// there already keeps its place and whatever the person changed in it, since
// Codex's trust in a hook goes with both.
func (f jsonFile) hooks(what string, h handler, events []event) part {
	h.Type = "command"
	return part{
		name: what, path: f.path,
		add:    f.editing(func(root node) error { return h.addTo(root, events) }),
		remove: f.editing(func(root node) error { h.dropFrom(root); return nil }),
	}
}

func (h handler) is(found node) bool {
	return ourArguments(found.get("command").text()+" "+found.get("args").text()) == ourArguments(h.Command)
}

func (h handler) addTo(root node, events []event) error {
	hooks, err := root.need("hooks", "{}")
	if err != nil {
		return err
	}
	for _, e := range events {
		groups, err := hooks.need(e.name, "[]")
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(groups.children(), func(g node) bool { return slices.ContainsFunc(g.get("hooks").children(), h.is) }) {
			timed := h
			timed.Timeout = cmp.Or(e.timeout, h.Timeout)
			groups.add("", group{Matcher: e.matcher, Hooks: []handler{timed}})
		}
	}
	return nil
}

// dropFrom takes the handler out of every event, and with it whatever held nothing else.
func (h handler) dropFrom(root node) {
	root.drop(func(hooks node) bool {
		return hooks.key() == "hooks" && hooks.drop(func(groups node) bool {
			return groups.drop(func(g node) bool { return g.get("hooks").drop(h.is) })
		})
	})
}

// server is an MCP server's entry. OpenCode has the arguments in the command.
type server struct {
	Type    string   `json:"type,omitempty"`
	Command any      `json:"command"`
	Args    []string `json:"args,omitempty"`
}

var errNameTaken = fmt.Errorf("it has an MCP server called %s that does not run '%[1]s mcp'", name)

func isOurServer(command, args string) bool {
	verb, _, _ := strings.Cut(command+" "+args, " -")
	return ourArguments(verb) == "mcp"
}

// server is the part that lists our MCP server under key. An entry that is there
// already is left as the person has it.
func (f jsonFile) server(entry server, key string) part {
	ours := func(n node) bool {
		return n.key() == name && isOurServer(n.get("command").text(), n.get("args").text())
	}
	add := func(root node) error {
		servers, err := root.need(key, "{}")
		if err != nil {
			return err
		}
		if found := servers.get(name); found.value == nil {
			servers.add(name, entry)
		} else if !ours(found) {
			return errNameTaken
		}
		return nil
	}
	remove := func(root node) error {
		root.drop(func(servers node) bool { return servers.key() == key && servers.drop(ours) })
		return nil
	}
	return part{name: "mcp", path: f.path, add: f.editing(add), remove: f.editing(remove)}
}
