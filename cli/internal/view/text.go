// Package view holds the shapes in which results are shown: as JSON, whose
// fields are a promise to scripts, and as text. Whatever an agent wrote reaches
// text only through [Line], [Block] or [Text.Quote].
package view

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// Result is something that a command prints: as text by its method, or as JSON by its fields.
type Result interface {
	Text(*Text)
}

// WriteJSON writes a value on one line.
func WriteJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// String gives a result as plain text.
func String(result Result) string {
	var text strings.Builder
	result.Text(NewText(&text, false))
	return text.String()
}

// Text writes results for reading. It leaves write errors to the writer, which
// should keep them, as a bufio.Writer does.
type Text struct {
	w      io.Writer
	colour bool
	// forModel puts all that a peer chose in the frame, and not only bodies.
	forModel bool
	// margin stands before each line.
	margin string
	// reader is the mailbox for which the text is written, or "" if that is not known.
	reader string
}

// NewText writes to w, in colour or not.
func NewText(w io.Writer, colour bool) *Text { return &Text{w: w, colour: colour} }

// For gives a writer that does not call the mailbox reader's own words a peer's.
func (t *Text) For(reader string) *Text {
	addressed := *t
	addressed.reader = reader
	return &addressed
}

// Printf writes a line. Its arguments must already be harmless.
func (t *Text) Printf(format string, args ...any) {
	_, _ = fmt.Fprintf(t.w, t.margin+format+"\n", args...)
}

// Style is a terminal's code for a look.
type Style string

// The looks that results use.
const (
	Bold   Style = "1"
	Faint  Style = "2"
	Red    Style = "31"
	Green  Style = "32"
	Yellow Style = "33"
)

// Paint gives harmless text a look, if colour is on.
func (t *Text) Paint(style Style, text string) string {
	if !t.colour || text == "" {
		return text
	}
	return "\x1b[" + string(style) + "m" + text + "\x1b[0m"
}

// Field writes a labelled line, unless its value is empty.
func (t *Text) Field(label, value string) {
	if value != "" {
		t.Printf("%-12s%s", label+":", Line(value))
	}
}

// Table writes rows of harmless cells in columns. A column that is empty throughout is left out.
func (t *Text) Table(rows [][]string) {
	var widths []int
	for _, row := range rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], min(visibleWidth(cell), maxPadding))
		}
	}
	for _, row := range rows {
		var line strings.Builder
		for i, cell := range row {
			if widths[i] > 0 {
				line.WriteString(cell + strings.Repeat(" ", max(widths[i]-visibleWidth(cell), 0)+2))
			}
		}
		t.Printf("%s", strings.TrimRight(line.String(), " "))
	}
}

// maxPadding keeps one long cell from pushing every row apart.
const maxPadding = 40

// visibleWidth discounts the codes that Paint adds around a cell.
func visibleWidth(cell string) int {
	if strings.HasPrefix(cell, "\x1b[") {
		_, cell, _ = strings.Cut(cell, "m")
		cell = strings.Replace(cell, "\x1b[0m", "", 1)
	}
	return utf8.RuneCountInString(cell)
}

// Line makes text harmless as part of one line: it spells out every character
// that could move a terminal's cursor, start a new line or reorder what is shown,
// and the marks by which a model knows the words of its harness and of git-mail.
func Line(text string) string { return unmark(spellOut(text, "")) }

// Block is like [Line] for the lines of a frame. It keeps tabs and line ends, and git-mail's mark.
func Block(text string) string { return spellOut(strings.ReplaceAll(text, "\r\n", "\n"), "\t\n") }

func spellOut(text, kept string) string {
	var out strings.Builder
	for _, c := range untag(text) {
		switch {
		case c >= ' ' && c < 0x7f, strings.ContainsRune(kept, c):
			out.WriteRune(c)
		case c < 0x80:
			fmt.Fprintf(&out, `\x%02x`, c)
		case unicode.In(c, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control):
			fmt.Fprintf(&out, `\u%04x`, c)
		default:
			out.WriteRune(c)
		}
	}
	return out.String()
}

// Shorten gives at most limit characters of text, ending in … if it cut any.
func Shorten(text string, limit int) string {
	count := 0
	cut := 0
	for i := range text {
		count++
		if count == limit {
			cut = i
		} else if count > limit {
			return text[:cut] + "…"
		}
	}
	return text
}

// Count gives a number with its noun, as in "1 file" or "2 files".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Stamp gives a time to the minute, in the local zone.
func Stamp(t time.Time) string { return t.Local().Format("2006-01-02 15:04") }

// Optional gives nil, which is null in JSON, for a zero value.
func Optional[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}

// Each converts a slice. It never gives nil, so that JSON shows [].
func Each[T, U any](items []T, convert func(T) U) []U {
	converted := make([]U, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

// NonNil gives an empty slice for a nil one, so that JSON shows [].
func NonNil[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}

// listFirst lists at most that many of the words, and counts the rest.
func listFirst(words []string, most int) string {
	if len(words) <= most {
		return strings.Join(words, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(words[:most], ", "), len(words)-most)
}
