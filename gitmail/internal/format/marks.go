package format

import "strings"

// The verbs that mark a message. Their argument is its full hash.
const (
	VerbRead      = "read"
	VerbUnread    = "unread"
	VerbArchive   = "archive"
	VerbUnarchive = "unarchive"
)

// VerbPosition records how far a channel has been read. Its argument is the
// channel's path, a space, and the hash of one of the channel's entries.
const VerbPosition = "position"

// MarkLine is one line of a marks file.
type MarkLine struct{ Verb, Argument string }

// EncodeMarks gives the bytes of a marks file.
func EncodeMarks(marks []MarkLine) []byte {
	var data []byte
	for _, mark := range marks {
		data = append(data, mark.Verb+" "+mark.Argument+"\n"...)
	}
	return data
}

// ParseMarks reads a marks file, including verbs that this version does not know.
func ParseMarks(data []byte) []MarkLine {
	var marks []MarkLine
	for line := range strings.SplitSeq(string(data), "\n") {
		if verb, argument, ok := strings.Cut(line, " "); ok {
			marks = append(marks, MarkLine{verb, argument})
		}
	}
	return marks
}
