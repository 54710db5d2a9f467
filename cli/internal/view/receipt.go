package view

import (
	"fmt"
	"slices"
	"strings"

	"git-mail/gitmail"
)

// Receipt says that a message is stored.
type Receipt struct {
	Header
	Unregistered  []string `json:"unregistered"`
	Inactive      []string `json:"inactive"`
	MessageStored bool     `json:"messageStored"`
	// Notes are for the sender to read. A command prints them to stderr too.
	Notes []string `json:"notes,omitempty"`
}

// NewReceipt converts a receipt. That of a retry differs from the first only in its notes.
func NewReceipt(r gitmail.Receipt) Receipt {
	receipt := Receipt{Header: NewHeader(r.Message), Unregistered: []string{}, Inactive: NonNil(r.Inactive), MessageStored: true}
	if r.Repeated {
		receipt.Notes = append(receipt.Notes, "that key was used before, so nothing was sent; this is the first receipt.")
	}
	for _, stranger := range r.Unregistered {
		note := fmt.Sprintf("'%s' has never registered.", stranger.Name)
		if stranger.Nearest != "" {
			note += fmt.Sprintf(" Did you mean '%s'?", stranger.Nearest)
		}
		receipt.Unregistered, receipt.Notes = append(receipt.Unregistered, stranger.Name), append(receipt.Notes, note)
	}
	receipt.Notes = append(receipt.Notes, r.Notes...)
	return receipt
}

// Text writes one line: the id and who got the message.
func (r Receipt) Text(t *Text) {
	line := "sent " + t.Paint(Yellow, r.ID)
	if r.Channel != "" {
		line += " in #" + Line(r.Channel)
	}
	if len(r.To) > 0 {
		line += " to " + r.names(r.To)
	}
	if len(r.Cc) > 0 {
		line += " cc " + r.names(r.Cc)
	}
	t.Printf("%s", line)
}

func (r Receipt) names(names []string) string {
	return Line(strings.Join(Each(names, func(name string) string {
		if slices.Contains(r.Inactive, name) {
			return name + " (offline; kept)"
		}
		return name
	}), ", "))
}

// IDs lists the messages that a command dealt with.
type IDs struct {
	IDs []string `json:"ids"`
	// Done says what happened to them, as in "marked read".
	Done string `json:"-"`
}

// Marked converts the result of marking.
func Marked(mark gitmail.Mark, ids []string) IDs {
	done := map[gitmail.Mark]string{
		gitmail.MarkRead: "marked read", gitmail.MarkUnread: "marked unread",
		gitmail.MarkArchived: "archived", gitmail.MarkUnarchived: "unarchived",
	}
	return IDs{IDs: NonNil(ids), Done: done[mark]}
}

// Text writes how many there were.
func (l IDs) Text(t *Text) { t.Printf("%s %s", Count(len(l.IDs), "message"), l.Done) }
