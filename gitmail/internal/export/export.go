// Package export writes messages as patches, as Internet mail and as Markdown.
// It does no I/O, and its output depends on its arguments alone. No output
// holds a control character that a terminal could obey.
package export

import (
	"encoding/base64"
	"strings"
	"time"
	"unicode"

	"git-mail/gitmail/internal/format"
)

// KeyPatch is [format.KeyPatch].
const KeyPatch = format.KeyPatch

// Message is a message with its attachments and its place in the thread.
type Message struct {
	*format.Message
	Files []File
	// References are the hashes of its ancestors, oldest first.
	References []string
	// Number counts from 1 to Total.
	Number, Total int
}

// File is an attachment.
type File struct {
	Name string
	Data []byte
}

func (m Message) sent() time.Time { return time.Unix(m.Sent, 0).UTC() }

func messageID(hash string) string { return hash + "@" + format.Namespace }

// isUnsafe reports whether c could move a cursor or reorder what is shown.
func isUnsafe(c rune) bool {
	return c != '\n' && c != '\t' && unicode.In(c, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control)
}

// readable gives text for people, where it need not be exact.
func readable(text string) string {
	return strings.Map(func(c rune) rune {
		if isUnsafe(c) {
			return unicode.ReplacementChar
		}
		return c
	}, strings.ReplaceAll(text, "\r\n", "\n"))
}

// headerWords gives text as the value of a mail header, in parts between which
// the header may be folded. Package mime would leave ASCII as it is, even where
// a reader would then decode it or drop its spaces.
func headerWords(text string) []string {
	plain := len(text) <= 900 && !strings.Contains(text, "=?") && strings.Join(strings.Fields(text), " ") == text &&
		!strings.ContainsFunc(text, func(c rune) bool { return c < ' ' || c > '~' })
	if plain {
		return []string{text}
	}
	const wordSize = 36
	var words []string
	start := 0
	flush := func(end int) {
		words, start = append(words, "=?utf-8?b?"+base64.StdEncoding.EncodeToString([]byte(text[start:end]))+"?="), end
	}
	for i := range text {
		if i-start >= wordSize {
			flush(i)
		}
	}
	flush(len(text))
	return words
}
