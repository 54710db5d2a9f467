package web

import (
	"bytes"
	"context"
	"net/http"
	"sync/atomic"
	"time"

	"git-mail/cli/internal/view"
	"git-mail/gitmail"
)

const progressEvery = 200 * time.Millisecond

// Progress carries a store's reports to the pages that wait for it.
type Progress struct {
	latest atomic.Pointer[gitmail.Progress]
}

// Report is for [gitmail.WithProgress].
func (p *Progress) Report(report gitmail.Progress) { p.latest.Store(&report) }

// during runs work, and meanwhile pushes a line for each newer report.
func (p *Progress) during(ctx context.Context, w http.ResponseWriter, work func()) (pushed bool) {
	ctx, finish := context.WithCancel(ctx)
	before := p.latest.Load()
	outcome := make(chan bool)
	go func() { outcome <- p.relay(ctx, w, before) }()
	defer func() {
		finish()
		pushed = <-outcome
	}()
	work()
	return
}

func (p *Progress) relay(ctx context.Context, w http.ResponseWriter, last *gitmail.Progress) (pushed bool) {
	for {
		if err := waitFor(ctx, time.After(progressEvery)); err != nil {
			return pushed
		}
		report := p.latest.Load()
		if report == last {
			continue
		}
		var line bytes.Buffer
		_ = view.WriteJSON(&line, map[string]any{"task": report.Task, "done": report.Done, "total": report.Total})
		_ = push(w, line.Bytes())
		last = report
		pushed = true
	}
}
