package ledger

import (
	"slices"

	"git-mail/gitmail/internal/format"
	"git-mail/refs"
)

// Owners names the chains that a message is written to: its channel's, its sender's and its recipients'.
func Owners(m *format.Message) []string {
	return OwnersByAddress(m.Trailers.Get(format.KeyChannel), m.From, m.To, m.Cc)
}

// OwnersByAddress is [Owners] for a message of which only the addresses are at hand.
func OwnersByAddress(channel, from string, to, cc []string) []string {
	names := slices.Concat([]string{format.ChannelRef(channel), from}, to, cc)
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
