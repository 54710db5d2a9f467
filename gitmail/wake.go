package gitmail

import (
	"fmt"
	"slices"
	"strings"

	"git-mail/gitmail/internal/format"
	"git-mail/gitmail/internal/presence"
)

// keyQuiet lists the recipients in To whom a waking message does not wake.
const keyQuiet = "Quiet"

// Wakes says how the message should interrupt the named mailbox's session. Cc
// never wakes, and the person's mail always does.
func (m *Message) Wakes(name string) Wake {
	switch {
	case !slices.Contains(m.To, name):
		return Quiet
	case m.FromUser():
		return Notify
	case slices.Contains(strings.Split(m.Trailer(keyQuiet), ", "), name):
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
	// Only a sender that is itself being woken can be part of a loop. Of one in
	// another project that cannot be told from here.
	looping := !format.ValidName(message.From) || len(presence.LoadWakes(s.repo, message.From, s.now())) > 0
	for _, name := range message.To {
		if message.From == User || !format.ValidName(name) {
			continue
		}
		wakes := presence.LoadWakes(s.repo, name, s.now())
		if looping && wakes.Spent(message.From) {
			muted = append(muted, name)
		} else {
			// A count that cannot be kept must not stop the mail.
			_ = wakes.Add(s.repo, name, message.From, s.now())
		}
	}
	if len(muted) == 0 || len(muted) < len(message.To) {
		message.Trailers = message.Trailers.With(format.KeyWake, string(wake)).With(keyQuiet, strings.Join(muted, ", "))
	}
	return muted
}

func mutedNotes(muted []string) []string {
	notes := make([]string, len(muted))
	for i, name := range muted {
		notes[i] = fmt.Sprintf("you have woken '%s' %d times in %.0f minutes, which is the budget, so this went to them as quiet mail.",
			name, presence.WakeBudget, presence.WakeWindow.Minutes())
	}
	return notes
}
