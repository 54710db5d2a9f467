package hook

import (
	"context"
	"io"

	"git-mail/cli/internal/harness"
	"git-mail/gitmail/session"
)

// Keep shows that the harness of the event on stdin is running, for as long as it has a session.
// A hook starts it in the background, since no process of git-mail's need be there otherwise.
func Keep(ctx context.Context, harnessName string, stdin io.Reader) error {
	from, err := withHooks(harnessName)
	if err != nil {
		return err
	}
	return withSession(ctx, from, stdin, func(_ *event, s *session.Session) error { return s.Keep(ctx) })
}

// keep starts [Keep] if the session needs it. Without it, only a death that cannot be seen is noticed later.
func (h *hook) keep(s *session.Session) {
	if h.keeperArgs != nil && s.NeedsKeeping() {
		dir := h.store.Repository().CommonDir()
		_ = detach(harness.Payload{SessionID: h.SessionID, Cwd: dir}, h.keeperArgs)
	}
}
