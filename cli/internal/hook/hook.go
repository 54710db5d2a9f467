// Package hook turns the events of Claude Code, Codex and Gemini CLI into calls
// of package session, and its notices into what each harness reads.
package hook

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"git-mail/cli/internal/view"
	"git-mail/gitmail"
	"git-mail/gitmail/session"
)

const (
	// maxOutput is below the size at which a harness cuts a hook's output.
	maxOutput = 7900
	// maxContinued is below the number of turns in a row after which Claude Code
	// ignores a hook that keeps it going, which would drop the notice.
	maxContinued = 7
)

// hook is one event being handled.
type hook struct {
	*event
	store  *gitmail.Store
	stdout io.Writer
}

func handlerOf(name string) func(*hook, context.Context) error {
	switch name {
	case "SessionStart", "SubagentStart":
		return (*hook).start
	case "UserPromptSubmit", "BeforeAgent":
		return (*hook).prompt
	case "PreToolUse", "BeforeTool":
		return (*hook).beforeTool
	case "PostToolUse", "PostToolUseFailure", "AfterTool":
		return (*hook).afterTool
	case "Stop", "AfterAgent":
		return (*hook).stop
	case "StopFailure":
		return (*hook).stopFailure
	case "Interrupt":
		return (*hook).interrupt
	case "Notification":
		return (*hook).notification
	case "SessionEnd", "SubagentStop":
		return (*hook).end
	default:
		return nil
	}
}

// Run handles the event on stdin. It writes one JSON object, or nothing if it
// has nothing to say, as for an unknown event or outside a repository.
func Run(ctx context.Context, harness string, stdin io.Reader, stdout io.Writer) error {
	e, err := readEvent(harness, stdin)
	if err != nil {
		return err
	}
	handle := handlerOf(e.Name)
	if handle == nil || strings.HasPrefix(e.Name, "Subagent") && e.AgentID == "" {
		return nil
	}
	store, err := e.open(ctx)
	if errors.Is(err, gitmail.ErrNoRepository) {
		return nil
	} else if err != nil {
		return err
	}
	defer store.Close()
	return handle(&hook{event: e, store: store, stdout: stdout}, ctx)
}

// open gives the store that the session belongs to. An agent that has changed
// into a folder outside it is still found through the folder it was started in.
func (e *event) open(ctx context.Context) (*gitmail.Store, error) {
	store, err := gitmail.Open(ctx, cmp.Or(e.Cwd, "."))
	home := os.Getenv(strings.ToUpper(string(e.harness)) + "_PROJECT_DIR")
	if home == "" || home == e.Cwd || err == nil && session.Find(store, e.mainRef()) != nil {
		return store, err
	}
	if other, otherErr := gitmail.Open(ctx, home); otherErr == nil {
		if session.Find(other, e.mainRef()) != nil {
			e.away, store, other, err = true, other, store, nil
		}
		if other != nil {
			_ = other.Close()
		}
	}
	return store, err
}

func (h *hook) begin(ctx context.Context, cause session.Cause) (*session.Session, error) {
	info := session.Info{Ref: h.ref(), Cause: cause}
	if !h.away {
		info.Cwd = h.Cwd
	}
	if h.AgentID != "" {
		// A subagent must not be taken for a session of its own.
		if session.Find(h.store, h.mainRef()) == nil {
			if _, err := session.Start(ctx, h.store, session.Info{Ref: h.mainRef(), Cwd: h.Cwd}); err != nil {
				return nil, err
			}
		}
		info.ParentID = h.SessionID
	}
	return session.Start(ctx, h.store, info)
}

// report publishes what the session is doing. It starts one whose start was
// missed, as when the hooks were added while it ran.
func (h *hook) report(ctx context.Context, activity session.Activity) (s *session.Session, err error) {
	if s = session.Find(h.store, h.ref()); s == nil {
		if s, err = h.begin(ctx, session.Resume); err != nil {
			return nil, err
		}
	}
	if !h.away {
		activity.Cwd = h.Cwd
	}
	return s, s.Update(ctx, activity)
}

func (h *hook) start(ctx context.Context) error {
	s, err := h.begin(ctx, session.Cause(h.Source))
	if err != nil {
		return err
	}
	moment := session.Starting
	if h.AgentID != "" || session.Cause(h.Source) == session.Compact {
		moment = session.AfterTool
	}
	if h.AgentID != "" {
		err = s.Update(ctx, session.Activity{State: gitmail.Working})
	}
	_, failure := h.present(ctx, s, moment, h.addContext)
	return errors.Join(err, failure)
}

func (h *hook) prompt(ctx context.Context) error {
	woken := strings.TrimSpace(h.Prompt) == wakePrompt || strings.Contains(h.Prompt, requestPrompt)
	// Gemini CLI reports the notice that kept a turn going as a prompt.
	ours := woken || strings.Contains(h.Prompt, view.RelayPromise)
	s, err := h.report(ctx, session.Activity{State: gitmail.Working, Prompted: !ours})
	if s == nil {
		return err
	}
	moment := session.Prompting
	if woken {
		moment = session.Idle
	}
	_, failure := h.present(ctx, s, moment, h.addContext)
	return errors.Join(err, failure)
}

func (h *hook) afterTool(ctx context.Context) error {
	s, err := h.report(ctx, session.Activity{State: gitmail.Working})
	if s == nil {
		return err
	}
	_, failure := h.present(ctx, s, session.AfterTool, h.addContext)
	return errors.Join(err, failure)
}

func (h *hook) stop(ctx context.Context) error {
	s, reportErr := h.report(ctx, session.Activity{ContextPercent: h.contextPercent()})
	if s == nil {
		return reportErr
	}
	continued, endErr := s.EndTurn(ctx, h.outcome())
	var said bool
	var presentErr, idleErr error
	if continued < maxContinued || h.harness != session.Claude {
		said, presentErr = h.present(ctx, s, session.Idle, h.keepGoing)
	}
	if !said {
		idleErr = s.Update(ctx, session.Activity{State: gitmail.Idle})
	}
	return errors.Join(reportErr, endErr, presentErr, idleErr)
}

func (h *hook) stopFailure(ctx context.Context) error {
	return h.stopShort(ctx, fmt.Errorf("the turn failed: %.200s", h.Error))
}

// notification sees the end of an interrupted turn, for which Claude Code sends no Stop.
func (h *hook) notification(ctx context.Context) error {
	if h.Notification != "idle_prompt" {
		return nil
	}
	return h.interrupt(ctx)
}

func (h *hook) interrupt(ctx context.Context) error {
	return h.stopShort(ctx, errors.New("the turn was interrupted"))
}

func (h *hook) stopShort(ctx context.Context, failure error) error {
	s := session.Find(h.store, h.ref())
	if s == nil {
		return nil
	}
	_, err := s.EndTurn(ctx, session.Outcome{Failure: failure})
	return errors.Join(err, s.Update(ctx, session.Activity{State: gitmail.Idle}))
}

func (h *hook) end(ctx context.Context) error {
	if s := session.Find(h.store, h.ref()); s != nil {
		return s.End(ctx, session.Cause(h.Reason))
	}
	return nil
}

// present reports whether it wrote an answer.
func (h *hook) present(ctx context.Context, s *session.Session, moment session.Moment, wrap func(string) answer) (said bool, err error) {
	err = s.Present(ctx, moment, func(notice session.Notice) error {
		var out bytes.Buffer
		// How much JSON's escapes add is known only afterwards.
		for limit := maxOutput - 200; out.Len() == 0 || out.Len() > maxOutput && limit > 0; limit -= 500 {
			out.Reset()
			if err := view.WriteJSON(&out, wrap(view.NewNotice(notice, limit).String())); err != nil {
				return err
			}
		}
		_, err := h.stdout.Write(out.Bytes())
		said = err == nil
		return err
	})
	return said, err
}
