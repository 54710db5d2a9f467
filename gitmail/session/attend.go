package session

import (
	"context"
	"crypto/rand"
	"os"

	"git-mail/gitmail"
	"git-mail/gitmail/internal/presence"
)

const attendantSuffix = ".attendant"

// Attend calls look at once, whenever mail may have come, and about once a
// second, with the session's state. It keeps the heartbeat meanwhile. It returns
// when look is done or fails, when ctx ends, or, with nil, when the session has
// ended or a later call of Attend, in any process, has taken over.
func (s *Session) Attend(ctx context.Context, look func(gitmail.State) (done bool, err error)) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	repo := s.store.Repository()
	moved := repo.Watch(ctx)
	// Each call writes its token beside the session's record, and ends when it finds another's there.
	token := rand.Text()
	attended := ""
	for {
		record := lookUp(s.store, s.ref)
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
