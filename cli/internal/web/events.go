package web

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"time"

	"git-mail/gitmail/claim"
)

// The pause between two updates gathers a burst of mail into one.
const (
	minPause = 100 * time.Millisecond
	maxPause = 2 * time.Second
)

// briefFrom is how many offline mailboxes make it worth showing the live ones ahead of them.
const briefFrom = 50

// events writes the overview as a line of JSON, and again whenever it changes.
// With ?brief=1 a brief one may come first.
// Lines of progress come before one that has to wait for an index.
// A later failure ends the stream, and the page hears why when it asks again.
func (s *Server) events(w http.ResponseWriter, r *http.Request) error {
	ctx := r.Context()
	changes := s.store.Repository().Watch(ctx)
	var current latest
	var last []byte
	if r.URL.Query().Get("brief") == "1" {
		last = s.pushBrief(ctx, w)
	}
	for {
		began := time.Now()
		// The stamp is taken first, so that it is never ahead of what it stands for.
		stamp := s.stamp()
		var expires time.Time
		var err error
		sentProgress := s.progress.during(ctx, w, func() { expires, err = s.refresh(ctx, &current) })
		if err != nil {
			streaming := last != nil || sentProgress
			if streaming {
				return nil
			}
			return err
		}
		if sentProgress || !bytes.Equal(current.line, last) {
			if err := push(w, current.line); err != nil {
				return nil
			}
		}
		last = current.line
		// However busy the agents are, the page takes at most half a core from them.
		pause := min(max(minPause, time.Since(began)), maxPause)
		if err := waitFor(ctx, time.After(pause)); err != nil {
			return nil
		}
		if err := s.awaitChange(ctx, changes, stamp, expires); err != nil {
			return nil
		}
	}
}

// pushBrief gives the line that it pushed, or nil. It leaves a failure for the whole overview to meet.
func (s *Server) pushBrief(ctx context.Context, w http.ResponseWriter) []byte {
	o, err := s.overview(ctx, true)
	if err != nil || o.Offline < briefFrom {
		return nil
	}
	line, err := o.line()
	if err != nil {
		return nil
	}
	_ = push(w, line)
	return line
}

// stamp stays the same while only time can change the overview. It is "" where that cannot be told.
func (s *Server) stamp() string {
	team := s.monitor.Stamp()
	claims, err := claim.List(s.store, claim.Paths{})
	if team == "" || err != nil {
		return ""
	}
	return team + fmt.Sprint(claims)
}

// awaitChange waits until an overview that was made at a stamp may be out of date.
func (s *Server) awaitChange(ctx context.Context, changes <-chan struct{}, stamp string, expires time.Time) error {
	for {
		if err := waitFor(ctx, changes); err != nil {
			return err
		}
		if stamp == "" || s.stamp() != stamp || s.store.Now().After(expires) {
			return nil
		}
	}
}

func push(w http.ResponseWriter, line []byte) error {
	w.Header().Set("Content-Type", "application/x-ndjson")
	if _, err := w.Write(line); err != nil {
		return err
	}
	return http.NewResponseController(w).Flush()
}

// waitFor waits for a value, and fails if ctx ends first.
func waitFor[T any](ctx context.Context, from <-chan T) error {
	select {
	case <-from:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
