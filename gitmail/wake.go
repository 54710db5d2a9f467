package gitmail

import (
	"fmt"
	"slices"
	"strings"

	"git-mail/gitmail/internal/format"
	"git-mail/gitmail/internal/presence"
)

// Wakes says how the message should interrupt the named mailbox's session. Cc
// never wakes, and the person's mail always does.
func (m *Message) Wakes(name string) Wake {
	switch {
	case !slices.Contains(m.To, name):
		return Quiet
	case m.FromUser():
		return Notify
	case slices.Contains(strings.Split(m.Trailer(format.KeyQuiet), ", "), name):
		return Quiet
	default:
		return m.Wake
	}
}

// spendWakes gives a message its Wake, as far as the budget allows, and names
// those for whom it stays quiet. It must run under the write lock.
func (s *Store) spendWakes(message *format.Message, wake Wake) (muted []string) {
	if wake == Quiet {
		return nil
	}
	for _, name := range message.To {
		if !s.spendWake(message.From, name) {
			muted = append(muted, name)
		}
	}
	if len(muted) == 0 || len(muted) < len(message.To) {
		message.Trailers = message.Trailers.With(format.KeyWake, string(wake))
		message.Trailers = message.Trailers.With(format.KeyQuiet, strings.Join(muted, ", "))
	}
	return muted
}

// spendWake reports whether the budget lets one mailbox wake another, and counts
// the wake if so. It must run under the write lock.
func (s *Store) spendWake(from, to string) bool {
	if from == User || !format.ValidName(to) {
		return true
	}
	wakes := presence.LoadWakes(s.repo, to, s.ledger.Now())
	if wakes.Spent(from) && s.mayBeInLoop(from) {
		return false
	}
	// A count that cannot be kept must not stop the mail.
	_ = wakes.Add(s.repo, to, from, s.ledger.Now())
	return true
}

func mutedNotes(muted []string) []string {
	const note = "you have woken '%s' %d times in %.0f minutes, which is the budget, " +
		"so this went to them as quiet mail."
	notes := make([]string, len(muted))
	for i, name := range muted {
		notes[i] = fmt.Sprintf(note, name, presence.WakeBudget, presence.WakeWindow.Minutes())
	}
	return notes
}

// mayBeInLoop reports whether a sender is itself being woken, as every agent in
// a loop is. A sender in another project cannot be checked, so it counts.
func (s *Store) mayBeInLoop(sender string) bool {
	return isQualified(sender) || len(presence.LoadWakes(s.repo, sender, s.ledger.Now())) > 0
}
