package main

import (
	"slices"
	"strconv"
	"strings"
	"time"
)

// These rows set manyMailboxes against fewMailboxes. Each shows the layout of refs that does worse.

func (b *bench) reportFlat(work string, times []time.Duration) {
	layout, few, many := worseLayout(times)
	b.report(atMost(2, atMany(work, layout), many, "at "+number(fewMailboxes), few))
}

// mailboxReadRows measures each reader just after a send, so that no cache of the whole is up to date.
func mailboxReadRows(b *bench) {
	sites := b.sites(fewMailboxes)
	defer b.goLive(sites)()
	body := sampleBody()
	measure := func(work string, read func(s site, newest string)) {
		b.reportFlat(work, b.atEach(sites, func(s site) trial {
			return func() time.Duration {
				newest := b.send(s.dir, writer, body).id()
				return timed(func() { read(s, newest) })
			}
		}))
	}
	measure("`log --limit 20`", func(s site, newest string) {
		var list struct{ Items []struct{ ID string } }
		b.mail(s.dir, "log", "--json", "--limit", "20").decode(&list)
		hasNewest := slices.Contains(list.Items, struct{ ID string }{newest})
		b.expect(len(list.Items) == 20 && hasNewest, "the log to show 20 messages, with the newest")
	})
	measure("`agents --live`", func(s site, _ string) {
		b.mail(s.dir, "agents", "--live", "--json").listing(len(liveTeam))
	})
	measure("the overview in a terminal", func(s site, _ string) {
		screen := b.mail(s.dir).runInTerminal()
		isWhole := strings.Contains(screen, readerRole) && strings.Contains(screen, "offline")
		b.expect(isWhole, "the overview, not: %s", screen)
	})
	b.reportFlat("the start of `ui` to the page's first overview", b.atEach(sites, func(s site) trial {
		return after(func() { b.send(s.dir, writer, body).run() }, b.pageTrial(s, page.overview))
	}))
}

func mailboxSendRows(b *bench) {
	sites := b.sites(fewMailboxes)
	defer b.goLive(sites)()
	body := sampleBody()
	sendTo := func(s site, recipients int, args ...string) time.Duration {
		args = append(args, "--json", "--actor", writer, "--subject", "Measuring", "--body", body)
		var receipt struct{ To []string }
		took := timed(func() { b.mail(s.dir, args...).decode(&receipt) })
		b.expect(len(receipt.To) == recipients, "%d recipients, not %v", recipients, receipt.To)
		return took
	}
	measure := func(work string, recipients int, args ...string) {
		b.reportFlat(work, b.atEach(sites, func(s site) trial {
			return func() time.Duration { return sendTo(s, recipients, args...) }
		}))
	}
	b.mailboxHookRows(sites)
	measure("a send to a known name", 1, "send", "--to", reader)
	measure("a send to `role:`", 1, "send", "--to", "role:"+readerRole)
	measure("a send to `branch:`", len(liveTeam)-1, "send", "--to", "branch:main")
	measure("`broadcast --live`", len(liveTeam)-1, "broadcast", "--live")
	// This comes last, since it adds mailboxes.
	names := 0
	b.reportFlat("a send to a new name", b.atEach(sites, func(s site) trial {
		return func() time.Duration {
			names++
			return sendTo(s, 1, "send", "--to", "newcomer-"+strconv.Itoa(names))
		}
	}))
}

func (b *bench) mailboxHookRows(sites []site) {
	b.reportFlat("a tool hook with nothing to say", b.atEach(sites, func(s site) trial {
		hook := s.live[0].afterTool()
		// The first tells of the peers that have come since the session's start.
		hook.run()
		return func() time.Duration {
			var said string
			took := timed(func() { said = hook.run() })
			b.expect(said == "", "the hook to have nothing to say, not: %s", said)
			return took
		}
	}))
	b.reportFlat("a tool hook with news", b.atEach(sites, func(s site) trial {
		hook := s.live[0].afterTool()
		return func() time.Duration {
			id := b.send(s.dir, writer, "News").id()
			took := timed(func() { b.expect(strings.Contains(hook.run(), id), "the hook to tell of new mail") })
			b.mark(s.dir, "ack", id).run()
			return took
		}
	}))
	b.reportFlat("the hook that starts a session", b.atEach(sites, func(s site) trial {
		return func() time.Duration {
			session := b.newHooked(s.dir)
			hook := session.start()
			took := timed(func() { b.expect(strings.Contains(hook.run(), "You are "), "the hook to greet") })
			session.end().run()
			return took
		}
	}))
}
