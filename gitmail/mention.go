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
			const note = "@%s is mentioned but not addressed, so is not told; add --to %s to reach them."
			notes = append(notes, fmt.Sprintf(note, name, name))
		}
	}
	return notes
}

// mentions gives the distinct names that follow an @ in a body.
func mentions(body string) []string {
	var names []string
	rest := body
	for len(names) < maxMentions {
		before, after, found := strings.Cut(rest, "@")
		if !found {
			break
		}
		rest = after
		// An @ within a word is part of an address.
		if last, _ := utf8.DecodeLastRuneInString(before); isNameCharacter(last) {
			continue
		}
		word := strings.TrimSuffix(after, strings.TrimLeftFunc(after, isNameCharacter))
		if name, err := CleanName(word); err == nil && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

func isNameCharacter(c rune) bool {
	return c < utf8.RuneSelf && (c == '-' || c == '_' || unicode.IsLetter(c) || unicode.IsDigit(c))
}
