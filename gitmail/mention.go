package gitmail

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxMentions bounds the look-ups that one body can cause.
const maxMentions = 20

// mentionNotes warns of each @name in a body that is a mailbox but gets no mail.
func (b *addressBook) mentionNotes(ctx context.Context, body string, addressed []string) []string {
	var notes []string
	for _, name := range mentions(body) {
		if name == b.sender || slices.Contains(addressed, name) {
			continue
		}
		if h, err := b.holder(ctx, name); err == nil && (h.exists() || name == User) {
			notes = append(notes, fmt.Sprintf("@%s is mentioned but not addressed, so is not told; add --to %s to reach them.", name, name))
		}
	}
	return notes
}

func mentions(body string) []string {
	inName := func(c rune) bool { return c == '-' || c == '_' || unicode.IsLetter(c) || unicode.IsDigit(c) }
	var names []string
	for before, rest, found := strings.Cut(body, "@"); found && len(names) < maxMentions; before, rest, found = strings.Cut(rest, "@") {
		word := rest[:len(rest)-len(strings.TrimLeftFunc(rest, func(c rune) bool { return c < utf8.RuneSelf && inName(c) }))]
		// An @ within a word is part of an address.
		if last, _ := utf8.DecodeLastRuneInString(before); last < utf8.RuneSelf && inName(last) {
			continue
		}
		if name, err := CleanName(word); err == nil && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}
