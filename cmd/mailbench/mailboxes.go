package main

import (
	"fmt"
	"strings"
	"sync"
	"time"
)

// The numbers of sessions that have come and gone in a repository. Each left a mailbox and one message.
const (
	fewMailboxes  = 100
	someMailboxes = 500
	manyMailboxes = 5000
)

// liveTeam are the live sessions beside those mailboxes. The reader has readerRole.
var liveTeam = []string{reader, writer, "eli"}

const readerRole = "reviewer"

// layouts are the states that refs may be in.
var layouts = []string{"loose", "packed"}

// endedSessions gives the fixture in which n sessions have ended. Its objects are packed, and its refs are loose.
func (b *bench) endedSessions(n int) string {
	return b.fixture(fmt.Sprintf("sessions-%d", n), func() string {
		const together = 4
		dir := b.repo()
		for _, actor := range liveTeam {
			b.mail(dir, "register", "--actor", actor).run()
		}
		b.mail(dir, "register", "--actor", reader, "--role", readerRole).run()
		var all sync.WaitGroup
		for range together {
			all.Go(func() { b.comeAndGo(dir, n/together) })
		}
		all.Wait()
		b.packObjects(dir)
		b.mail(dir, "log", "--json", "--limit", "20").listing(20)
		b.mail(dir, "agents", "--json").listing(n + len(liveTeam))
		return dir
	})
}

// packObjects runs a gc that leaves the refs as they are.
func (b *bench) packObjects(dir string) {
	b.git(dir, "-c", "gc.packRefs=false", "gc", "--quiet").run()
}

// comeAndGo runs n sessions in turn. Each gets an automatic name, writes to the one before it, and ends.
func (b *bench) comeAndGo(dir string, n int) {
	text := newProse(n)
	previous := reader
	for range n {
		s := b.bridge(dir, "")
		name, _, _ := strings.Cut(s.mail(map[string]any{"action": "status"}), ":")
		s.send(previous, text.text(bodySize))
		s.ask(map[string]any{"method": "end", "reason": "quit"}, &struct{}{})
		s.finish()
		previous = name
	}
}

// site is a copy of such a fixture.
type site struct {
	dir    string
	ended  int
	layout string
	// live are the sessions of the liveTeam, once started.
	live []hooked
}

// sites gives, for each layout, a site with few ended sessions and then one with manyMailboxes.
func (b *bench) sites(few int) []site {
	var sites []site
	for _, layout := range layouts {
		sites = append(sites, b.site(few, layout), b.site(manyMailboxes, layout))
	}
	return sites
}

func (b *bench) site(ended int, layout string) site {
	s := site{dir: b.copyOf(b.endedSessions(ended)), ended: ended, layout: layout}
	b.lay(s.dir, layout)
	return s
}

// lay brings a repository's loose refs into a layout.
func (b *bench) lay(dir, layout string) {
	if layout == "packed" {
		b.git(dir, "pack-refs", "--all").run()
	}
}

// goLive starts the liveTeam at each site, and gives the function that ends its sessions.
func (b *bench) goLive(sites []site) (end func()) {
	for i, s := range sites {
		for _, actor := range liveTeam {
			sites[i].live = append(sites[i].live, b.liveAs(s.dir, actor))
		}
	}
	// Otherwise the first commands to flush would pay for the copies.
	b.command(b.root, "sync").run()
	return func() {
		for _, s := range sites {
			for _, session := range s.live {
				session.end().run()
			}
		}
	}
}

// atEach gives the median of a trial at each site.
func (b *bench) atEach(sites []site, at func(site) trial) []time.Duration {
	var trials []trial
	for _, s := range sites {
		trials = append(trials, at(s))
	}
	return b.warmMedians(b.fewer(2), trials...)
}

// worseLayout takes a time for each of [bench.sites], and gives those of the layout in which it grows more.
func worseLayout(times []time.Duration) (layout string, few, many time.Duration) {
	growth := func(i int) float64 { return float64(times[2*i+1]) / float64(times[2*i]) }
	worst := 0
	for i := range layouts {
		if growth(i) > growth(worst) {
			worst = i
		}
	}
	return layouts[worst], times[2*worst], times[2*worst+1]
}

func atMany(work, layout string) string {
	return fmt.Sprintf("%s, %s mailboxes, %s", work, number(manyMailboxes), layout)
}
