package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

func indexPath(dir string) string {
	return filepath.Join(dir, ".git", "agent-mail", "index."+reader+".db")
}

func searchRow(b *bench) {
	const hits = largeMailbox / rareEvery
	dir := b.copyOf(b.unreadMail(largeMailbox))
	word := strings.ToLower(rareWord)
	search := b.mail(dir, "search", "--actor", reader, "--json", "--text", word).listing(hits)
	grep := b.git(dir, "log", "--format=%H", "-i", "--grep", word, "refs/agent-mail/"+reader)
	b.expect(len(strings.Fields(grep.run())) == hits, "git to find the same %d messages", hits)
	ours, git := b.compare(b.fewer(8), search.time, grep.time)
	b.report(fasterBy(20, "search for a rare word in "+number(largeMailbox)+" messages", ours, "`git log -i --grep`", git))
}

// rebuildRow calls a rebuild linear if a message costs at most half as much
// again in a mailbox ten times the size.
func rebuildRow(b *bench) {
	rebuild := func(n int) trial {
		dir := b.copyOf(b.unreadMail(n))
		return after(func() { b.ok(os.Remove(indexPath(dir))) }, func() time.Duration {
			start := time.Now()
			b.expect(b.unread(dir) == n, "%d unread messages after a rebuild", n)
			return time.Since(start)
		})
	}
	for _, n := range b.largeSizes() {
		large, small := b.compare(b.fewer(16*n/largeMailbox), rebuild(n), rebuild(n/10))
		b.report(atMost(1.5, "rebuilding the index of "+number(n)+" messages", large, "10 × that of "+number(n/10), 10*small))
	}
}

func sizeRows(b *bench) {
	dir := b.unreadMail(largeMailbox)
	each := func(size int64) string { return fmt.Sprintf("%d bytes a message", size/largeMailbox) }
	objects := b.size(dir, ".git", "objects")
	index := b.size(indexPath(dir))
	b.report(row{
		work: "`objects/` after gc, commit-graph included, " + number(largeMailbox) + " messages", ours: megabytes(objects),
		result: each(objects), target: "≤ 1,200", verdict: judge(objects <= 1200*largeMailbox),
	})
	b.report(row{work: "the recipient's index", ours: megabytes(index), result: each(index)})
}
