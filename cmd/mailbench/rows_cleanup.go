package main

import (
	"fmt"
	"slices"
	"sync"
	"time"
)

// allMailboxesRows measures the commands that list or change every mailbox, while another agent sends.
func allMailboxesRows(b *bench) {
	sites := b.sites(someMailboxes)
	end := b.goLive(sites)
	b.reportLinear("the start of `ui` to the page's whole overview", b.atEach(sites, func(s site) trial {
		return after(func() { b.send(s.dir, writer, "News").run() }, b.pageTrial(s, page.wholeOverview))
	}))
	b.linearRows("`agents`", func(beside *sendLoop) []time.Duration {
		return b.atEach(sites, func(s site) trial {
			list := b.mail(s.dir, "agents", "--json")
			return func() time.Duration {
				return beside.time(s.dir, func() { list.listing(s.ended + len(liveTeam)) })
			}
		})
	})
	b.cleanUpRows("retire", sites)
	end()
	sites = b.sites(someMailboxes)
	defer b.goLive(sites)()
	b.cleanUpRows("delete", sites)
}

// cleanUpRows runs only once at each site, since that leaves just the live mailboxes.
func (b *bench) cleanUpRows(verb string, sites []site) {
	// The fixtures may be new.
	time.Sleep(2 * time.Second)
	b.linearRows(fmt.Sprintf("`mailbox %s --inactive`", verb), func(beside *sendLoop) (times []time.Duration) {
		for _, s := range sites {
			var result struct{ Retired, Deleted []string }
			cleanUp := b.mail(s.dir, "mailbox", verb, "--json", "--inactive", "1")
			times = append(times, beside.time(s.dir, func() { cleanUp.decode(&result) }))
			gone := len(result.Retired) + len(result.Deleted)
			b.expect(gone == s.ended, "to %s %d mailboxes, not %d", verb, s.ended, gone)
			b.mail(s.dir, "agents", "--json").listing(len(liveTeam))
		}
		return times
	})
}

func (b *bench) reportLinear(work string, times []time.Duration) {
	const factor = manyMailboxes / someMailboxes
	layout, some, many := worseLayout(times)
	against := fmt.Sprintf("%d × that of %d", factor, someMailboxes)
	b.report(atMost(1.5, atMany(work, layout), many, against, factor*some))
}

// linearRows reports on the times that measure gives, one for each of [bench.sites], and on the sends beside them.
func (b *bench) linearRows(work string, measure func(beside *sendLoop) []time.Duration) {
	loop := &sendLoop{b: b, body: sampleBody()}
	b.reportLinear(work, measure(loop))
	b.report(row{
		work: "the slowest send beside that " + work, ours: duration(slices.Max(loop.times)),
		result: fmt.Sprintf("%d of %s failed", loop.failed, number(len(loop.times))),
		target: "none fails", verdict: judge(loop.failed == 0),
	})
}

// sendLoop is an agent that sends again and again while something else is timed.
type sendLoop struct {
	b      *bench
	body   string
	times  []time.Duration
	failed int
}

// time gives the time that work takes beside the loop, which sends at least once.
func (l *sendLoop) time(dir string, work func()) time.Duration {
	// The pause leaves the work its share of the write lock and of the cores.
	const pause = 20 * time.Millisecond
	expected := l.b.unread(dir)
	done := make(chan struct{})
	var sending sync.WaitGroup
	sending.Go(func() {
		for {
			if l.send(dir) {
				expected++
			}
			select {
			case <-done:
				return
			case <-time.After(pause):
			}
		}
	})
	took := timed(work)
	close(done)
	sending.Wait()
	l.b.expect(l.b.unread(dir) >= expected, "every message that was sent to arrive")
	return took
}

// send reports whether it succeeded. A failure is a miss, and no fault of the benchmark's.
func (l *sendLoop) send(dir string) bool {
	start := time.Now()
	out, err := l.b.send(dir, writer, l.body).cmd().CombinedOutput()
	l.times = append(l.times, time.Since(start))
	if err != nil {
		l.failed++
		l.b.logf("a send failed: %v: %s", err, out)
	}
	return err == nil
}
