package gitmail

import (
	"errors"
	"fmt"
	"os/exec"
	"strings"

	"git-mail/gitmail/internal/chain"
	"git-mail/gitmail/internal/format"
	"git-mail/refs"
)

// Code is a kind of failure. It is an error itself, to be matched with
// [errors.Is], and its text is the code in the command's JSON errors.
type Code string

func (c Code) Error() string { return string(c) }

// The kinds of failure common to all of the package.
const (
	ErrNoRepository   Code = "not_a_repository"
	ErrNoGit          Code = "git_not_found"
	ErrNoActor        Code = "no_actor"
	ErrInvalidName    Code = "invalid_name"
	ErrInvalidInput   Code = "invalid_input"
	ErrTooLarge       Code = "too_large"
	ErrNoMailbox      Code = "no_mailbox"
	ErrUnregistered   Code = "unregistered"
	ErrNoRecipients   Code = "no_recipients"
	ErrUnknownMessage Code = "unknown_message"
	ErrAmbiguous      Code = "ambiguous"
	ErrNotAllowed     Code = "not_allowed"
	ErrExists         Code = "exists"
	ErrTimeout        Code = "timeout"
	ErrNewerFormat    Code = "newer_format"
	ErrForeignRef     Code = "foreign_ref"
	ErrDamaged        Code = "damaged"
	ErrReadOnly       Code = "read_only"
	ErrBusy           Code = "busy"
	// ErrUnconfirmed is the one failure after which a write has taken effect.
	ErrUnconfirmed Code = "unconfirmed"
)

// Error is a failure with its cause and the next step.
type Error struct {
	Code Code
	// Message says what went wrong, and Hint what to do about it.
	Message, Hint string
	// Err is the underlying error, if any.
	Err error
}

func (e *Error) Error() string { return e.Message }

// Is matches the error's [Code].
func (e *Error) Is(target error) bool { return target == e.Code }

func (e *Error) Unwrap() error { return e.Err }

// Errorf gives an [*Error] of this kind.
func (c Code) Errorf(message string, args ...any) *Error {
	cause := fmt.Errorf(message, args...)
	return &Error{Code: c, Message: cause.Error(), Err: errors.Unwrap(cause)}
}

// Hintf sets the next step and gives e.
func (e *Error) Hintf(hint string, args ...any) *Error {
	e.Hint = fmt.Sprintf(hint, args...)
	return e
}

const doctorHint = "run 'git mail doctor'"

func damaged(chainName string, id refs.ID, reason string) error {
	if chainName == anyOwner {
		return ErrDamaged.Errorf("object %s is damaged: %s", id, reason).Hintf(doctorHint)
	}
	return ErrDamaged.Errorf("'%s' needs object %s, which is damaged: %s", chainName, id, reason).Hintf(doctorHint)
}

func explainOpen(err error) error {
	var refusal *refs.GitError
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return ErrNoGit.Errorf("cannot run git: %w", err).Hintf("install git and put it on PATH")
	case !errors.Is(err, refs.ErrNoRepository):
		return err
	case errors.As(err, &refusal):
		return &Error{
			Code: ErrNoRepository, Message: strings.TrimPrefix(refusal.Stderr, "fatal: "), Err: err,
			Hint: "run this inside a git repository, or name one with -C DIR",
		}
	default:
		return ErrNoRepository.Errorf("%w", err).Hintf("name an existing folder of a git repository")
	}
}

// Explain turns a failure of [Store.Repository] into an [*Error], if it is of a
// known kind. The errors of this package need no explaining.
func (s *Store) Explain(err error) error {
	var (
		explained *Error
		damage    *chain.Damage
		busy      *refs.BusyError
	)
	switch {
	case err == nil, errors.As(err, &explained):
		return err
	case errors.As(err, &damage):
		return s.explainDamage(damage)
	case errors.Is(err, refs.ErrUnconfirmed):
		return ErrUnconfirmed.Errorf("%w", err).Hintf("check the disk; do not send it again unless you sent it with --key")
	case errors.Is(err, refs.ErrReadOnly):
		return ErrReadOnly.Errorf("%w", err).Hintf("allow writing to these folders, which must exist: %s", strings.Join(s.repo.WritableDirs(), ", "))
	case errors.As(err, &busy) && busy.Holder == "":
		return ErrBusy.Errorf("%w", busy).Hintf("try again; if no git process is running, remove that file")
	case errors.As(err, &busy):
		return ErrBusy.Errorf("%w", busy).Hintf("try again, or let that process go on or end it; mail.lockTimeout sets the wait in seconds")
	default:
		return err
	}
}

func (s *Store) explainDamage(damage *chain.Damage) error {
	ref := s.repo.RefName(damage.Chain)
	switch {
	case errors.Is(damage, format.ErrNewer):
		return ErrNewerFormat.Errorf("%s was %w", ref, damage.Err).Hintf("upgrade git-mail; this version reads format %d", format.Version)
	case errors.Is(damage, format.ErrForeign):
		return ErrForeignRef.Errorf("%s was %w", ref, damage.Err).Hintf("use another name, or move that ref out of the way")
	default:
		return damaged(damage.Chain, damage.ID, damage.Err.Error())
	}
}

// isUnusableChain reports whether err concerns one chain only, which a listing skips.
func isUnusableChain(err error) bool {
	return errors.Is(err, ErrDamaged) || errors.Is(err, ErrForeignRef) || errors.Is(err, ErrNewerFormat)
}
