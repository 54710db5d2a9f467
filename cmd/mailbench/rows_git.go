package main

import (
	"os"
	"path/filepath"
)

func init() { addGroup(80, "git", gitRows) }

// clone is a checkout with an origin of its own.
type clone struct{ dir, origin string }

// gitRows measures what the mail costs the user's own git commands.
func gitRows(b *bench) {
	project := b.fixture("project", func() string {
		dir := b.code(history{commits: 2000, folders: 100, filesPerFolder: 10})
		b.git(dir, "gc", "--quiet").run()
		return dir
	})
	with, without := b.checkOut(b.copyOf(b.unreadMail(largeMailbox)), project), b.checkOut(b.repo(), project)
	measure := func(note string, prepare func(clone), args ...string) {
		in := func(c clone) trial { return after(func() { prepare(c) }, b.git(c.dir, args...).time) }
		beside, alone := b.compare(b.rounds, in(with), in(without))
		b.report(atMost(1.2, note+", beside "+number(largeMailbox)+" messages", beside, "without", alone))
	}
	idle := func(clone) {}
	commit := func(c clone) {
		next := b.git(c.origin, "commit-tree", "-p", "main", "-m", "More", "main^{tree}").run()
		b.git(c.origin, "update-ref", "refs/heads/main", next).run()
	}
	measure("`git status`", idle, "status")
	measure("`git fetch` of one commit", commit, "fetch")
	measure("`git log --all -20`", idle, "log", "--all", "-20")
	for _, c := range []clone{with, without} {
		b.git(c.dir, "commit-graph", "write", "--reachable").run()
	}
	measure("`git log --all -20 --graph` with a commit-graph", idle, "log", "--all", "-20", "--graph")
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
