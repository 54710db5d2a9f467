package session

import (
	"os"
	"path/filepath"
	"slices"
	"time"

	"git-mail/gitmail/internal/presence"
	"git-mail/refs"
)

const (
	launchFolder = "launches.d"
	launchSuffix = ".launch"
	// launchLife is how long a dispatched mailbox waits for its session.
	launchLife = 10 * time.Minute
	// launchVariable names the mailbox that a launcher was started for. It only
	// decides among those waiting, so a stale value does no harm.
	launchVariable = "GIT_MAIL_LAUNCH"
)

// launch reserves a mailbox for the next session to start in a folder.
type launch struct {
	Actor, Launcher, Dir string
	At                   time.Time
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

// launchFor gives the launch that a new session fulfils, or nil.
func launchFor(repo *refs.Repo, record *presence.Session) *launch {
	waiting := waitingLaunches(repo)
	i := slices.IndexFunc(waiting, func(l *launch) bool { return l.Actor == os.Getenv(launchVariable) })
	if i < 0 {
		i = slices.IndexFunc(waiting, func(l *launch) bool { return l.Dir == record.Cwd })
	}
	if i < 0 {
		return nil
	}
	return waiting[i]
}
