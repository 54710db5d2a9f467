package claim

import (
	"slices"
	"time"

	"git-mail/gitmail/internal/presence"
	"git-mail/gitmail/internal/shell"
)

// author is a session as it was when it wrote a memo. Its name may have changed
// since, by a move to another mailbox, and its id, by being cleared.
type author struct {
	Harness, ID string
	Process     presence.Process
	Actor       string
	WorkTree    string
}

func authorOf(s *presence.Session) author {
	return author{Harness: s.Harness, ID: s.ID, Process: s.Process, Actor: s.Actor, WorkTree: s.WorkTree}
}

func (a author) is(s *presence.Session) bool {
	return s.Harness == a.Harness && s.Process == a.Process && s.ID == a.ID
}

// goesOnAs reports whether s is what the author, last heard of at seen, became by being cleared.
func (a author) goesOnAs(s *presence.Session, seen time.Time) bool {
	sameProcess := s.Harness == a.Harness && s.Process == a.Process && a.Process.PID != 0
	if !sameProcess || s.Parent != "" || s.StartedAt.Before(seen) {
		return false
	}
	// Where sessions share a process, only the name tells them apart.
	return s.Actor == a.Actor || s.WorkTree == a.WorkTree && !shell.IdentityOf(a.Harness).SharesDaemon
}

// sessions are the live sessions.
type sessions []*presence.Session

func (all sessions) find(matches func(*presence.Session) bool) *presence.Session {
	if i := slices.IndexFunc(all, matches); i >= 0 {
		return all[i]
	}
	return nil
}

func (all sessions) named(actor string) *presence.Session {
	return all.find(func(s *presence.Session) bool { return s.Actor == actor })
}

// ownerOf gives the session that a memo belongs to now, or nil. Changes outlast
// the clearing of a session. Warnings do not, since its model has forgotten them.
func (all sessions) ownerOf(m *memo) *presence.Session {
	if same := all.find(m.Of.is); same != nil || m.WorkTree == "" {
		return same
	}
	return all.find(func(s *presence.Session) bool { return m.Of.goesOnAs(s, m.Written) })
}

// rootOf gives the session that s is a subagent of, at any depth, or else s.
func (all sessions) rootOf(s *presence.Session) *presence.Session {
	for range all {
		parent := all.named(s.Parent)
		if parent == nil {
			break
		}
		s = parent
	}
	return s
}
