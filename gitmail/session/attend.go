package session

import (
	"context"
	"crypto/rand"
	"os"

	"git-mail/gitmail"
	"git-mail/gitmail/internal/presence"
	"git-mail/refs"
)

const attendantSuffix = ".attendant"

// Attend calls look at once, whenever mail may have come, and about once a
// second, with the session's state. Meanwhile it keeps the heartbeat, and shows that
// the session can be woken. It returns when look is done or fails, when ctx ends, or,
// with nil, when the session has ended or a later call, in any process, has taken over.
func (s *Session) Attend(ctx context.Context, look func(gitmail.State) (done bool, err error)) error {
	// A call that is about to return must not take over.
	if err := ctx.Err(); err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	repo := s.store.Repository()
	moved := repo.Watch(ctx)
	// Each call writes its token beside the session's record, and ends when it finds another's there.
	token := rand.Text()
	attended := ""
	waker := &wakerSign{session: s}
	defer waker.remove()
	for {
		record := s.revive(ctx)
		if !record.Live() {
			return nil
		}
		path := presence.Path(repo, record.Actor, attendantSuffix)
		if attended != record.Actor {
			if err := repo.WriteState(path, []byte(token)); err != nil {
				return s.store.Explain(err)
			}
			attended = record.Actor
		} else if latest, err := os.ReadFile(path); err == nil && string(latest) != token {
			return nil
		}
		waker.show(ctx, record)
		// Where the harness's process cannot be seen, a heartbeat from here would keep a dead session live.
		if record.Process.PID != 0 {
			// A heartbeat that cannot be written must not end the wait for mail.
			_ = s.Update(ctx, Activity{})
		}
		state := gitmail.Idle
		if record.Working {
			state = gitmail.Working
		}
		done, err := look(state)
		if done || err != nil {
			return err
		}
		select {
		case <-moved:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// wakerSign shows senders that a session can be woken. If it cannot, they are only told less.
type wakerSign struct {
	session *Session
	beacon  *refs.Beacon
	path    string
}

func (w *wakerSign) show(ctx context.Context, record *presence.Session) {
	if record.Unwakeable {
		return
	}
	if w.beacon == nil || w.path != record.WakerPath() || !w.beacon.Renew() {
		w.remove()
		w.path = record.WakerPath()
		w.beacon, _ = w.session.store.Repository().LightBeacon(w.path)
	}
	if !record.HadWaker {
		_ = w.session.change(ctx, func(record *presence.Session) { record.HadWaker = true })
	}
}

func (w *wakerSign) remove() {
	if w.beacon != nil {
		w.beacon.Remove()
	}
}
