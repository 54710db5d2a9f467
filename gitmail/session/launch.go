package session

import (
	"os"
	"path/filepath"
	"slices"
	"time"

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
	// AdoptedBy names the mailbox that has adopted this one, if any.
	AdoptedBy string `json:",omitempty"`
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
		switch {
		case !readable || !l.isWaiting(repo):
			_ = os.Remove(path)
		case l.AdoptedBy == "":
			waiting = append(waiting, l)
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

// fulfilLaunch records that a dispatched mailbox has been adopted, if it was waiting
// for its session. It must run under the records' lock.
func fulfilLaunch(repo *refs.Repo, actor, adopter string) error {
	var l launch
	if !presence.ReadJSON(launchPath(repo, actor), &l) {
		return nil
	}
	l.AdoptedBy = adopter
	return presence.WriteJSON(repo, launchPath(repo, actor), l)
}

// takenUpBy names the mailbox of the agent who has the launch's message, or gives "".
func (l *launch) takenUpBy(repo *refs.Repo) string {
	if presence.Load(repo, l.Actor) != nil {
		return l.Actor
	}
	var stored launch
	presence.ReadJSON(launchPath(repo, l.Actor), &stored)
	return stored.AdoptedBy
}

// tmuxPassesVariable goes before a launcher's line. A tmux window is started by the
// server, and has the launcher's variable only if that is given with -e.
// A word counts only where tmux expects a command: after its own flags, or after a semicolon.
const tmuxPassesVariable = `tmux() {
	git_mail_next=command
	for git_mail_word do
		shift
		set -- "$@" "$git_mail_word"
		case $git_mail_next:$git_mail_word in
		value:*) git_mail_next=command ;;
		command:-[cfLST]|command:-[2CDlNuv][cfLST]) git_mail_next=value ;;
		command:-*) ;;
		*\;) git_mail_next=command ;;
		command:*)
			git_mail_next=argument
			case $git_mail_word in new|neww|new-[sw]*|splitw|split-w*|respawn[pw]|respawn-[pw]*)
				set -- "$@" -e "GIT_MAIL_LAUNCH=$GIT_MAIL_LAUNCH"
			esac
		esac
	done
	command tmux "$@"
}
`
