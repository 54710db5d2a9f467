package setup

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	serversTable = "mcp_servers"
	sandboxTable = "sandbox_workspace_write"
	rootsKey     = "writable_roots"
)

// Codex gives a call 60 seconds unless told otherwise, and the mail tool waits
// for up to 300. It passes a server only the variables that are listed.
const codexEntry = `[mcp_servers.git-mail]
command = "git-mail"
args = ["mcp"]
tool_timeout_sec = 330
env_vars = ["XDG_CONFIG_HOME", "XDG_STATE_HOME"]
`

func codexServer(path string) part {
	ours := func(entry any) bool {
		fields, _ := entry.(map[string]any)
		command, _ := fields["command"].(string)
		return isOurServer(command, strings.Join(stringsOf(fields["args"]), " "))
	}
	add := func(t *tomlText, entry any) error {
		if entry == nil {
			t.appendTable(codexEntry)
		} else if !ours(entry) {
			return errNameTaken
		}
		return nil
	}
	remove := func(t *tomlText, entry any) error {
		if !ours(entry) {
			return nil
		}
		statements := t.under(serversTable, name)
		if len(statements) == 0 {
			return cannotEdit(serversTable)
		}
		t.delete(statements...)
		return nil
	}
	return part{name: "mcp", path: path, add: editTOML(serversTable, name, add), remove: editTOML(serversTable, name, remove)}
}

func stringsOf(value any) (words []string) {
	list, _ := value.([]any)
	for _, element := range list {
		if word, ok := element.(string); ok {
			words = append(words, word)
		}
	}
	return words
}

// codexWritable is the part that lets Codex's sandboxed shell write mail. It is
// added for one repository at a time, and [Remove] takes out every repository's.
func (at *place) codexWritable(path string) part {
	var here []string
	if at.Repo != nil {
		here = at.Repo.WritableDirs()
	}
	add := func(t *tomlText, roots any) error { return addRoots(t, roots, here) }
	remove := func(t *tomlText, roots any) error {
		ours := mailRoots(stringsOf(roots))
		if at.Mode != Remove {
			ours = slices.DeleteFunc(ours, func(dir string) bool { return !slices.Contains(here, dir) })
		}
		return removeRoots(t, ours)
	}
	return part{
		name: "writable", path: path, optional: true, wanted: at.Writable, prepare: at.makeWritableDirs,
		add: editTOML(sandboxTable, rootsKey, add), remove: editTOML(sandboxTable, rootsKey, remove),
	}
}

// makeWritableDirs does what a command inside the sandbox could not.
func (at *place) makeWritableDirs() error {
	for _, dir := range slices.DeleteFunc(at.Repo.WritableDirs(), exists) {
		if err := os.MkdirAll(dir, 0o777); err != nil {
			return err
		}
		at.Repo.Share(dir)
	}
	return nil
}

// mailRoots picks out the folders of each repository whose private mail folder is listed.
func mailRoots(roots []string) (ours []string) {
	for _, root := range roots {
		if common, last := filepath.Split(root); last == "agent-mail" {
			objects, files, table := common+"objects", filepath.Join(common, "refs", last), common+"reftable"
			if !slices.Contains(roots, files) {
				files = table
			}
			if slices.Contains(roots, objects) && slices.Contains(roots, files) {
				ours = append(ours, objects, files, root)
			}
		}
	}
	return ours
}

// addRoots adds all of dirs unless all are there, so that one which the person
// had listed outlasts their removal.
func addRoots(t *tomlText, roots any, dirs []string) error {
	if _, isList := roots.([]any); roots != nil && !isList {
		return errors.New("its " + rootsKey + " is not a list")
	}
	if !slices.ContainsFunc(dirs, func(dir string) bool { return !slices.Contains(stringsOf(roots), dir) }) {
		return nil
	}
	quoted := make([]string, len(dirs))
	for i, dir := range dirs {
		// A JSON string is a TOML one.
		encoded, _ := json.Marshal(dir)
		quoted[i] = string(encoded)
	}
	line := rootsKey + " = [\n  " + strings.Join(quoted, ",\n  ") + ",\n]\n"
	switch array, table := t.under(sandboxTable, rootsKey), t.under(sandboxTable); {
	case len(array) > 0:
		t.prependItems(array[0], quoted)
	case len(table) == 0:
		t.appendTable("[" + sandboxTable + "]\n" + line)
	case table[0].header:
		t.insert(table[0].lines.end, line)
	default:
		t.insert(table[0].lines.end, sandboxTable+"."+line)
	}
	return nil
}

func removeRoots(t *tomlText, dirs []string) error {
	for _, dir := range dirs {
		array := t.under(sandboxTable, rootsKey)
		if len(array) == 0 {
			return cannotEdit(sandboxTable)
		}
		i := slices.IndexFunc(array[0].items, func(it item) bool { return it.value == dir })
		switch table := t.under(sandboxTable); {
		case i < 0:
		case len(array[0].items) > 1:
			t.deleteItem(array[0].items[i].span)
		case len(table) == 2 && table[0].header:
			t.delete(table...)
		default:
			t.delete(array...)
		}
	}
	return nil
}
