package setup

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"git-mail/cli/internal/harness"
)

// writable is the part that lets a sandboxed shell write mail. It is added for one
// repository at a time, but [Remove] takes out every repository's folders.
func (r *run) writable(sandbox harness.Sandbox) part {
	here := r.writableDirs()
	add := func(t *tomlText, roots any) error { return addRoots(t, sandbox, roots, here) }
	remove := func(t *tomlText, roots any) error {
		for _, dir := range mailRoots(stringsOf(roots)) {
			if r.Mode != Remove && !slices.Contains(here, dir) {
				continue
			}
			if err := removeRoot(t, sandbox, dir); err != nil {
				return err
			}
		}
		return nil
	}
	return part{
		name:     writablePart,
		path:     sandbox.Path,
		add:      editTOML(sandbox.Table, sandbox.Key, add),
		remove:   editTOML(sandbox.Table, sandbox.Key, remove),
		optional: true,
		wanted:   r.Writable,
		prepare:  r.makeWritableDirs,
	}
}

// writableDirs gives the repository's folders that hold mail, and none outside a repository.
func (r *run) writableDirs() []string {
	if r.Repo == nil {
		return nil
	}
	return r.Repo.WritableDirs()
}

// makeWritableDirs creates the missing folders, which a command inside the sandbox could not.
func (r *run) makeWritableDirs() error {
	for _, dir := range r.writableDirs() {
		if exists(dir) {
			continue
		}
		if err := os.MkdirAll(dir, 0o777); err != nil {
			return err
		}
		r.Repo.Share(dir)
	}
	return nil
}

// mailRoots picks out the folders that setup added: those of each repository
// that has all three of its mail folders listed.
func mailRoots(roots []string) []string {
	var ours []string
	for _, root := range roots {
		gitDir, last := filepath.Split(root)
		if last != "agent-mail" {
			continue
		}
		objects := gitDir + "objects"
		refs := filepath.Join(gitDir, "refs", last)
		if !slices.Contains(roots, refs) {
			refs = gitDir + "reftable"
		}
		if slices.Contains(roots, objects) && slices.Contains(roots, refs) {
			ours = append(ours, objects, refs, root)
		}
	}
	return ours
}

// addRoots adds all of dirs if any is missing. A folder that the person had listed
// is then there twice, and so remains when setup removes its own.
func addRoots(t *tomlText, sandbox harness.Sandbox, roots any, dirs []string) error {
	if _, ok := roots.([]any); roots != nil && !ok {
		return errors.New("its " + sandbox.Key + " is not a list")
	}
	listed := stringsOf(roots)
	isMissing := func(dir string) bool { return !slices.Contains(listed, dir) }
	if !slices.ContainsFunc(dirs, isMissing) {
		return nil
	}
	var quoted []string
	for _, dir := range dirs {
		// A JSON string is also a TOML string.
		encoded, _ := json.Marshal(dir)
		quoted = append(quoted, string(encoded))
	}
	line := sandbox.Key + " = [\n  " + strings.Join(quoted, ",\n  ") + ",\n]\n"
	array := t.under(sandbox.Table, sandbox.Key)
	table := t.under(sandbox.Table)
	switch {
	case len(array) > 0:
		t.prependItems(array[0], quoted)
	case len(table) == 0:
		t.appendTable("[" + sandbox.Table + "]\n" + line)
	case table[0].header:
		t.insert(table[0].lines.end, line)
	default:
		// The table is written as dotted keys.
		t.insert(table[0].lines.end, sandbox.Table+"."+line)
	}
	return nil
}

// removeRoot also removes the list, and then the table, if that leaves it empty.
func removeRoot(t *tomlText, sandbox harness.Sandbox, dir string) error {
	array := t.under(sandbox.Table, sandbox.Key)
	if len(array) == 0 {
		return cannotEdit(sandbox.Table)
	}
	items := array[0].items
	i := slices.IndexFunc(items, func(it item) bool { return it.value == dir })
	if i < 0 {
		return nil
	}
	table := t.under(sandbox.Table)
	switch {
	case len(items) > 1:
		t.deleteItem(items[i].span)
	case len(table) == 2 && table[0].header:
		t.delete(table...)
	default:
		t.delete(array...)
	}
	return nil
}
