package hook

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"

	"git-mail/cli/internal/view"
	"git-mail/gitmail"
	"git-mail/gitmail/session"
	"git-mail/refs"
)

// wakePrompt is all that Codex is woken with, since it takes the text for the
// user's. The hook for that prompt then adds the notice.
const wakePrompt = view.NoticeMark + " You have mail. If no notice came with this, list it with: git mail inbox --unread"

// requestPrompt wakes Claude Code for a request. The waker cannot know which turn
// will take its text, as another hook may have kept one going, and that turn's
// final text would pass for the answer. So the next prompt or stop puts the request.
const requestPrompt = view.NoticeMark + " A peer has a question for you. If it did not come with this, you get it when your turn ends."

// errLeftToHook leaves a notice unpresented, for a hook of the turn that is being started.
var errLeftToHook = errors.New("a hook is to present the notice")

// queuePatience bounds `codex queue`.
const queuePatience = time.Minute

// WakeClaude waits until the idle session has a reason to start a turn, and
// writes the notice to out. It reports false if the session ended or a later
// waker took over.
func WakeClaude(ctx context.Context, stdin io.Reader, out io.Writer) (woken bool, err error) {
	if !claudeStaysOpen() {
		return false, nil
	}
	err = whenIdle(ctx, session.Claude, stdin, func(_ *event, s *session.Session) (bool, error) {
		err := s.Present(ctx, session.Idle, func(notice session.Notice) error {
			text, outcome := view.NewNotice(notice, maxOutput-200).String(), error(nil)
			if notice.Request != nil {
				text, outcome = requestPrompt, errLeftToHook
			}
			_, err := fmt.Fprintln(out, text)
			woken = err == nil
			return cmp.Or(err, outcome)
		})
		if !woken {
			return false, err
		} else if errors.Is(err, errLeftToHook) {
			err = nil
		}
		return true, errors.Join(err, markWoken(ctx, s))
	})
	return woken, err
}

// claudeStaysOpen reports whether the session waits for more prompts. One that
// runs its prompts and exits, as under `claude -p` or an SDK, would first wait
// for the waker, and so never exit.
//
// Neither variable is documented, and neither is enough alone. A `claude --bg`
// session is not attended, and a terminal session inherits the entry point of
// any host above it. Print mode replaces an inherited "cli".
func claudeStaysOpen() bool {
	entryPoint := os.Getenv("CLAUDE_CODE_ENTRYPOINT")
	attended := os.Getenv("CLAUDE_CODE_SESSION_ATTENDED") == "1"
	return attended || entryPoint == "cli" || entryPoint == ""
}

// WakeCodex waits like [WakeClaude], and then has Codex start a turn.
func WakeCodex(ctx context.Context, stdin io.Reader) error {
	return whenIdle(ctx, session.Codex, stdin, func(e *event, s *session.Session) (bool, error) {
		if err := s.Present(ctx, session.Idle, func(session.Notice) error { return errLeftToHook }); !errors.Is(err, errLeftToHook) {
			return false, err
		}
		if err := markWoken(ctx, s); err != nil {
			return false, err
		}
		queueing, stop := context.WithTimeout(ctx, queuePatience)
		defer stop()
		if err := exec.CommandContext(queueing, "codex", "queue", "--thread="+e.SessionID, "--message="+wakePrompt).Run(); err != nil {
			return true, errors.Join(err, s.Update(ctx, session.Activity{State: gitmail.Idle}))
		}
		return true, nil
	})
}

// markWoken keeps wakers away until a hook has seen the turn end. Were the
// hooks off, one notice would otherwise start turns without end.
func markWoken(ctx context.Context, s *session.Session) error {
	return s.Update(ctx, session.Activity{State: gitmail.Working, Woken: true})
}

// whenIdle outlasts a failure of look, such as a lock that is busy for a while.
func whenIdle(ctx context.Context, harness session.Harness, stdin io.Reader, look func(*event, *session.Session) (done bool, err error)) error {
	e, err := readEvent(string(harness), stdin)
	if err != nil {
		return err
	}
	store, err := e.open(ctx)
	if errors.Is(err, gitmail.ErrNoRepository) {
		return nil
	} else if err != nil {
		return err
	}
	defer store.Close()
	s := session.Find(store, e.mainRef())
	if s == nil {
		return nil
	}
	return s.Attend(ctx, func(state gitmail.State) (bool, error) {
		if state == gitmail.Idle {
			if done, err := look(e, s); done {
				return true, err
			}
		}
		return false, nil
	})
}

// InBackground starts this program again with args, apart from the harness, and
// gives it the event on stdin.
func InBackground(harness session.Harness, stdin io.Reader, args ...string) error {
	e, err := readEvent(string(harness), stdin)
	if err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	cmd := exec.Command(self, args...)
	refs.Detach(cmd)
	pipe, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return err
	}
	return errors.Join(json.NewEncoder(pipe).Encode(event{SessionID: e.SessionID, Cwd: e.Cwd}), pipe.Close())
}
