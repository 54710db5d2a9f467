package main

import (
	"fmt"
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
