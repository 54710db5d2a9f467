package view

import (
	"time"

	"git-mail/gitmail/session"
)

// LastText is the text that ended a session's latest turn.
type LastText struct {
	Actor string `json:"actor"`
	// LastText and At are null if no turn has reported any.
	LastText *string    `json:"lastText"`
	At       *time.Time `json:"at"`
}

// NewLastText converts what a session has published.
func NewLastText(p session.Published) LastText {
	return LastText{Actor: p.Agent.Name, LastText: Optional(p.LastText), At: Optional(p.LastTextAt)}
}

// Text writes the text in its frame.
func (l LastText) Text(t *Text) {
	if l.LastText == nil {
		t.Printf("no session of %s has reported a text on this machine", l.Actor)
		return
	}
	whose := byPeer
	if l.Actor == t.reader {
		whose = byReader
	}
	t.Printf("%s at %s (%s)", t.Paint(Bold, l.Actor), Stamp(*l.At), whose.inFull())
	t.Quote(*l.LastText)
}
