package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// hookRows measures what an agent pays on each tool call when there is no news.
func hookRows(b *bench) {
	b.hookRow("", b.registeredRepo(0))
	b.hookRow(", in a mailbox of "+number(largeMailbox), b.copyOf(b.readMail(largeMailbox)))
}

func (b *bench) hookRow(note, dir string) {
	session := b.newHooked(dir)
	b.mail(dir, "login", "--worktree", "--actor", reader).run()
	b.expect(strings.Contains(session.start().run(), reader), "the hook to greet a new session")
	afterTool := session.afterTool()
	b.expect(afterTool.run() == "", "the hook to have nothing to say")
	ours, git := b.compare(5*b.rounds, afterTool.time, b.git(dir, "rev-parse", "--git-dir").time)
	// A hook that fails is silent too, so check that this one works.
	id := b.send(dir, writer, "News").id()
	b.expect(strings.Contains(afterTool.run(), id), "the hook to tell of new mail")
	b.report(atMost(2.5, "`hook claude` with nothing to say"+note, ours, "`git rev-parse --git-dir`", git))
}

// idleWatchRow counts the watch's start-up too.
func idleWatchRow(b *bench) {
	const seconds = 10
	cmd := b.mail(b.registeredRepo(0), "watch", "--actor", reader, "--timeout", strconv.Itoa(seconds)).cmd()
	start := time.Now()
	err := cmd.Run()
	timedOut := cmd.ProcessState.ExitCode() == 1 && time.Since(start) >= seconds*time.Second
	if !b.expect(timedOut, "the watch to time out, not: %v", err) {
		return
	}
	used := cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	b.report(idleRow(fmt.Sprintf("CPU time of a `watch` that is idle for %d s", seconds), used, seconds*time.Second))
}

func idleRow(work string, used, period time.Duration) row {
	share := 100 * float64(used) / float64(period)
	return row{
		work: work, ours: duration(used),
		result: fmt.Sprintf("%.2f %% of a core", share), target: "≤ 0.5 %", verdict: judge(share <= 0.5),
	}
}

// idleMailboxesRows leaves a page and a watch open in each layout, all at once. At the usual number
// of rounds that is for over a minute, so that what they do once a minute counts. Their start does not.
func idleMailboxesRows(b *bench) {
	period := time.Duration(max(5, b.rounds*3/2)) * time.Second
	var sites []site
	for _, layout := range layouts {
		sites = append(sites, b.site(manyMailboxes, layout))
	}
	defer b.goLive(sites)()
	var pages, watches []*process
	var checks []func()
	for _, s := range sites {
		p := b.openPage(s.dir)
		defer p.close()
		version := p.wholeOverview(s).Version
		watch := b.mail(s.dir, "watch", "--actor", reader, "--json", "--timeout", "600").start()
		defer watch.kill()
		pages = append(pages, p.process)
		watches = append(watches, watch)
		checks = append(checks, func() {
			id := b.send(s.dir, writer, "News").id()
			var news json.RawMessage
			watch.read(&news)
			b.expect(strings.Contains(string(news), id), "the watch to tell of new mail")
			for b.ok(nil) && p.wholeOverview(s).Version == version {
				b.logf("the idle page had sent its overview again")
			}
		})
	}
	time.Sleep(2 * time.Second)
	used, isKnown := b.cpuDuring(period, slices.Concat(pages, watches))
	for _, check := range checks {
		check()
	}
	if !isKnown {
		return
	}
	for i, what := range []string{"an open page", "a `watch`"} {
		inLayouts := used[i*len(layouts):][:len(layouts)]
		most := slices.Max(inLayouts)
		work := fmt.Sprintf("CPU time of %s that is idle for %.0f s", what, period.Seconds())
		b.report(idleRow(atMany(work, layouts[slices.Index(inLayouts, most)]), most, period))
	}
}

// cpuDuring waits, and gives the CPU time that each process used meanwhile, where the system tells it.
func (b *bench) cpuDuring(period time.Duration, processes []*process) (used []time.Duration, isKnown bool) {
	soFar := func() (times []time.Duration) {
		for _, p := range processes {
			total, err := cpuTime(p.cmd.Process.Pid)
			if errors.Is(err, errors.ErrUnsupported) || !b.ok(err) {
				return nil
			}
			times = append(times, total)
		}
		return times
	}
	if !b.ok(nil) {
		return nil, false
	}
	before := soFar()
	if before == nil {
		return nil, false
	}
	select {
	case <-time.After(period):
	case <-b.ctx.Done():
	}
	used = soFar()
	for i := range used {
		used[i] -= before[i]
	}
	return used, used != nil
}
