package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"
)

// These rows set git-mail against amq. Without amq they give git-mail's figures alone.

const (
	peerMessages = 10_000
	threadLength = 10
	senders      = 16
	looseObjects = 2000
)

// versus reports a row against the peer, whose trial is made only if there is a peer.
func (b *bench) versus(judged rule, target float64, work string, rounds int, ours trial, peer func() trial) {
	if b.peer == "" {
		b.report(row{work: work, ours: duration(b.medians(rounds, ours)[0]), against: "AMQ is not set"})
		return
	}
	oursTime, peerTime := b.compare(rounds, ours, peer())
	b.report(judged(target, work, oursTime, "amq", peerTime))
}

func senderName(i int) string { return "agent" + strconv.Itoa(i) }

// registeredRepo gives a repository in which everyone is registered.
func (b *bench) registeredRepo(others int) string {
	dir := b.repo()
	for _, name := range people(others) {
		b.mail(dir, "register", "--actor", name).run()
	}
	return dir
}

func people(others int) []string {
	names := []string{reader, writer}
	for i := range others {
		names = append(names, senderName(i))
	}
	return names
}

func (b *bench) amq(dir, verb string, args ...string) command {
	return b.command(dir, b.peer, append([]string{verb, "--root", "queue"}, args...)...)
}

func (b *bench) amqQueue(others int) string {
	dir := b.folder()
	b.amq(dir, "init", "--agents", strings.Join(people(others), ",")).run()
	return dir
}

func (b *bench) amqSend(dir, from, body string, more ...string) command {
	args := []string{"--json", "--me", from, "--to", reader, "--subject", "Measuring", "--body", body}
	return b.amq(dir, "send", append(args, more...)...)
}

// inUse gives the repository the loose objects of some days' work, and so all
// of the 256 folders that git keeps them in. A new one has yet to make those.
func (b *bench) inUse(dir string) string {
	paths := make([]string, looseObjects)
	files := b.folder()
	for i := range paths {
		paths[i] = filepath.Join(files, strconv.Itoa(i))
		b.ok(os.WriteFile(paths[i], []byte(paths[i]), 0o644))
	}
	list := b.file(func(out *bufio.Writer) { _, _ = out.WriteString(strings.Join(paths, "\n")) })
	b.git(dir, "hash-object", "-w", "--stdin-paths").from(list).run()
	b.command(dir, "sync").run()
	return dir
}

func sendRows(b *bench) {
	body := sampleBody()
	peer := func() trial { return b.amqSend(b.amqQueue(0), writer, body).time }
	b.versus(atMost, 0.8, "send", 5*b.rounds, b.send(b.inUse(b.registeredRepo(0)), writer, body).time, peer)
	b.versus(atMost, 0.8, "send, in a new repository", 5*b.rounds, b.send(b.registeredRepo(0), writer, body).time, peer)
	through := func(what string, start func(dir, actor string) server) {
		dir := b.inUse(b.registeredRepo(0))
		s := start(dir, writer)
		defer s.finish()
		send := func() time.Duration {
			// What the server does after its answer must not fall on amq's turn.
			defer time.Sleep(10 * time.Millisecond)
			return timed(func() { s.send(reader, body) })
		}
		b.versus(atMost, 0.5, "send through "+what, 5*b.rounds, send, peer)
		b.expect(b.unread(dir) == 5*b.rounds, "every message through %s to arrive", what)
	}
	through("the MCP server", func(dir, actor string) server {
		b.liveAs(dir, actor)
		return b.mcpServer(dir, actor, "claude-code")
	})
	through("the MCP server, which also does the hooks' work", func(dir, actor string) server {
		return b.mcpServer(dir, actor, "mailbench")
	})
	through("the bridge", func(dir, actor string) server {
		s := b.bridge(dir, actor)
		s.ask(map[string]any{"method": "working"}, &struct{}{})
		return s
	})
}

func lookupRows(b *bench) {
	body := sampleBody()
	dir := b.copyOf(b.mailFixture("mail-thread", func() string {
		dir := b.repo()
		b.fill(dir, team, peerMessages-threadLength+1)
		// The oldest message grows a thread.
		last := b.ids(dir)[0]
		for range threadLength - 1 {
			last = b.mail(dir, "reply", last, "--json", "--actor", writer, "--to", reader, "--body", body).id()
		}
		return b.packAndIndex(dir)
	}))
	size := " of " + number(peerMessages) + " messages"
	newest := b.mail(dir, "inbox", "--actor", reader, "--json", "--unread", "--limit", "20").listing(20)
	b.versus(fasterBy, 25, "newest 20 unread"+size, b.fewer(2), newest.time, func() trial {
		offset := strconv.Itoa(peerMessages - 20)
		return b.amq(b.amqMail(body), "list", "--me", reader, "--json", "--new", "--offset", offset).array(20).time
	})
	thread := b.mail(dir, "read", b.ids(dir)[0], "--actor", reader, "--json", "--thread", "--peek").listing(threadLength)
	b.versus(fasterBy, 25, "a thread of 10"+size, b.fewer(2), thread.time, func() trial {
		return b.amq(b.amqMail(body), "thread", "--id", "thread-0", "--json", "--include-body").array(threadLength).time
	})
}

// array is like listing for a command that prints a bare JSON array.
func (c command) array(n int) command {
	var items []any
	c.decode(&items)
	c.b.expect(len(items) == n, "%d items from the peer's %s, not %d", n, c.args[1], len(items))
	return c
}

func (b *bench) amqMail(body string) string {
	return b.fixture("amq", func() string {
		dir := b.amqQueue(0)
		atOnce(peerMessages/senders, func(sender, i int) {
			b.amqSend(dir, writer, body, "--thread", "thread-"+strconv.Itoa((i*senders+sender)/threadLength)).run()
		})
		return dir
	})
}

// atOnce has all the senders do something a number of times each, and gives the time for it all.
func atOnce(each int, do func(sender, i int)) time.Duration {
	var all sync.WaitGroup
	start := time.Now()
	for sender := range senders {
		all.Go(func() {
			for i := range each {
				do(sender, i)
			}
		})
	}
	all.Wait()
	return time.Since(start)
}

func wakeRow(b *bench) {
	body := sampleBody()
	dir := b.inUse(b.registeredRepo(0))
	ours := func() time.Duration {
		var id string
		watcher := b.mail(dir, "watch", "--actor", reader, "--json", "--include-existing", "--timeout", "60")
		took := b.wake(watcher, func() { id = b.send(dir, writer, body).id() })
		b.mark(dir, "ack", id).run()
		return took
	}
	b.versus(atMost, 0.5, "a send's start to the watcher's output", b.rounds, ours, func() trial {
		dir := b.amqQueue(0)
		return after(func() { b.amq(dir, "drain", "--me", reader).run() }, func() time.Duration {
			return b.wake(b.amq(dir, "watch", "--me", reader, "--json"), func() { b.amqSend(dir, writer, body).run() })
		})
	})
}

// wake starts a watcher, lets it fall idle, and gives the time from the start
// of send to the watcher's first output.
func (b *bench) wake(watcher command, send func()) time.Duration {
	cmd := watcher.cmd()
	pipe, err := cmd.StdoutPipe()
	if !b.ok(err) || !b.ok(cmd.Start()) {
		return 0
	}
	woken := make(chan time.Time, 1)
	go func() {
		out := bufio.NewReader(pipe)
		_, err := out.Peek(1)
		at := time.Now()
		b.expect(err == nil, "the watcher to print")
		_, _ = io.Copy(io.Discard, out)
		woken <- at
	}()
	time.Sleep(150 * time.Millisecond)
	start := time.Now()
	send()
	if !b.ok(nil) {
		_ = cmd.Process.Kill()
	}
	took := (<-woken).Sub(start)
	b.ok(cmd.Wait())
	b.expect(took > 0, "the watcher to be silent until the send")
	return took
}

func manySendersRow(b *bench) {
	body := sampleBody()
	const each = 20
	crowd := func(dir string, send func(dir, from string) command) trial {
		return func() time.Duration {
			return atOnce(each, func(sender, _ int) { send(dir, senderName(sender)).run() })
		}
	}
	rate := func(d time.Duration) string { return fmt.Sprintf("%.0f messages/s", senders*each/d.Seconds()) }
	dir := b.inUse(b.registeredRepo(senders))
	rounds := b.fewer(8)
	trials := []trial{crowd(dir, func(dir, from string) command { return b.send(dir, from, body) })}
	if b.peer != "" {
		peerSend := func(dir, from string) command { return b.amqSend(dir, from, body) }
		trials = append(trials, crowd(b.amqQueue(senders), peerSend))
	}
	times := b.medians(rounds, trials...)
	b.expect(b.unread(dir) == rounds*senders*each, "every message to arrive")
	r := row{work: "16 senders at once", against: "AMQ is not set"}
	if b.peer != "" {
		r = fasterBy(1.5, r.work, times[0], "amq", times[1])
		r.against = "amq: " + rate(times[1])
	}
	r.ours = rate(times[0])
	b.report(r)
}
