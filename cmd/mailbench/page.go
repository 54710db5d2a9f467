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
	request, err := http.NewRequestWithContext(b.ctx, http.MethodGet, origin+"/api/events?brief=1", nil)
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

// pageTrial is the time from the start of `ui` until await has its overview.
func (b *bench) pageTrial(s site, await func(page, site) overview) trial {
	return func() time.Duration {
		start := time.Now()
		p := b.openPage(s.dir)
		defer p.close()
		await(p, s)
		return time.Since(start)
	}
}

// overview is a line of the page's stream. A brief one lists only the live agents, and has no version.
type overview struct {
	Version   string
	Brief     bool
	Offline   int
	Mailboxes []struct{}
}

// overview waits for the next overview, which must account for a site's mailboxes.
func (p page) overview(of site) overview {
	// A page that never sends one fails the group.
	giveUp := time.AfterFunc(5*time.Minute, p.hangUp)
	defer giveUp.Stop()
	var o overview
	// Lines without mailboxes show progress.
	for o.Mailboxes == nil && p.b.ok(nil) {
		p.b.ok(p.events.Decode(&o))
	}
	known := len(o.Mailboxes)
	if o.Brief {
		known += o.Offline
	}
	p.b.expect(known >= of.ended+len(liveTeam), "the page to know of every mailbox, not %d", known)
	return o
}

// wholeOverview waits for the next that is not brief.
func (p page) wholeOverview(of site) overview {
	for {
		o := p.overview(of)
		if !o.Brief || !p.b.ok(nil) {
			return o
		}
	}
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
