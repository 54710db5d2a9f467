package session

import (
	"context"
	"time"

	"git-mail/gitmail/internal/presence"
	"git-mail/refs"
)

// sessionsCheck is how often [Session.Keep] looks whether its process still has a session.
const sessionsCheck = 10 * time.Second

// NeedsKeeping reports whether someone should call [Session.Keep].
func (s *Session) NeedsKeeping() bool {
	record := lookUp(s.store, s.ref)
	if record == nil {
		return false
	}
	if record.BeaconIsLit() {
		return false
	}
	running, _ := record.Process.Alive()
	return running
}

// Keep shows that the session's harness is running to those who cannot see its process, as from
// another container. It must be called from beside the harness, so that the two die together. It
// returns when the harness has exited or has no session left, when a later call has taken over,
// or when ctx ends.
func (s *Session) Keep(ctx context.Context) error {
	record := lookUp(s.store, s.ref)
	if record == nil {
		return nil
	}
	process := record.Process
	if running, _ := process.Alive(); !running {
		return nil
	}
	repo := s.store.Repository()
	beacon, err := repo.LightBeacon(presence.BeaconPath(repo, process))
	if err != nil {
		return s.store.Explain(err)
	}
	checked := time.Now()
	for beacon.Renew() && pause(ctx, time.Second) {
		if running, _ := process.Alive(); !running {
			break
		}
		if time.Since(checked) < sessionsCheck {
			continue
		}
		checked = time.Now()
		if !hasSession(repo, process) {
			break
		}
	}
	if running, _ := process.Alive(); running {
		beacon.Remove()
	} else {
		beacon.PutOut()
	}
	return nil
}

// pause reports false if ctx ends first.
func pause(ctx context.Context, length time.Duration) bool {
	select {
	case <-time.After(length):
		return true
	case <-ctx.Done():
		return false
	}
}

func hasSession(repo *refs.Repo, process presence.Process) bool {
	for _, record := range presence.Unended(repo) {
		if record.Process == process {
			return true
		}
	}
	return false
}
