package refs

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// memo remembers git's answer about one worktree while the files behind it are
// unchanged, which saves two processes on every command. The zero memo
// remembers nothing.
type memo struct {
	path  string
	guess location
}

type memoContent struct {
	Location location
	// Stamps holds the state of each file that the answer depends on.
	Stamps map[string]string
}

const (
	memoPattern  = "location.*.json"
	memoLifetime = 30 * 24 * time.Hour
	// stampSlack covers the coarse clock that file times come from.
	stampSlack = 20 * time.Millisecond
)

// findMemo names the memo for dir. It handles only the plain case: a .git that
// this user owns, found by walking up. Everything else is left to git.
func findMemo(dir string, options Options) memo {
	git, err := exec.LookPath("git")
	if err != nil {
		return memo{}
	}
	key := slices.Clone(gitSettings)
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		switch {
		case name == "GIT_DIR", name == "GIT_WORK_TREE", name == "GIT_COMMON_DIR", name == refBackendEnv:
			return memo{}
		case name == "GIT_CEILING_DIRECTORIES":
			key = append(key, variable+dir)
		case name == "HOME", name == "XDG_CONFIG_HOME", strings.HasPrefix(name, "GIT_CONFIG"):
			key = append(key, variable)
		}
	}
	guess, ok := guessLocation(dir)
	if !ok {
		return memo{}
	}
	slices.Sort(key)
	sum := sha256.Sum256([]byte(strings.Join(append(key, git, guess.WorkTree, options.ConfigSection), "\x00")))
	name := strings.Replace(memoPattern, "*", fmt.Sprintf("%x", sum[:8]), 1)
	return memo{path: filepath.Join(guess.CommonDir, options.Namespace, name), guess: guess}
}

func guessLocation(dir string) (location, bool) {
	start, err := os.Stat(dir)
	if err != nil {
		return location{}, false
	}
	for !exists(filepath.Join(dir, ".git")) {
		parent := filepath.Dir(dir)
		info, err := os.Stat(parent)
		// A folder with a HEAD may be a bare repository.
		if err != nil || parent == dir || exists(filepath.Join(dir, "HEAD")) || !sameDevice(start, info) {
			return location{}, false
		}
		dir = parent
	}
	guess := location{WorkTree: dir, GitDir: filepath.Join(dir, ".git")}
	if text, err := readFile(guess.GitDir); err == nil {
		guess.GitDir = resolvePath(dir, strings.TrimSpace(strings.TrimPrefix(string(text), "gitdir:")))
	}
	guess.CommonDir = guess.GitDir
	if text, err := readFile(filepath.Join(guess.GitDir, "commondir")); err == nil {
		guess.CommonDir = resolvePath(guess.GitDir, strings.TrimSpace(string(text)))
	}
	return guess, isOwn(dir) && isOwn(guess.GitDir) && exists(filepath.Join(guess.GitDir, "HEAD"))
}

func resolvePath(base, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(base, path)
}

func (m memo) agrees(where location) bool {
	return m.path != "" && where.GitDir == m.guess.GitDir &&
		where.CommonDir == m.guess.CommonDir && where.WorkTree == m.guess.WorkTree
}

func (m memo) recall() (location, bool) {
	text, err := readFile(m.path)
	if err != nil || !isOwn(m.path) {
		return location{}, false
	}
	var content memoContent
	if err := json.Unmarshal(text, &content); err != nil {
		return location{}, false
	}
	if !m.agrees(content.Location) || len(content.Stamps) == 0 {
		return location{}, false
	}
	for file, was := range content.Stamps {
		if now, _ := stamp(file); now != was {
			return location{}, false
		}
	}
	return content.Location, true
}

// remember stores the answer if it can. Failing costs only time.
func (m memo) remember(where location, sources []string, asked time.Time) {
	if !m.agrees(where) || !exists(filepath.Dir(m.path)) {
		return
	}
	content := memoContent{Location: where, Stamps: map[string]string{}}
	for _, file := range sources {
		state, changed := stamp(file)
		if changed.Nanosecond() == 0 {
			// Some file systems count in whole seconds, or in twos.
			changed = changed.Add(2 * time.Second)
		}
		if changed.After(asked.Add(-stampSlack)) {
			return
		}
		content.Stamps[file] = state
	}
	m.forgetOld()
	if text, err := json.Marshal(content); err == nil {
		_ = replaceFile(m.path, text, func(string) {})
	}
}

func (m memo) forgetOld() {
	dir := filepath.Dir(m.path)
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if isMemo, _ := filepath.Match(memoPattern+"*", entry.Name()); isMemo {
			if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > memoLifetime {
				_ = os.Remove(filepath.Join(dir, entry.Name()))
			}
		}
	}
}

func stamp(file string) (state string, changed time.Time) {
	info, err := os.Stat(file)
	if err != nil {
		return "absent", time.Time{}
	}
	return fmt.Sprint(info.ModTime().UnixNano(), info.Size(), inode(info)), info.ModTime()
}
