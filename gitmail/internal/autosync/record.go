package autosync

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"strings"
	"sync"
	"time"

	"git-mail/gitmail/internal/fault"
	"git-mail/gitmail/internal/presence"
	"git-mail/refs"
)

// maxCause bounds what is kept of a failure's text, in characters.
const maxCause = 600

// Record is what this clone remembers of its syncs with one remote. Losing it loses no mail.
type Record struct {
	repo *refs.Repo
	// stem is the start of its files' paths.
	stem string
}

// RecordOf gives the record of a remote, as that is named in mail.remote or to a sync.
func RecordOf(repo *refs.Repo, remote string) Record {
	// The name may hold a password, and is no file's name.
	sum := sha256.Sum256([]byte(remote + "\x00" + refs.ValueOf(repo.Config(), "mail.remoteprefix", "")))
	return Record{repo: repo, stem: repo.StatePath(folder, fmt.Sprintf("%x", sum[:8]))}
}

// Outcome says how the latest syncs ended.
type Outcome struct {
	// SyncedAt is the time of the latest success, or zero.
	SyncedAt time.Time `json:",omitzero"`
	// Failure is nil unless it still stands.
	Failure *Failure `json:",omitempty"`
	// Skipped says why the latest success left out one of this clone's refs.
	Skipped *Failure `json:",omitempty"`
}

// Failure is a sync that failed. Its texts hold no credentials.
type Failure struct {
	At time.Time
	// Code is empty for a failure of no known kind.
	Code          fault.Code
	Message, Hint string
	// DeniedTo is the [reach] of the process, if its credentials were refused or missing.
	DeniedTo string `json:",omitempty"`
}

// NewFailure describes an error that this process has just met.
func NewFailure(err error) *Failure {
	f := &Failure{At: time.Now(), Message: fmt.Sprintf("%.*s", maxCause, WithoutCredentials(err.Error()))}
	if known, ok := errors.AsType[*fault.Error](err); ok {
		f.Code = known.Code
		f.Hint = WithoutCredentials(known.Hint)
	}
	if errors.Is(err, refs.ErrDenied) {
		f.DeniedTo = reach()
	}
	return f
}

// OfPush reports whether the remote could be read, and only the push failed.
func (f *Failure) OfPush() bool { return f != nil && f.Code == fault.PushRefused }

// WithoutCredentials removes the user's name and the password from each URL in a text. A
// token may stand in either's place, and git repeats the name when it asks for the password.
func WithoutCredentials(text string) string {
	parts := strings.Split(text, "://")
	for i, part := range parts[1:] {
		host := part
		if end := strings.IndexAny(part, " \t\r\n/"); end >= 0 {
			host = part[:end]
		}
		parts[i+1] = part[strings.LastIndex(host, "@")+1:]
	}
	return strings.Join(parts, "://")
}

// Outcome reads one small file.
func (r Record) Outcome() (outcome Outcome) {
	presence.ReadJSON(r.stem+".outcome", &outcome)
	return outcome
}

// NoteSuccess records a sync that succeeded. One that left its pushes for later says nothing of what stops them.
func (r Record) NoteSuccess(heldBack bool, skipped *Failure) error {
	if heldBack {
		earlier := r.Outcome()
		if earlier.Failure.OfPush() {
			return nil
		}
		skipped = cmp.Or(skipped, earlier.Skipped)
	}
	return presence.WriteJSON(r.repo, r.stem+".outcome", Outcome{SyncedAt: time.Now(), Skipped: skipped})
}

// NoteFailure records a sync that failed.
func (r Record) NoteFailure(failure *Failure) error {
	outcome := r.Outcome()
	outcome.Failure = failure
	return presence.WriteJSON(r.repo, r.stem+".outcome", outcome)
}

// CardRefusal says why the remote refused this clone's latest card. It is nil if the remote took it.
func (r Record) CardRefusal() (refusal *Failure) {
	presence.ReadJSON(r.stem+".card", &refusal)
	return refusal
}

// NoteCard records what became of a card, as [Record.CardRefusal] gives it.
func (r Record) NoteCard(refusal *Failure) error {
	if refusal == nil && r.CardRefusal() == nil {
		return nil
	}
	return presence.WriteJSON(r.repo, r.stem+".card", refusal)
}

// Tips gives the remote's refs as they were last synced.
func (r Record) Tips() (tips map[string]refs.ID) {
	presence.ReadJSON(r.stem+".tips", &tips)
	maps.DeleteFunc(tips, func(_ string, tip refs.ID) bool { return !tip.Valid() })
	return tips
}

// NoteTips records the remote's refs. Where this clone lacks a tip, as after
// a fetch that failed, the earlier one says more about what has left.
func (r Record) NoteTips(ctx context.Context, ours, theirs map[string]refs.ID) error {
	// Thousands of tips take a while to read, and a sync that succeeds needs none.
	earlier := sync.OnceValue(r.Tips)
	tips := maps.Clone(theirs)
	for name, tip := range theirs {
		switch {
		case tip == ours[name] || tip == earlier()[name] || r.holds(ctx, tip):
		case earlier()[name] != "":
			tips[name] = earlier()[name]
		default:
			delete(tips, name)
		}
	}
	text, err := json.Marshal(tips)
	if saved, _ := os.ReadFile(r.stem + ".tips"); err != nil || bytes.Equal(text, saved) {
		return err
	}
	return r.repo.WriteState(r.stem+".tips", text)
}

func (r Record) holds(ctx context.Context, id refs.ID) bool {
	_, err := r.repo.Read(ctx, id)
	return err == nil
}
