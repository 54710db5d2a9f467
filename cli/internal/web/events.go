package web

import (
	"bytes"
	"context"
	"net/http"
	"time"

	"git-mail/cli/internal/view"
)

// minPause gathers a burst of mail into one update.
const minPause = 100 * time.Millisecond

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
		pushed := s.progress.during(ctx, w, func() { line, err = s.overviewLine(ctx) })
		if err != nil && last == nil && !pushed {
			return err
		} else if err != nil || (pushed || !bytes.Equal(line, last)) && push(w, line) != nil {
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
