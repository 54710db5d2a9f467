package session

import (
	"context"
	_ "embed"
	"os"
	"path/filepath"
	"slices"
	"time"

	"git-mail/gitmail"
	"git-mail/gitmail/internal/presence"
	"git-mail/gitmail/internal/shell"
	"git-mail/refs"
)

const (
	launchFolder = "launches.d"
	launchSuffix = ".launch"
	// launchLife is how long a dispatched mailbox waits for its session.
	launchLife = 10 * time.Minute
	// launchVariable names the mailbox that a launcher was started for.
	// It counts only while that mailbox waits, so a stale value does no harm.
	launchVariable = "GIT_MAIL_LAUNCH"
)

// launch reserves a mailbox for the session that a launcher starts.
type launch struct {
	Actor, Launcher, Dir string
	At                   time.Time
	// Process is the launcher's shell.
	Process presence.Process
}

func launchPath(repo *refs.Repo, actor string) string {
	return repo.StatePath(launchFolder, actor+launchSuffix)
}

// waitingLaunches gives the launches that no session has taken up, oldest first,
// and removes the files of the rest. It must run under the records' lock.
func waitingLaunches(repo *refs.Repo) []*launch {
	var waiting []*launch
	entries, _ := os.ReadDir(repo.StatePath(launchFolder))
	for _, entry := range entries {
		path := repo.StatePath(launchFolder, entry.Name())
		l := &launch{}
		readable := filepath.Ext(path) == launchSuffix && presence.ReadJSON(path, l)
		if readable && l.isWaiting(repo) {
			waiting = append(waiting, l)
		} else {
			_ = os.Remove(path)
		}
	}
	slices.SortFunc(waiting, func(a, b *launch) int { return a.At.Compare(b.At) })
	return waiting
}

func (l *launch) isWaiting(repo *refs.Repo) bool {
	return time.Since(l.At).Abs() < launchLife && presence.Load(repo, l.Actor) == nil
}

// launchFor gives the launch that started a new session, or nil. The session has the
// launcher's variable, or descends from the launcher.
func launchFor(repo *refs.Repo, record *presence.Session) *launch {
	waiting := waitingLaunches(repo)
	// The sessions of a daemon all have the environment and the ancestors of the first.
	if shell.IdentityOf(record.Harness).SharesDaemon {
		waiting = slices.DeleteFunc(waiting, func(l *launch) bool { return l.Dir != record.Cwd })
	}
	for _, l := range waiting {
		if l.Actor == os.Getenv(launchVariable) {
			return l
		}
	}
	if len(waiting) == 0 {
		return nil
	}
	for ancestor := range presence.Ancestors {
		if i := slices.IndexFunc(waiting, func(l *launch) bool { return l.Process == ancestor }); i >= 0 {
			return waiting[i]
		}
	}
	return nil
}

// takenUpBy names the mailbox of the agent who has the launch's message, or gives "".
func (l *launch) takenUpBy(ctx context.Context, store *gitmail.Store) string {
	if presence.Load(store.Repository(), l.Actor) != nil {
		return l.Actor
	}
	if adopter, _ := store.Successor(ctx, l.Actor); adopter != l.Actor {
		return adopter
	}
	return ""
}

// tmuxPassesVariable is a shell function that has tmux give its new windows the launcher's variable.
//
//go:embed tmux.sh
var tmuxPassesVariable string
