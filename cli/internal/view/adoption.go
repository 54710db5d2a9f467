package view

import (
	"slices"
	"strings"

	"git-mail/gitmail"
	"git-mail/gitmail/session"
)

// Bounds on an adoption's text.
const (
	maxOpenThreads = 10
	maxLastWords   = 2000
)

// Adoption is what an agent has taken over.
type Adoption struct {
	Actor    string   `json:"actor"`
	Adopted  string   `json:"adopted"`
	Unread   int      `json:"unread"`
	Role     string   `json:"role"`
	Channels []string `json:"channels"`
	// LastText ended the predecessor's latest turn. It is null if none was reported.
	LastText *string `json:"lastText"`
	// Open has the newest unread or unanswered message of each thread that has one, oldest first.
	Open []Row `json:"open"`
}

// NewAdoption converts what the named mailbox has taken over.
func NewAdoption(actor string, a session.Adoption) Adoption {
	var open []gitmail.Message
	listed := map[string]bool{}
	for _, message := range slices.Backward(a.Open) {
		if !listed[message.ThreadID] {
			listed[message.ThreadID] = true
			open = append(open, message)
		}
	}
	slices.Reverse(open)
	return Adoption{
		Actor: actor, Adopted: a.Name, Unread: a.Unread, Role: a.Role, Channels: NonNil(a.Channels),
		LastText: Optional(a.Predecessor.LastText), Open: Each(open, NewRow),
	}
}

// Text writes what was taken over, the predecessor's last words, and the open threads.
func (a Adoption) Text(t *Text) {
	t.Printf("%s has adopted %s, with %s, and gets its mail from now on",
		a.Actor, t.Paint(Bold, a.Adopted), Count(a.Unread, "unread message"))
	t.peers().Field("Role", a.Role)
	t.Field("Channels", Shorten(strings.Join(a.Channels, ", "), 500))
	if a.LastText == nil && len(a.Open) == 0 {
		return
	}
	t.Printf("%s", Framing)
	if a.LastText != nil {
		t.Printf("Its last words:")
		t.Quote(Shorten(*a.LastText, maxLastWords))
	}
	if len(a.Open) == 0 {
		return
	}
	shown := a.Open[max(0, len(a.Open)-maxOpenThreads):]
	t.Printf("Open threads (%d of %d; * = unread). Read and answer them by id:", len(shown), len(a.Open))
	t.peers().Table(Each(shown, func(row Row) []string { return row.Cells(t) }))
}

// Ended is a session that the person has ended.
type Ended struct {
	Actor string `json:"actor"`
}

// Text writes one line.
func (e Ended) Text(t *Text) { t.Printf("ended the session of %s; its mail is kept", e.Actor) }
