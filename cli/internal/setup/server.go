package setup

import (
	"fmt"
	"strings"

	"git-mail/cli/internal/harness"
)

var errNameTaken = fmt.Errorf("it has an MCP server called %s that does not run '%[1]s mcp'", harness.Program)

// isOurServer reports whether a command runs `git-mail mcp`, with whichever flags.
func isOurServer(command, args string) bool {
	beforeFlags, _, _ := strings.Cut(command+" "+args, " -")
	return ourArguments(beforeFlags) == "mcp"
}

// jsonServer is the part that lists the MCP server in a JSON file. An entry that
// is already there is left as the person has it.
func jsonServer(server harness.JSONServer) part {
	isOurs := func(entry node) bool {
		return entry.key() == harness.Program && isOurServer(entry.get("command").text(), entry.get("args").text())
	}
	add := func(root node) error {
		servers, err := root.need(server.Key, "{}")
		if err != nil {
			return err
		}
		entry := servers.get(harness.Program)
		if entry.value == nil {
			servers.add(harness.Program, server.Entry)
		} else if !isOurs(entry) {
			return errNameTaken
		}
		return nil
	}
	remove := func(root node) error {
		root.drop(func(servers node) bool {
			if servers.key() != server.Key {
				return false
			}
			return servers.drop(isOurs)
		})
		return nil
	}
	file := jsonFile(server.File)
	return part{name: serverPart, path: file.Path, add: file.editing(add), remove: file.editing(remove)}
}

// tomlServer is like [jsonServer], for a TOML file.
func tomlServer(server harness.TOMLServer) part {
	isOurs := func(entry any) bool {
		fields, _ := entry.(map[string]any)
		command, _ := fields["command"].(string)
		return isOurServer(command, strings.Join(stringsOf(fields["args"]), " "))
	}
	add := func(t *tomlText, entry any) error {
		if entry == nil {
			t.appendTable("[" + server.Table + "." + harness.Program + "]\n" + server.Entry)
		} else if !isOurs(entry) {
			return errNameTaken
		}
		return nil
	}
	remove := func(t *tomlText, entry any) error {
		if !isOurs(entry) {
			return nil
		}
		statements := t.under(server.Table, harness.Program)
		if len(statements) == 0 {
			return cannotEdit(server.Table)
		}
		t.delete(statements...)
		return nil
	}
	return part{
		name:   serverPart,
		path:   server.Path,
		add:    editTOML(server.Table, harness.Program, add),
		remove: editTOML(server.Table, harness.Program, remove),
	}
}
