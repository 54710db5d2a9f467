package web

import (
	"bytes"
	"context"
	"net/http"
	"time"

	"git-mail/cli/internal/view"
)

// The pause between two updates gathers a burst of mail into one.
const (
	minPause = 100 * time.Millisecond
	maxPause = 2 * time.Second
)

// events writes the overview as a line of JSON, and again whenever it changes.
// Lines of progress come before one that has to wait for an index.
// A later failure ends the stream, and the page hears why when it asks again.
func (s *Server) events(w http.ResponseWriter, r *http.Request) error {
	ctx := r.Context()
	changes := s.store.Repository().Watch(ctx)
	var last []byte
	for {
		began := time.Now()
		var line []byte
		var err error
		sentProgress := s.progress.during(ctx, w, func() { line, err = s.overviewLine(ctx) })
		if err != nil {
			streaming := last != nil || sentProgress
			if streaming {
				return nil
			}
			return err
		}
		if sentProgress || !bytes.Equal(line, last) {
			if err := push(w, line); err != nil {
				return nil
			}
		}
		last = line
		// However busy the agents are, the page takes at most half a core from them.
		pause := min(max(minPause, time.Since(began)), maxPause)
		if err := waitFor(ctx, time.After(pause)); err != nil {
			return nil
		}
		if err := waitFor(ctx, changes); err != nil {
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

// waitFor waits for a value, and fails if ctx ends first.
func waitFor[T any](ctx context.Context, from <-chan T) error {
	select {
	case <-from:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
