package web

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"time"

	"git-mail/cli/internal/view"
	"git-mail/gitmail"
)

// overview is all that the page shows beside lists of mail.
type overview struct {
	Project  string `json:"project"`
	CanWrite bool   `json:"canWrite"`
	// Version changes whenever a ref moves.
	Version string `json:"version"`
	// Unread counts the person's own.
	Unread    int       `json:"unread"`
	Mailboxes []mailbox `json:"mailboxes"`
}

type mailbox struct {
	view.Agent
	UnreadTo       int        `json:"unreadTo"`
	UnreadCc       int        `json:"unreadCc"`
	OldestUnreadAt *time.Time `json:"oldestUnreadAt"`
	Stalled        bool       `json:"stalled"`
	ForUser        int        `json:"forUser"`
}

func (s *Server) overview(ctx context.Context) (overview, error) {
	// The version is read first, so that it is never ahead of what it describes.
	tips, err := s.store.Repository().List(ctx)
	if err != nil {
		return overview{}, s.store.Explain(err)
	}
	o := overview{
		Project: s.project(), CanWrite: s.canWrite, Mailboxes: []mailbox{},
		Version: fmt.Sprintf("%.8x", sha256.Sum256(fmt.Append(nil, tips))),
	}
	backlogs, err := s.monitor.Backlogs(ctx)
	for _, b := range backlogs {
		if b.Name == gitmail.User {
			o.Unread = b.UnreadTo + b.UnreadCc
		} else {
			o.Mailboxes = append(o.Mailboxes, mailbox{view.NewAgent(b.Agent), b.UnreadTo, b.UnreadCc, view.Optional(b.OldestUnreadAt), b.Stalled, b.ForUser})
		}
	}
	return o, err
}

func (s *Server) project() string {
	dir := s.store.Repository().CommonDir()
	if filepath.Base(dir) == ".git" {
		dir = filepath.Dir(dir)
	}
	return strings.TrimSuffix(filepath.Base(dir), ".git")
}

// minPause gathers a burst of mail into one update.
const minPause = 100 * time.Millisecond

// events writes the overview as a line of JSON, and again whenever it changes.
// A later failure ends the stream, and the page hears why when it asks again.
func (s *Server) events(w http.ResponseWriter, r *http.Request) error {
	ctx := r.Context()
	changes := s.store.Repository().Watch(ctx)
	var last []byte
	for {
		began := time.Now()
		line, err := s.overviewLine(ctx)
		if err != nil && last == nil {
			return err
		} else if err != nil || !bytes.Equal(line, last) && push(w, line) != nil {
			return nil
		}
		last = line
		// However busy the agents are, the page takes at most half a core from them.
		pause := time.After(min(max(minPause, time.Since(began)), 2*time.Second))
		if !received(ctx, pause) || !received(ctx, changes) {
			return nil
		}
	}
}

func (s *Server) overviewLine(ctx context.Context) ([]byte, error) {
	o, err := s.overview(ctx)
	if err != nil {
		return nil, err
	}
	var line bytes.Buffer
	err = view.WriteJSON(&line, o)
	return line.Bytes(), err
}

func push(w http.ResponseWriter, line []byte) error {
	w.Header().Set("Content-Type", "application/x-ndjson")
	if _, err := w.Write(line); err != nil {
		return err
	}
	return http.NewResponseController(w).Flush()
}

func received[T any](ctx context.Context, from <-chan T) bool {
	select {
	case <-from:
		return true
	case <-ctx.Done():
		return false
	}
}

type flow struct {
	From   string `json:"from"`
	To     string `json:"to"`
	Total  int    `json:"total"`
	Counts []int  `json:"counts"`
}

// maxFlows is more than the page can draw.
const maxFlows = 300

func (s *Server) traffic(r *http.Request) (any, error) {
	hours, err := number(r, "hours", 0, 100_000)
	if err != nil {
		return nil, err
	}
	traffic, err := s.monitor.Traffic(r.Context(), time.Duration(hours)*time.Hour)
	return map[string]any{
		"start": traffic.Start, "stepSeconds": traffic.Step.Seconds(), "flowCount": len(traffic.Flows),
		"flows": view.Each(traffic.Flows[:min(len(traffic.Flows), maxFlows)], func(f gitmail.Flow) flow { return flow(f) }),
	}, err
}
