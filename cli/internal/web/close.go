package web

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"

	"git-mail/gitmail"
	"git-mail/refs"
)

// announcements is the folder in which each running server has a file.
const announcements = "ui.d"

// closeTimeout is how long a server has to answer a request to close.
const closeTimeout = 10 * time.Second

// announcement is enough to stop a server, and not to use it.
type announcement struct {
	Port     int
	CloseKey string
}

func (s *Server) announcementPath() string {
	return s.store.Repository().StatePath(announcements, strconv.Itoa(s.port())+".json")
}

// Announce lets [CloseAll] find the server.
func (s *Server) Announce() error {
	data, err := json.Marshal(announcement{Port: s.port(), CloseKey: s.closeKey})
	if err != nil {
		return err
	}
	return s.store.Repository().WriteState(s.announcementPath(), data)
}

// closeOnRequest frees the port before it answers, so that it can be taken again at once.
func (s *Server) closeOnRequest(w http.ResponseWriter, r *http.Request) error {
	if err := requireBearer(r, s.closeKey); err != nil {
		return err
	}
	defer s.stop()
	s.Close()
	w.WriteHeader(http.StatusNoContent)
	return http.NewResponseController(w).Flush()
}

// CloseAll stops the repository's servers and counts them. It clears away the
// files of those that were killed.
func CloseAll(ctx context.Context, repo *refs.Repo) (closed int, err error) {
	entries, _ := os.ReadDir(repo.StatePath(announcements))
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), ".json") {
			continue
		}
		path := repo.StatePath(announcements, entry.Name())
		stopped, failure := askToClose(ctx, path)
		if stopped {
			closed++
		} else if failure == nil {
			_ = os.Remove(path)
		}
		err = errors.Join(err, failure)
	}
	return closed, err
}

// askToClose reports false if the announced server is gone.
func askToClose(ctx context.Context, path string) (bool, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return false, nil
	}
	var a announcement
	if err := json.Unmarshal(data, &a); err != nil {
		return false, nil
	}
	ctx, cancel := context.WithTimeout(ctx, closeTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, origin(a.Port)+"/close", nil)
	if err != nil {
		return false, nil
	}
	request.Header.Set("Authorization", "Bearer "+a.CloseKey)
	// A bare transport uses no proxy and follows no redirect.
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	switch {
	case err == nil:
		return response.StatusCode == http.StatusNoContent, response.Body.Close()
	case errors.Is(ctx.Err(), context.DeadlineExceeded), errors.Is(err, os.ErrPermission):
		return false, gitmail.ErrBusy.Errorf("cannot reach the page on port %d: %w", a.Port, err).
			Hintf("interrupt 'git mail ui' where it runs")
	default:
		return false, ctx.Err()
	}
}
