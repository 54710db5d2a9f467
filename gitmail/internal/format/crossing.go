package format

import "git-mail/refs"

// KindCopy is the Kind of a message that was sent from another repository. Such a
// copy has no parent, so that it brings no other mail with it.
const KindCopy = "copy"

// Answers is the hash of the message that m answers, or "". Unlike Parent, it
// need not be in this repository.
func (m *Message) Answers() refs.ID {
	inReplyTo := refs.ID(m.Trailers.Get(KeyInReplyTo))
	if m.Parent == "" && inReplyTo.Valid() {
		return inReplyTo
	}
	return m.Parent
}
