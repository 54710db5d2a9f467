package view

import (
	"strings"

	"git-mail/gitmail"
)

// Tabular is an item that is one row of a table.
type Tabular interface {
	// Cells gives the row's columns, which have been made harmless as by [Line].
	Cells(*Text) []string
}

// List is a list of rows, or the first part of one.
type List[T Tabular] struct {
	Items []T  `json:"items"`
	More  bool `json:"more"`
	// Cursor continues the list, where the command supports that.
	Cursor string `json:"cursor,omitempty"`

	// remaining counts the rows left out, or is 0 if they were not counted.
	remaining int
	// none is the text for an empty list.
	none string
}

// NewList converts a page. None is the text to show if it is empty.
func NewList[S any, T Tabular](page gitmail.Page[S], convert func(S) T, none string) List[T] {
	return List[T]{Items: Each(page.Items, convert), More: page.More, remaining: page.Remaining, none: none}
}

// Row gives one item for a model: in the frame, and without the padding of a table.
func (l List[T]) Row(i int) string {
	var filled []string
	for _, cell := range l.Items[i].Cells(&Text{}) {
		if strings.TrimSpace(cell) != "" {
			filled = append(filled, cell)
		}
	}
	return Framed(strings.Join(filled, "  "))
}

// Text writes a table, and says how much was left out.
func (l List[T]) Text(t *Text) {
	if len(l.Items) == 0 {
		t.Printf("%s", l.none)
	}
	t.peers().Table(Each(l.Items, func(item T) []string { return item.Cells(t) }))
	how := "--limit 0 shows all"
	if l.Cursor != "" {
		how = "go on with --cursor " + l.Cursor
	}
	if l.More && l.remaining > 0 {
		t.Printf("%d more; %s", l.remaining, how)
	} else if l.More {
		t.Printf("more remain; %s", how)
	}
}
