package gitmail

import "git-mail/gitmail/internal/fault"

// Code is a kind of failure. It is an error itself, to be matched with
// [errors.Is], and its text is the code in the command's JSON errors. Its
// method Errorf gives an [*Error] of that kind.
type Code = fault.Code

// The kinds of failure common to all of the package.
const (
	ErrNoRepository   Code = fault.NoRepository
	ErrNoGit          Code = fault.NoGit
	ErrNoActor        Code = "no_actor"
	ErrInvalidName    Code = "invalid_name"
	ErrInvalidInput   Code = fault.InvalidInput
	ErrTooLarge       Code = fault.TooLarge
	ErrNoMailbox      Code = fault.NoMailbox
	ErrUnregistered   Code = "unregistered"
	ErrNoRecipients   Code = "no_recipients"
	ErrUnknownMessage Code = "unknown_message"
	ErrAmbiguous      Code = "ambiguous"
	ErrNotAllowed     Code = fault.NotAllowed
	ErrExists         Code = "exists"
	ErrTimeout        Code = "timeout"
	ErrNewerFormat    Code = fault.NewerFormat
	ErrForeignRef     Code = fault.ForeignRef
	ErrDamaged        Code = fault.Damaged
	ErrReadOnly       Code = fault.ReadOnly
	ErrBusy           Code = fault.Busy
	// ErrUnconfirmed is the one failure after which a write has taken effect.
	ErrUnconfirmed Code = fault.Unconfirmed
)

// Error is a failure with its cause and the next step. It has these fields:
//
//	Code    Code   // the kind of failure, which errors.Is matches
//	Message string // what went wrong
//	Hint    string // what to do about it; the method Hintf sets it
//	Err     error  // the underlying error, if any
type Error = fault.Error

// Explain turns a failure of [Store.Repository] into an [*Error], if it is of a
// known kind. It is plumbing for packages session and claim: the errors of this
// package need no explaining.
func (s *Store) Explain(err error) error { return s.ledger.Explain(err) }
