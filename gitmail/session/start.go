package session

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"git-mail/gitmail"
	"git-mail/gitmail/internal/names"
	"git-mail/gitmail/internal/presence"
	"git-mail/gitmail/internal/projects"
	"git-mail/refs"
)

// Cause says why a session starts.
type Cause string

// Any other cause is taken for [Startup].
const (
	Startup Cause = "startup"
	Resume  Cause = "resume"
	Compact Cause = "compact"
	// Clear goes on under a new id with an empty context.
	Clear Cause = "clear"
	Fork  Cause = "fork"
)

// Info describes a session that starts.
type Info struct {
	Ref
	Cause Cause
	Cwd   string
	// PID is the harness's process. Zero means the nearest ancestor of this
	// process that is not a shell or git.
	PID int
	// ParentID is the harness's id for the session that started this subagent.
	ParentID string
	// ProjectReminder and GlobalReminder come from the harness's own settings.
	ProjectReminder, GlobalReminder string
	// CanCompact says that the caller will serve [Session.Compact].
	CanCompact bool
}

// Start gives a session its mailbox and makes it live. It makes no commit, and
// is safe to repeat. The mailbox is the first of these that no other live
// session holds: the one that it had before, or had before it was cleared; one
// that was dispatched to its folder; GIT_MAIL_ACTOR; the worktree's; a new one.
// A fork or a subagent takes up none but its own.
func Start(ctx context.Context, store *gitmail.Store, info Info) (*Session, error) {
	if info.Harness == "" || info.ID == "" {
		return nil, gitmail.ErrInvalidInput.Errorf("the session has no id").Hintf("give the harness and its id for the session")
	}
	repo := store.Repository()
	record := &presence.Session{
		Harness: string(info.Harness), ID: info.ID, Cwd: realPath(cmp.Or(info.Cwd, repo.WorkTree())), WorkTree: repo.WorkTree(),
		Process: presence.Identify(info.PID), StartedAt: time.Now(),
		ProjectReminder: info.ProjectReminder, GlobalReminder: info.GlobalReminder, CanCompact: info.CanCompact,
	}
	if info.PID == 0 {
		record.Process = presence.Caller()
	}
	err := withRecords(ctx, store, func() error {
		if parent := lookUp(store, Ref{info.Harness, info.ParentID}); parent != nil {
			record.Parent = parent.Actor
		}
		chooseMailbox(store, info, record)
		if err := hold(ctx, store, record); err != nil {
			return err
		}
		return reap(ctx, store)
	})
	if err != nil {
		return nil, err
	}
	// A home that cannot be written to costs only the mail between projects.
	_, _ = projects.Enrol(repo.CommonDir())
	return &Session{store: store, ref: info.Ref}, nil
}

func hold(ctx context.Context, store *gitmail.Store, record *presence.Session) error {
	if err := save(ctx, store, record); err != nil {
		return err
	}
	return presence.Bind(store.Repository(), presence.SessionKey(record.Harness, record.ID), record.Actor)
}

// chooseMailbox sets the record's Actor, and what it inherits with it.
func chooseMailbox(store *gitmail.Store, info Info, record *presence.Session) {
	repo := store.Repository()
	if running := lookUp(store, info.Ref); running.Live() && running.Process == record.Process {
		// Compacting can happen in the middle of a turn.
		record.StartedAt, record.Working, record.Title = running.StartedAt, running.Working, running.Title
		record.Answering, record.Relay, record.Retried = running.Answering, running.Relay, running.Retried
	}
	if cleared := clearedSession(store, info, record); cleared != nil {
		record.Actor, record.Auto, record.Launcher = cleared.Actor, cleared.Auto, cleared.Launcher
		return
	}
	take := func(name string) bool {
		name, err := gitmail.CleanName(name)
		if err != nil || name == gitmail.User {
			return false
		}
		holder := presence.Load(repo, name)
		if holder.Live() && refOf(holder) != info.Ref {
			return false
		}
		if record.Actor = name; holder != nil {
			record.Auto = holder.Auto
			if refOf(holder) == info.Ref {
				record.Launcher = holder.Launcher
			}
		}
		return true
	}
	key := presence.SessionKey(record.Harness, record.ID)
	if take(presence.Bound(repo, key)) {
		return
	}
	if info.ParentID == "" && info.Cause != Fork {
		if launch := launchFor(repo, record); launch != nil && take(launch.Actor) {
			record.Launcher, record.Auto = launch.Launcher, true
			return
		}
		// Codex's sessions share a daemon, and so the environment of the first terminal.
		if !identityOf(info.Harness).SharesDaemon && take(os.Getenv("GIT_MAIL_ACTOR")) || take(presence.Bound(repo, presence.WorkTreeKey(repo))) {
			return
		}
	}
	// A name that follows from the id comes back on resuming, though nothing was kept.
	for name := names.For(string(key)); !take(name); {
		name = names.New()
	}
	record.Auto = true
}

// clearedSession gives the session that a cleared one goes on from, or nil. It
// does not guess among the sessions of a shared process.
func clearedSession(store *gitmail.Store, info Info, record *presence.Session) *presence.Session {
	if info.Cause != Clear || info.ParentID != "" || lookUp(store, info.Ref) != nil {
		return nil
	}
	records := slices.Collect(maps.Values(presence.Unended(store.Repository())))
	same := func(r *presence.Session) bool {
		return r.Harness == record.Harness && r.Process == record.Process && r.Parent == ""
	}
	if cleared := only(records, func(r *presence.Session) bool { return same(r) && r.Cleared }); cleared != nil {
		return cleared
	}
	// Codex reports no end on clearing. It cannot be cleared in a turn, so a session that works is another terminal's.
	unended := only(records, func(r *presence.Session) bool { return same(r) && r.Process.PID != 0 && r.WorkTree == record.WorkTree })
	if unended != nil && unended.Working && identityOf(info.Harness).SharesDaemon {
		return nil
	}
	return unended
}

// TakeUp moves the calling shell's session, if there is one, to box, and gives
// the name that it had before. It gives "" if nothing moved, and fails with
// [gitmail.ErrExists] if another live session holds box.
func TakeUp(ctx context.Context, box *gitmail.Mailbox) (former string, err error) {
	store := box.Store()
	repo := store.Repository()
	if callingSession(store) == nil || box.Name() == gitmail.User {
		return "", nil
	}
	err = withRecords(ctx, store, func() error {
		old := callingSession(store)
		if old == nil || old.Actor == box.Name() {
			return nil
		}
		if holder := presence.Load(repo, box.Name()); holder.Live() {
			return gitmail.ErrExists.Errorf("a live %s session holds '%s'", holder.Harness, box.Name()).Hintf("choose another name; this session is still '%s'", old.Actor)
		}
		moved := *old
		moved.Actor, moved.Auto, moved.Answering, moved.Relay = box.Name(), false, "", false
		if err := hold(ctx, store, &moved); err != nil {
			return err
		}
		if err := carryOver(repo, old.Actor, moved.Actor); err != nil {
			return err
		}
		former = old.Actor
		return retire(ctx, store, old)
	})
	return former, err
}

// carryOver gives the mailbox that a session moves to its subagents, and what it knows of its peers.
func carryOver(repo *refs.Repo, from, to string) error {
	told := presence.LoadTold(repo, to)
	told.Peers = without(presence.LoadTold(repo, from).Peers, []string{to})
	failures := []error{presence.SaveTold(repo, to, told)}
	for _, child := range presence.Unended(repo) {
		if child.Parent == from {
			child.Parent = to
			failures = append(failures, presence.Save(repo, child))
		}
	}
	return errors.Join(failures...)
}

func realPath(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

func cleanTitle(title string) string {
	runes := []rune(strings.Join(strings.Fields(title), " "))
	return string(runes[:min(len(runes), gitmail.MaxTitleLength)])
}
