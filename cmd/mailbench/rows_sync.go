package main

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	longHistory  = 200_000
	racingClones = 20
)

// link is two clones that have synced with one remote.
type link struct{ sender, receiver, remote string }

func syncRows(b *bench) {
	small := b.link(b.unreadMail(smallMailbox), false)
	large := b.link(b.unreadMail(largeMailbox), false)
	b.oneMessageRows(2, "beside "+number(largeMailbox), large, "at "+number(smallMailbox), small)
	project := b.fixture("long-history", func() string {
		dir := b.code(history{commits: longHistory, folders: 1})
		b.fill(dir, team, smallMailbox)
		return b.packAndIndex(dir)
	})
	beside := "beside " + number(longHistory) + " code commits, "
	b.oneMessageRows(0, beside+"by a remote for mail alone", b.link(project, false), "without", small)
	b.oneMessageRows(0, beside+"by the code's remote", b.link(project, true), "without", small)
	b.raceRow(small)
}

// link makes two copies of a fixture, and a remote that has their mail.
func (b *bench) link(fixture string, withCode bool) link {
	l := link{b.copyOf(fixture), b.copyOf(fixture), b.folder()}
	b.git(l.remote, "init", "--quiet", "--bare").run()
	if withCode {
		b.git(l.sender, "push", "--quiet", l.remote, "main").run()
	}
	b.sync(l.sender, l.remote, 0, len(b.ids(fixture)))
	b.sync(l.receiver, l.remote, 0, 0)
	return l
}

// sync is the trial of a sync that must move just so many messages.
func (b *bench) sync(dir, remote string, pulled, pushed int) time.Duration {
	var result struct{ Pulled, Pushed int }
	start := time.Now()
	b.mail(dir, "sync", remote, "--json").decode(&result)
	took := time.Since(start)
	asExpected := result.Pulled == pulled && result.Pushed == pushed
	b.expect(asExpected, "%d pulled and %d pushed, not %+v", pulled, pushed, result)
	return took
}

// oneMessageRows times the two halves of a message's journey. A limit of 0 sets no target.
func (b *bench) oneMessageRows(limit float64, where string, ours link, against string, other link) {
	body := sampleBody()
	for _, work := range []string{"pushing", "pulling"} {
		in := func(l link) trial {
			return func() time.Duration {
				b.send(l.sender, writer, body).run()
				pushTime := b.sync(l.sender, l.remote, 0, 1)
				pullTime := b.sync(l.receiver, l.remote, 1, 0)
				if work == "pushing" {
					return pushTime
				}
				return pullTime
			}
		}
		oursTime, otherTime := b.compare(b.fewer(3), in(ours), in(other))
		r := atMost(limit, fmt.Sprintf("`sync` %s one message, %s", work, where), oursTime, against, otherTime)
		if limit == 0 {
			r.target = ""
			r.verdict = ""
		}
		b.report(r)
	}
}

// raceRow has many clones each push a message for the same mailbox.
func (b *bench) raceRow(l link) {
	clones := make([]string, racingClones)
	for i := range clones {
		clones[i] = b.copyOf(l.receiver)
	}
	in := func(start func(*sync.WaitGroup, func())) trial {
		return func() time.Duration {
			for _, dir := range clones {
				b.mail(dir, "sync", l.remote).run()
				b.send(dir, writer, "Racing").run()
			}
			var wait sync.WaitGroup
			began := time.Now()
			for _, dir := range clones {
				start(&wait, func() { b.mail(dir, "sync", l.remote).run() })
			}
			wait.Wait()
			took := time.Since(began)
			b.sync(l.receiver, l.remote, racingClones, 0)
			return took
		}
	}
	runAndWait := func(_ *sync.WaitGroup, push func()) { push() }
	together, inTurn := b.compare(b.fewer(20), in((*sync.WaitGroup).Go), in(runAndWait))
	work := fmt.Sprintf("%d clones pushing at once, until the last is done", racingClones)
	r := atMost(0, work, together, "in turn", inTurn)
	r.target = ""
	r.verdict = ""
	b.report(r)
}

// mailboxSyncRows takes from each sync the time in which plain git lists the same refs, once at each end.
func mailboxSyncRows(b *bench) {
	const mailRefs = "refs/agent-mail/"
	body := sampleBody()
	sites := b.sites(fewMailboxes)
	pushes := make([][]time.Duration, len(sites))
	pulls := make([][]time.Duration, len(sites))
	var trials []trial
	for i, s := range sites {
		l := b.linkSite(s)
		listHere := b.git(l.sender, "for-each-ref", "--format=%(objectname) %(refname)", mailRefs)
		listThere := b.git(l.sender, "ls-remote", l.remote, mailRefs+"*")
		for _, list := range []command{listHere, listThere} {
			b.expect(strings.Count(list.run(), mailRefs) > s.ended, "git to list every mailbox")
		}
		trials = append(trials, func() time.Duration {
			b.send(l.sender, writer, body).run()
			pushes[i] = append(pushes[i], b.sync(l.sender, l.remote, 0, 1))
			pulls[i] = append(pulls[i], b.sync(l.receiver, l.remote, 1, 0))
			return listHere.time() + listThere.time()
		})
	}
	b.command(b.root, "sync").run()
	listings := b.warmMedians(b.fewer(3), trials...)
	report := func(verb string, samples [][]time.Duration) {
		var beyond []time.Duration
		for i, times := range samples {
			// The first is from the round that does not count.
			beyond = append(beyond, median(times[1:])-listings[i])
		}
		layout, few, many := worseLayout(beyond)
		listing := listings[2*slices.Index(layouts, layout)+1]
		work := fmt.Sprintf("`sync` %s one message, less `git ls-remote` and `git for-each-ref` (%s)",
			verb, duration(listing))
		b.report(atMost(2, atMany(work, layout), many, "at "+number(fewMailboxes), few))
	}
	report("pushing", pushes)
	report("pulling", pulls)
}

// linkSite gives a site a second clone and a remote, both with its layout of refs.
func (b *bench) linkSite(s site) link {
	l := link{sender: s.dir, receiver: b.site(s.ended, s.layout).dir, remote: b.folder()}
	b.git(l.remote, "init", "--quiet", "--bare").run()
	b.sync(l.sender, l.remote, 0, s.ended)
	b.packObjects(l.remote)
	b.sync(l.receiver, l.remote, 0, 0)
	for _, dir := range []string{l.sender, l.receiver, l.remote} {
		b.lay(dir, s.layout)
	}
	return l
}
