package main

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"time"
)

// page is a running `git mail ui` with its stream of events open, as a browser holds it.
type page struct {
	*process
	stream io.Closer
	events *json.Decoder
}

func (b *bench) openPage(dir string) page {
	p := page{process: b.mail(dir, "ui", "--no-open", "--json").start()}
	var printed struct{ URL string }
	if !p.read(&printed) {
		return p
	}
	origin, token, _ := strings.Cut(printed.URL, "/#token=")
	request, err := http.NewRequestWithContext(b.ctx, http.MethodGet, origin+"/api/events", nil)
	if !b.ok(err) {
		return p
	}
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request) //nolint:bodyclose // hangUp does that.
	if !b.ok(err) {
		return p
	}
	p.stream = response.Body
	p.events = json.NewDecoder(response.Body)
	b.expect(response.StatusCode == http.StatusOK, "the page's events, not %s", response.Status)
	return p
}

// overview waits for the next overview, and gives its version.
func (p page) overview() string {
	// A page that never sends one fails the group.
	giveUp := time.AfterFunc(5*time.Minute, p.hangUp)
	defer giveUp.Stop()
	for p.b.ok(nil) {
		var event struct {
			Version   string
			Mailboxes []struct{}
		}
		p.b.ok(p.events.Decode(&event))
		// Other lines show progress.
		if event.Version != "" {
			p.b.expect(len(event.Mailboxes) >= len(liveTeam), "the page to list the live agents")
			return event.Version
		}
	}
	return ""
}

func (p page) hangUp() {
	if p.stream != nil {
		_ = p.stream.Close()
	}
}

func (p page) close() {
	p.hangUp()
	p.kill()
}
