package hook

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"

	"git-mail/cli/internal/view"
	"git-mail/gitmail"
	"git-mail/gitmail/session"
)

// StatusLine writes the status line of the session that stdin describes, and records
// how full its context is. It starts no session, and writes nothing without one.
func StatusLine(ctx context.Context, harnessName string, stdin io.Reader, stdout io.Writer) error {
	from, err := withHooks(harnessName)
	if err != nil {
		return err
	}
	var input bytes.Buffer
	e, err := readEvent(from, io.TeeReader(stdin, &input))
	if err != nil {
		return err
	}
	return e.withStore(ctx, func(store *gitmail.Store) error {
		s := session.Find(store, e.mainRef())
		if s == nil {
			return nil
		}
		return showStatus(ctx, s, contextPercentIn(&input), stdout)
	})
}

func showStatus(ctx context.Context, s *session.Session, percent *float64, stdout io.Writer) error {
	box, err := s.Mailbox()
	if err != nil {
		return err
	}
	agent, err := box.BriefAgent(ctx)
	if err != nil {
		return err
	}
	status, err := box.Status(ctx)
	if err != nil {
		return err
	}
	if _, err := fmt.Fprintln(stdout, view.StatusLine(agent, status)); err != nil {
		return err
	}
	// An update counts as hearing from the session. The line is also drawn while that
	// is idle or stuck, but only the model's work changes the figure.
	if percent == nil || (agent.ContextPercent != nil && *agent.ContextPercent == *percent) {
		return nil
	}
	return s.Update(ctx, session.Activity{ContextPercent: percent})
}

// contextPercentIn gives nil if the input has no figure, as before the model's first reply.
func contextPercentIn(input io.Reader) *float64 {
	var status struct {
		Window struct {
			Used *float64 `json:"used_percentage"`
		} `json:"context_window"`
	}
	if err := json.NewDecoder(input).Decode(&status); err != nil || status.Window.Used == nil {
		return nil
	}
	return new(min(max(*status.Window.Used, 0), 100))
}
