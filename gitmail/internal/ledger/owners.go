package ledger

import (
	"slices"

	"git-mail/gitmail/internal/format"
	"git-mail/refs"
)

// Owners names the chains that a message is written to: its sender's, its recipients' and its channel's.
func Owners(m *format.Message) []string {
	channel := format.ChannelRef(m.Trailers.Get(format.KeyChannel))
	names := slices.Concat([]string{m.From, channel}, m.To, m.Cc)
	return slices.DeleteFunc(names, func(name string) bool { return !format.IsChain(name) })
}

// OwnedWithin reports whether each commit is an entry, or a message with no owner but the chains that tips names.
// Mail reaches its owners first. So a clone or a remote that lacks such a commit in those chains lacks
// it altogether, and its other chains, of which there may be thousands, need not be walked.
func OwnedWithin(commits []refs.Object, tips map[string]refs.ID) bool {
	isOutside := func(name string) bool { return tips[name] == "" }
	for _, commit := range commits {
		if _, err := format.ParseEntry(commit); err == nil {
			continue
		}
		message, err := format.ParseMessage(commit)
		if err != nil || slices.ContainsFunc(Owners(message), isOutside) {
			return false
		}
	}
	return true
}
