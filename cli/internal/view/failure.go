package view

import (
	"errors"
	"strings"
	"syscall"

	"git-mail/gitmail"
	"git-mail/gitmail/claim"
)

// Failure is an error as it is shown.
type Failure struct {
	Code    string `json:"code"`
	Message string `json:"message"`
	Hint    string `json:"hint"`
}

// NewFailure gives the code "failed" to an error that has none of its own.
func NewFailure(err error) Failure {
	var known *gitmail.Error
	switch {
	case errors.As(err, &known):
		return Failure{Code: string(known.Code), Message: err.Error(), Hint: known.Hint}
	case errors.Is(err, syscall.ENOSPC), strings.Contains(err.Error(), "No space left on device"):
		return Failure{Code: "disk_full", Message: err.Error(), Hint: "free some space and try again"}
	default:
		return Failure{Code: "failed", Message: err.Error(), Hint: "try again; if it keeps failing, run 'git mail doctor'"}
	}
}

// Text writes the cause, then the next step. A cause of several lines, as from git, is indented.
func (f Failure) Text(t *Text) {
	if f.quotesPeers(t) {
		t.Printf("%s", Remark("error", f.Message))
	} else {
		t.Printf("error: %s", strings.ReplaceAll(unmark(Block(f.Message)), "\n", "\n  "))
	}
	if f.Hint != "" {
		t.Printf("hint: %s", Line(f.Hint))
	}
}

// quotesPeers reports whether the cause is to be shown as one that may hold a peer's words.
func (f Failure) quotesPeers(t *Text) bool {
	switch gitmail.Code(f.Code) {
	case claim.ErrHeld, gitmail.ErrConflict:
		return true
	case gitmail.ErrInvalidName, gitmail.ErrTooLarge:
		// These repeat what the caller gave.
		return false
	case gitmail.ErrInvalidInput:
		// So does this one's first line.
		return t.forModel && strings.Contains(f.Message, "\n")
	default:
		return t.forModel
	}
}
