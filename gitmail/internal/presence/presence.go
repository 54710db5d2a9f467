// Package presence keeps the record of which agent session holds which mailbox
// on this machine. None of it makes commits, and losing it loses no mail.
package presence

import (
	"encoding/json"
	"errors"
	"os"
	"strings"
	"time"

	"git-mail/refs"
)

const (
	folder = "sessions.d"
	suffix = ".session"

	// silenceLimit is how long a session whose process cannot be seen from here,
	// as from inside a sandbox, counts as live after it was last heard.
	silenceLimit = 2 * time.Hour
)

// Session is the latest session to have held a mailbox.
type Session struct {
	Actor   string
	Harness string
	// ID is the harness's own id for the session.
	ID string
	// Parent is the mailbox of the session that started this one, if any.
	Parent string `json:",omitempty"`
	Title  string `json:",omitempty"`
	// Auto says that the name was allocated for the session.
	Auto bool `json:",omitempty"`

	Cwd, WorkTree, Branch string
	Process               Process

	Working bool
	Ended   bool `json:",omitempty"`
	// ContextPercent is how full the model's context is, where the harness tells.
	ContextPercent *float64 `json:",omitempty"`

	// ProjectReminder and GlobalReminder come from the harness's own settings.
	ProjectReminder, GlobalReminder string `json:",omitempty"`

	StartedAt, LastHeardAt time.Time
}

// Live reports whether the session is still running. A nil session is not.
func (s *Session) Live() bool {
	if s == nil || s.Ended {
		return false
	}
	if alive, known := s.Process.alive(); known {
		return alive
	}
	return time.Since(s.LastHeardAt) < silenceLimit
}

// Path names one of the files that belong to an actor's session. Its suffix
// starts with a dot.
func Path(repo *refs.Repo, actor, suffix string) string { return repo.StatePath(folder, actor+suffix) }

// Load gives the session of a mailbox, or nil if it has none that can be read.
func Load(repo *refs.Repo, actor string) *Session {
	data, err := os.ReadFile(Path(repo, actor, suffix))
	var s Session
	if err != nil || json.Unmarshal(data, &s) != nil || s.Actor != actor {
		return nil
	}
	return &s
}

// List gives every session on record, live or not, by actor.
func List(repo *refs.Repo) map[string]*Session {
	sessions := map[string]*Session{}
	entries, _ := os.ReadDir(repo.StatePath(folder))
	for _, entry := range entries {
		if actor, ok := strings.CutSuffix(entry.Name(), suffix); ok {
			if s := Load(repo, actor); s != nil {
				sessions[actor] = s
			}
		}
	}
	return sessions
}

// Save records a session, in place of any earlier one of its mailbox.
func Save(repo *refs.Repo, s *Session) error {
	data, err := json.Marshal(s)
	if err != nil {
		return err
	}
	return repo.WriteState(Path(repo, s.Actor, suffix), data)
}

// Forget removes every file that [Path] names for an actor, and every binding to it.
func Forget(repo *refs.Repo, actor string) error {
	var paths []string
	entries, _ := os.ReadDir(repo.StatePath(folder))
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), actor+".") {
			paths = append(paths, repo.StatePath(folder, entry.Name()))
		}
	}
	var failures []error
	for _, path := range append(paths, bindingsTo(repo, actor)...) {
		if err := os.Remove(path); !errors.Is(err, os.ErrNotExist) {
			failures = append(failures, err)
		}
	}
	return errors.Join(failures...)
}
