package setup

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"git-mail/cli/internal/harness"
)

// usualTimeout is how long a harness lets a hook run, unless its description says otherwise.
const usualTimeout = 30 * time.Second

// group is an element of the list that a settings file has for each event.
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

// hookCommand is a command that a harness runs at some of its events.
type hookCommand struct {
	harness     *harness.Harness
	command     string
	events      []harness.Event
	timeout     time.Duration
	asyncRewake bool
}

func hooks(h *harness.Harness, file jsonFile) part {
	c := hookCommand{harness: h, command: h.Hooks.Command, events: h.Hooks.Events}
	return part{name: hooksPart, path: file.Path, add: file.editing(c.addTo), remove: file.editing(c.removeFrom)}
}

func waker(h *harness.Harness, file jsonFile) part {
	c := hookCommand{
		harness:     h,
		command:     h.Waker.Command,
		events:      h.Waker.Events,
		timeout:     h.Waker.Timeout,
		asyncRewake: h.Waker.Queue == nil,
	}
	return part{
		name:     wakePart,
		path:     file.Path,
		add:      file.editing(c.addTo),
		remove:   file.editing(c.removeFrom),
		optional: h.Waker.Optional,
	}
}

// addTo leaves a handler that is already there in its place, with whatever the
// person changed in it. Codex would stop trusting a hook that moved or changed.
func (c hookCommand) addTo(root node) error {
	events, err := root.need("hooks", "{}")
	if err != nil {
		return err
	}
	for _, event := range c.events {
		groups, err := events.need(event.Name, "[]")
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(groups.children(), c.isInGroup) {
			groups.add("", c.groupFor(event))
		}
	}
	return nil
}

func (c hookCommand) groupFor(event harness.Event) group {
	timeout := cmp.Or(event.Timeout, c.timeout, usualTimeout)
	g := group{Hooks: []handler{{
		Name:        c.harness.Hooks.HandlerName,
		Type:        "command",
		Command:     c.command,
		Timeout:     int(timeout / c.harness.Hooks.TimeoutUnit),
		AsyncRewake: c.asyncRewake,
	}}}
	if event.Step == harness.BeforeTool {
		g.Matcher = c.harness.ToolPattern()
	}
	return g
}

// removeFrom takes the command out of every event, along with each list and
// object that this leaves empty.
func (c hookCommand) removeFrom(root node) error {
	root.drop(func(events node) bool {
		if events.key() != "hooks" {
			return false
		}
		return events.drop(func(groups node) bool {
			return groups.drop(func(g node) bool { return g.get("hooks").drop(c.isHandler) })
		})
	})
	return nil
}

func (c hookCommand) isInGroup(g node) bool {
	return slices.ContainsFunc(g.get("hooks").children(), c.isHandler)
}

func (c hookCommand) isHandler(n node) bool {
	found := n.get("command").text() + " " + n.get("args").text()
	return ourArguments(found) == ourArguments(c.command)
}

var ourCommand = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:[^;&|]*[/\\])?(?:git-mail(?:\.exe)?["']?|git mail) ([a-z ]+)$`)
})

// ourArguments gives the arguments of a command that runs git-mail and nothing
// else, from whichever folder. For any other command it gives "".
func ourArguments(command string) string {
	match := ourCommand().FindStringSubmatch(strings.Join(strings.Fields(command), " "))
	if match == nil {
		return ""
	}
	return match[1]
}
