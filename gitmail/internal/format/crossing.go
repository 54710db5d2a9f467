package format

import "git-mail/refs"

// A message that crosses into another repository is a copy without a parent, so
// that it drags no other mail along.
const (
	// KindCopy is the Kind of such a copy.
	KindCopy = "copy"
	// KeyOrigin is the hash of the original, in the sender's repository.
	KeyOrigin = "Origin"
	// KeyInReplyTo is the hash of the message that a copy answers.
	KeyInReplyTo = "In-Reply-To"
)

// Answers is the hash of the message that m answers, or "". Unlike Parent, it
// need not be in this repository.
func (m *Message) Answers() refs.ID {
	if id := refs.ID(m.Trailers.Get(KeyInReplyTo)); m.Parent == "" && id.Valid() {
		return id
	}
	return m.Parent
}
