package main

import (
	"fmt"
	"slices"
	"time"
)

const formatMailboxes = 400

// repoFormat is a kind of repository, and how many times as long it may take as one with SHA-1 and file refs.
type repoFormat struct {
	name string
	// flags are for `git init`.
	flags                []string
	readLimit, sendLimit float64
}

const (
	reftableFlag = "--ref-format=reftable"
	sha256Flag   = "--object-format=sha256"
)

var repoFormats = []repoFormat{
	{"reftable", []string{reftableFlag}, 1.3, 1.8},
	{"reftable and SHA-256", []string{reftableFlag, sha256Flag}, 1.3, 1.8},
	{"SHA-256 and file refs", []string{sha256Flag}, 1.2, 1.2},
	{"`core.sharedRepository`", []string{"--shared=group"}, 1.2, 1.2},
}

// formatRows measures the readers just after a send.
func formatRows(b *bench) {
	body := sampleBody()
	hasReftable := b.git(b.folder(), "init", "--quiet", reftableFlag).cmd().Run() == nil
	for _, format := range repoFormats {
		if !hasReftable && slices.Contains(format.flags, reftableFlag) {
			b.report(row{work: "send, `inbox` and `log`, with " + format.name, against: "this git has no reftable"})
			continue
		}
		ours := b.formatRepo(format.flags)
		// Each has a usual one of its own, so that both keep the same history.
		usual := b.formatRepo(usualFlags(hasReftable))
		measure := func(limit float64, work string, in func(dir string) trial) {
			times := b.warmMedians(b.rounds, in(ours), in(usual))
			work = fmt.Sprintf("%s, %d mailboxes, with %s", work, formatMailboxes, format.name)
			b.report(atMost(limit, work, times[0], "SHA-1 and file refs", times[1]))
		}
		listing := func(args ...string) func(string) trial {
			return func(dir string) trial {
				list := b.mail(dir, append(args, "--json", "--limit", "20")...).listing(20)
				return after(func() { b.send(dir, writer, body).run() }, list.time)
			}
		}
		measure(format.readLimit, "`inbox --limit 20`", listing("inbox", "--actor", reader))
		measure(format.readLimit, "`log --limit 20`", listing("log"))
		measure(format.sendLimit, "send", func(dir string) trial {
			return func() time.Duration {
				before := b.unread(dir)
				took := b.send(dir, writer, body).time()
				b.expect(b.unread(dir) == before+1, "the message to arrive")
				return took
			}
		})
	}
}

// usualFlags ask for SHA-1 and file refs, whatever git's defaults are.
func usualFlags(hasReftable bool) []string {
	if hasReftable {
		return []string{"--object-format=sha1", "--ref-format=files"}
	}
	return nil
}

// formatRepo gives a repository with formatMailboxes and the reader's, after gc and some days' work.
func (b *bench) formatRepo(flags []string) string {
	dir := b.repo(flags...)
	b.mail(dir, "send", "--json", "--batch", b.crowdFile(crowd{messages: 2000, mailboxes: formatMailboxes})).run()
	b.fill(dir, team, 100)
	return b.inUse(b.packAndIndex(dir))
}
