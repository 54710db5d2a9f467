package main

import (
	"fmt"
	"slices"
)

const (
	smallMailbox = 1000
	largeMailbox = 100_000
	maxResident  = 50e6
)

// inbox is a mailbox ready to be measured.
type inbox struct {
	dir string
	// unread is the message that read and ack work on.
	unread string
}

// readStates are the ways in which a mailbox of n messages may have been read.
var readStates = []struct {
	name string
	make func(b *bench, n int) inbox
}{
	{"the newest 100 unread", func(b *bench, n int) inbox { return b.allReadBut(n, n-100, n) }},
	{"none read", func(b *bench, n int) inbox { return b.allUnread(b.unreadMail(n)) }},
	{"only the oldest unread", func(b *bench, n int) inbox { return b.allReadBut(n, 0, 1) }},
}

func (b *bench) allUnread(fixture string) inbox {
	ids := b.ids(fixture)
	return inbox{b.copyOf(fixture), ids[len(ids)/2]}
}

func (b *bench) allReadBut(n, first, end int) inbox {
	dir := b.copyOf(b.readMail(n))
	ids := b.ids(dir)
	if !b.expect(len(ids) == n, "%d messages in the fixture", n) {
		return inbox{dir: dir}
	}
	b.mark(dir, "unread", ids[first:end]...).run()
	b.expect(b.unread(dir) == end-first, "%d unread messages", end-first)
	return inbox{dir, ids[first]}
}

// everyday are the commands whose cost must not grow. Those that change the mailbox come last.
var everyday = []struct {
	name string
	args []string
	// unread is how the command changes the unread count. One that lowers it is given a message's id.
	unread int
}{
	{name: "status", args: []string{"status"}},
	{name: "inbox --limit 20", args: []string{"inbox", "--limit", "20"}},
	{name: "inbox --unread --limit 20", args: []string{"inbox", "--unread", "--limit", "20"}},
	{name: "threads --limit 20", args: []string{"threads", "--limit", "20"}},
	{name: "read", args: []string{"read"}, unread: -1},
	{name: "ack", args: []string{"ack"}, unread: -1},
	{name: "send", unread: 1},
}

// everydayRows sets each everyday command in large against the same in small.
func (b *bench) everydayRows(where string, large inbox, against string, small inbox) {
	body := sampleBody()
	peak := int64(0)
	for _, work := range everyday {
		in := func(box inbox) (prepare func(), c command) {
			args := slices.Concat(work.args, []string{"--actor", reader})
			switch {
			case work.args == nil:
				return func() {}, b.send(box.dir, writer, body)
			case work.unread < 0:
				return func() { b.mark(box.dir, "unread", box.unread).run() }, b.mail(box.dir, append(args, box.unread)...)
			default:
				return func() {}, b.mail(box.dir, args...)
			}
		}
		prepareLarge, inLarge := in(large)
		prepareSmall, inSmall := in(small)
		for _, box := range []inbox{large, small} {
			prepare, c := in(box)
			prepare()
			before := b.unread(box.dir)
			printed := c.run() != ""
			// A command that changes nothing shows its work by printing.
			worked := b.unread(box.dir) == before+work.unread && (printed || work.unread != 0)
			b.expect(worked, "`%s` to do its work", work.name)
		}
		largeTime, smallTime := b.compare(b.rounds, after(prepareLarge, inLarge.time), after(prepareSmall, inSmall.time))
		b.report(atMost(1.5, fmt.Sprintf("`%s`, %s", work.name, where), largeTime, against, smallTime))
		// Memory is measured often enough to include a save of the index. The small
		// mailbox runs the command too, so that both keep the same history.
		for range b.fewer(4) {
			prepareLarge()
			prepareSmall()
			peak = max(peak, inLarge.resident())
			inSmall.run()
		}
	}
	if peak > 0 {
		b.report(row{
			work:    "peak resident memory of those, " + where,
			ours:    megabytes(peak),
			target:  "< 50 MB",
			verdict: judge(peak < maxResident),
		})
	}
}

func (b *bench) largeSizes() []int {
	if b.million {
		return []int{largeMailbox, 1_000_000}
	}
	return []int{largeMailbox}
}

func scaleRows(b *bench) {
	for _, n := range b.largeSizes() {
		for _, state := range readStates {
			where := number(n) + " messages, " + state.name
			b.everydayRows(where, state.make(b, n), "at "+number(smallMailbox), state.make(b, smallMailbox))
			b.clear()
		}
	}
}

func crowdedRows(b *bench) {
	crowded := b.mailFixture("crowded", func() string {
		// Each commit adds itself, two trees and 97 blobs.
		dir := b.code(history{commits: 10_000, folders: 20, filesPerFolder: 97, tagsPerCommit: 5})
		b.fill(dir, team, smallMailbox)
		return b.packAndIndex(dir)
	})
	large := b.allUnread(crowded)
	small := b.allUnread(b.unreadMail(smallMailbox))
	b.everydayRows("beside 1,000,000 objects and 50,000 refs", large, "without", small)
}
