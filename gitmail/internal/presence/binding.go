package presence

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"git-mail/gitmail/internal/format"
	"git-mail/refs"
)

const (
	bindingsFolder = "bindings.d"
	bindingSuffix  = ".actor"
)

// Key stands for a session or a worktree. Binding it to a mailbox records under which name it acts.
type Key string

// SessionKey stands for a harness's session.
func SessionKey(harness, id string) Key { return Key("session " + harness + " " + id) }

// WorkTreeKey stands for the worktree in which repo was opened, wherever it is moved.
func WorkTreeKey(repo *refs.Repo) Key {
	relative, _ := filepath.Rel(repo.CommonDir(), repo.GitDir())
	return Key("worktree " + filepath.ToSlash(relative))
}

// bindingPath hashes the key, which may hold anything that a harness sent.
func bindingPath(repo *refs.Repo, key Key) string {
	sum := sha256.Sum256([]byte(key))
	return repo.StatePath(bindingsFolder, fmt.Sprintf("%x%s", sum[:12], bindingSuffix))
}

// Bind makes [Bound] give actor for key.
func Bind(repo *refs.Repo, key Key, actor string) error {
	return repo.WriteState(bindingPath(repo, key), []byte(actor))
}

// Bound gives the mailbox that key is bound to, or "".
func Bound(repo *refs.Repo, key Key) string { return readBinding(bindingPath(repo, key)) }

func readBinding(path string) string {
	actor, _ := os.ReadFile(path)
	if !format.ValidName(string(actor)) {
		return ""
	}
	return string(actor)
}

func bindingsTo(repo *refs.Repo, actor string) []string {
	var paths []string
	entries, _ := os.ReadDir(repo.StatePath(bindingsFolder))
	for _, entry := range entries {
		path := repo.StatePath(bindingsFolder, entry.Name())
		if readBinding(path) == actor {
			paths = append(paths, path)
		}
	}
	return paths
}
