package tool

import (
	"cmp"
	"fmt"
	"strings"
	"unicode/utf8"

	"git-mail/cli/internal/view"
	"git-mail/gitmail"
)

const (
	// maxResult is the most bytes in a result. Actions keep to pageSize, and say
	// how to get the rest, so that a harness never cuts what was marked read.
	maxResult = 12_000
	pageSize  = maxResult - 1000

	defaultRows = 20
	maxRows     = 100
	// maxLine is the most characters in a row or a header.
	maxLine = 600
)

// bounded cuts a result that is too long at the end of a line.
func bounded(result string) string {
	const mark = "(cut: the result is too long)"
	result = strings.TrimRight(result, "\n")
	if len(result) <= maxResult {
		return result
	}
	var kept strings.Builder
	for line := range strings.SplitSeq(result, "\n") {
		line = view.Shorten(line, maxLine) + "\n"
		if kept.Len()+len(line)+len(mark) >= maxResult {
			break
		}
		kept.WriteString(line)
	}
	return kept.String() + mark
}

func (c *call) limit() int { return min(cmp.Or(c.number("limit"), defaultRows), maxRows) }

// paging asks for everything up to the end of the wanted page.
func (c *call) paging() gitmail.Paging { return gitmail.Paging{Limit: c.number("offset") + c.limit()} }

// rows writes the wanted page of a list.
func rows[T view.Tabular](c *call, list view.List[T], none string) string {
	var out strings.Builder
	next := c.number("offset")
	end := min(next+c.limit(), len(list.Items))
	for ; next < end; next++ {
		line := view.Shorten(list.Row(next), maxLine)
		if out.Len()+len(line) >= pageSize {
			break
		}
		out.WriteString(line + "\n")
	}
	if list.More || next < len(list.Items) {
		fmt.Fprintf(&out, "more: offset=%d\n", next)
	}
	return cmp.Or(out.String(), none)
}

// quote frames as much of the start of text as fits in size bytes, and says how
// many of its bytes that was.
func quote(text string, size int) (framed string, taken int) {
	taken = min(len(text), size)
	for {
		taken = runeStart(text, taken)
		var out strings.Builder
		view.NewText(&out, false).Quote(text[:taken])
		if out.Len() <= size {
			return out.String(), taken
		}
		// How much the frame adds depends on the text, so try again with less.
		taken = taken * 3 / 4
	}
}

// runeStart moves an offset back to the start of its character.
func runeStart(text string, offset int) int {
	for offset > 0 && offset < len(text) && !utf8.RuneStart(text[offset]) {
		offset--
	}
	return offset
}
