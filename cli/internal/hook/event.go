package hook

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"

	"git-mail/gitmail"
	"git-mail/gitmail/session"
)

// maxEventSize allows for a tool's whole input and result.
const maxEventSize = 64 << 20

// event is what a harness puts on a hook's stdin.
type event struct {
	harness session.Harness
	// away says that Cwd is outside the session's repository.
	away bool

	Name      string `json:"hook_event_name"`
	SessionID string `json:"session_id"`
	// AgentID is set inside a subagent.
	AgentID    string `json:"agent_id"`
	Cwd        string `json:"cwd"`
	Transcript string `json:"transcript_path"`

	Source string `json:"source"`
	Reason string `json:"reason"`
	Prompt string `json:"prompt"`

	ToolName  string          `json:"tool_name"`
	ToolInput json.RawMessage `json:"tool_input"`

	Continued    bool            `json:"stop_hook_active"`
	LastMessage  string          `json:"last_assistant_message"`
	Response     string          `json:"prompt_response"`
	Error        json.RawMessage `json:"error"`
	Notification string          `json:"notification_type"`
}

func readEvent(harness string, stdin io.Reader) (*event, error) {
	const hint = "a harness runs this command; 'git mail hook -h' shows an event"
	e := &event{harness: session.Harness(harness)}
	if !slices.Contains([]session.Harness{session.Claude, session.Codex, session.Gemini}, e.harness) {
		return nil, gitmail.ErrInvalidInput.Errorf("%.80q has no hooks", harness).Hintf("use claude, codex or gemini")
	}
	err := json.NewDecoder(io.LimitReader(stdin, maxEventSize)).Decode(e)
	// A field of another type than ours is left empty, and the rest are still read.
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); err != nil && (!ok || mismatch.Field == "") {
		return nil, gitmail.ErrInvalidInput.Errorf("stdin is not an event's JSON of at most 64 MiB: %w", err).Hintf(hint)
	}
	if e.SessionID == "" {
		return nil, gitmail.ErrInvalidInput.Errorf("the event has no session_id").Hintf(hint)
	}
	return e, nil
}

// ref names the session in which the event happened, which may be a subagent.
func (e *event) ref() session.Ref {
	return session.Ref{Harness: e.harness, ID: cmp.Or(e.AgentID, e.SessionID)}
}

func (e *event) mainRef() session.Ref { return session.Ref{Harness: e.harness, ID: e.SessionID} }

// outcome gives how the turn ended, at a stop.
func (e *event) outcome() session.Outcome {
	if e.harness != session.Gemini {
		return session.Outcome{Text: e.LastMessage, Continued: e.Continued}
	}
	const silence = "[no response text]"
	return session.Outcome{Text: strings.TrimPrefix(e.Response, silence), Cumulative: true, Continued: e.Continued}
}

// answer is what a hook puts on stdout. The three harnesses read it alike, but for a denied tool.
type answer struct {
	Decision string    `json:"decision,omitempty"`
	Reason   string    `json:"reason,omitempty"`
	Specific *specific `json:"hookSpecificOutput,omitempty"`
}

type specific struct {
	Event    string `json:"hookEventName"`
	Context  string `json:"additionalContext,omitempty"`
	Decision string `json:"permissionDecision,omitempty"`
	Reason   string `json:"permissionDecisionReason,omitempty"`
}

// addContext gives the model text along with what it was about to get.
func (e *event) addContext(text string) answer {
	return answer{Specific: &specific{Event: e.Name, Context: text}}
}

// keepGoing starts another turn with text, at the end of one.
func (e *event) keepGoing(text string) answer { return answer{Decision: "block", Reason: text} }
