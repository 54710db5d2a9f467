package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// clone is a checkout with an origin of its own.
type clone struct{ dir, origin string }

// gitRows measures what the mail costs the user's own git commands.
func gitRows(b *bench) {
	project := b.fixture("project", func() string {
		dir := b.code(history{commits: 2000, folders: 100, filesPerFolder: 10})
		b.git(dir, "gc", "--quiet").run()
		return dir
	})
	pair := b.mailFixture("mail-pair", func() string {
		dir := b.repo()
		b.fill(dir, []string{writer}, largeMailbox)
		return b.packAndIndex(dir)
	})
	with := b.checkOut(b.copyOf(b.unreadMail(largeMailbox)), project)
	withPair := b.checkOut(b.copyOf(pair), project)
	without := b.checkOut(b.repo(), project)
	measure := func(with clone, note string, prepare func(clone), args ...string) {
		in := func(c clone) trial { return after(func() { prepare(c) }, b.git(c.dir, args...).time) }
		beside, alone := b.compare(2*b.rounds, in(with), in(without))
		work := fmt.Sprintf("`git %s` beside %s messages%s", strings.Join(args, " "), number(largeMailbox), note)
		b.report(atMost(1.2, work, beside, "without", alone))
	}
	idle := func(clone) {}
	commit := func(c clone) {
		next := b.git(c.origin, "commit-tree", "-p", "main", "-m", "More", "main^{tree}").run()
		b.git(c.origin, "update-ref", "refs/heads/main", next).run()
	}
	measure(with, "", idle, "status")
	measure(with, ", one new commit", commit, "fetch")
	measure(with, "", idle, "log", "--all", "-20")
	for _, c := range []clone{with, withPair, without} {
		b.git(c.dir, "commit-graph", "write", "--reachable").run()
	}
	// Git first walks every commit that is newer than the oldest ref, so the number of senders matters.
	measure(withPair, " from one sender", idle, "log", "--all", "-20", "--graph")
	measure(with, " from four senders", idle, "log", "--all", "-20", "--graph")
	measure(with, " from four senders", idle, "log", "--exclude=refs/agent-mail/*", "--all", "-20", "--graph")
}

// checkOut brings the project into a repository, and leaves it without a commit-graph.
func (b *bench) checkOut(dir, project string) clone {
	c := clone{dir, b.copyOf(project)}
	b.git(dir, "remote", "add", "origin", c.origin).run()
	b.git(dir, "fetch", "--quiet").run()
	b.git(dir, "reset", "--quiet", "--hard", "origin/main").run()
	b.git(dir, "pack-refs", "--all").run()
	b.ok(os.RemoveAll(filepath.Join(dir, ".git", "objects", "info", "commit-graph")))
	return c
}
