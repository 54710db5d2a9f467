package web

import (
	"bytes"
	"context"
	"slices"
	"strings"
	"time"

	"git-mail/cli/internal/view"
)

const (
	// maxAge bounds how late the page shows what only time brings about, such as that an agent is stalled.
	maxAge = time.Minute
	// The offline mailboxes take long to read, so each offlinePerAge of them may be shown later by maxAge.
	offlinePerAge = 1000
)

// latest is the last whole overview of one stream.
type latest struct {
	line []byte
	// livePart is what [overview.livePart] gave. Until keepUntil, the line serves while that is the same.
	livePart  []byte
	keepUntil time.Time
}

// refresh brings the line up to date, and says until when it holds if nothing is written.
func (s *Server) refresh(ctx context.Context, l *latest) (expires time.Time, err error) {
	now := s.store.Now()
	if now.Before(l.keepUntil) {
		var versioned overview
		versionErr := s.addVersion(ctx, &versioned)
		o, err := s.overview(ctx, true)
		o.Version = versioned.Version
		if versionErr == nil && err == nil && bytes.Equal(o.livePart(), l.livePart) {
			return o.expiry(now), nil
		}
	}
	o, err := s.overview(ctx, false)
	if err != nil {
		return now, err
	}
	l.livePart = o.livePart()
	l.keepUntil = now.Add(maxAge * time.Duration(o.Offline/offlinePerAge))
	l.line, err = o.line()
	return o.expiry(now), err
}

func (o overview) line() ([]byte, error) {
	var line bytes.Buffer
	err := view.WriteJSON(&line, o)
	return line.Bytes(), err
}

// livePart gives the version, and all that a brief overview has too.
func (o overview) livePart() []byte {
	live := []view.Backlog{}
	for _, mailbox := range o.Mailboxes {
		if mailbox.Online {
			live = append(live, mailbox)
		}
	}
	slices.SortFunc(live, func(a, b view.Backlog) int { return strings.Compare(a.Actor, b.Actor) })
	o.Mailboxes = live
	o.Channels = nil
	o.Brief = false
	// What fails here fails for the whole line too.
	part, _ := o.line()
	return part
}

// expiry gives the time at which an overview that was made now must be made again.
func (o overview) expiry(now time.Time) time.Time {
	expires := now.Add(maxAge)
	for _, request := range slices.Concat(o.Requests, o.Questions) {
		if request.Deadline.Before(expires) {
			expires = request.Deadline
		}
	}
	return expires
}
