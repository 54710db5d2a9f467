package main

import (
	"bufio"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"git-mail/refs"
)

func batchRow(b *bench) {
	input := b.batchFile(team, 0, largeMailbox)
	empty := func() string {
		dir := b.folder()
		b.git(dir, "init", "--quiet").run()
		return dir
	}
	tips := func(dir string) string { return b.git(dir, "for-each-ref", "refs/agent-mail/").run() }
	model := empty()
	b.mail(model, "send", "--batch", input).run()
	b.expect(b.unread(model) == largeMailbox, "the whole batch to arrive")
	stream := b.importStream(model)
	ours, git := b.compare(b.fewer(16), func() time.Duration {
		dir := empty()
		defer os.RemoveAll(dir)
		return b.mail(dir, "send", "--batch", input).time()
	}, func() time.Duration {
		dir := empty()
		defer os.RemoveAll(dir)
		took := b.git(dir, "fast-import", "--quiet", "--active-branches=16").from(stream).time()
		b.expect(tips(dir) == tips(model), "fast-import to make the very same commits")
		return took
	})
	b.report(atMost(2, "`send --batch` of "+number(largeMailbox)+" messages", ours, "`git fast-import`", git))
}

// importStream gives the input from which `git fast-import` makes a repository's
// mail again. Unlike that of fast-export, it keeps each mailbox on its own
// branch, so that fast-import never has to read a commit back.
func (b *bench) importStream(dir string) string {
	ids := b.file(func(out *bufio.Writer) {
		b.git(dir, "rev-list", "--reverse", "--topo-order", "--all").runTo(out)
	})
	rest := b.git(dir, "cat-file", "--batch=%(objectname) %(objectsize)").from(ids).run()
	marks := map[refs.ID]int{}
	trees := map[string]refs.ID{}
	return b.file(func(out *bufio.Writer) {
		for rest != "" {
			header, tail, _ := strings.Cut(rest, "\n")
			id, length, _ := strings.Cut(header, " ")
			size, _ := strconv.Atoi(length)
			commit, err := refs.ParseCommit([]byte(tail[:size]))
			if !b.ok(err) {
				return
			}
			rest = strings.TrimPrefix(tail[size:], "\n")
			mark := len(marks) + 1
			marks[refs.ID(id)] = mark
			ref := "refs/heads/message"
			if _, name, isEntry := strings.Cut(commit.Message, "\nMailbox: "); isEntry {
				name, _, _ = strings.Cut(name, "\n")
				ref = "refs/agent-mail/" + name
			} else {
				_, _ = fmt.Fprintf(out, "reset %s\n", ref)
			}
			_, _ = fmt.Fprintf(out, "commit %s\nmark :%d\n", ref, mark)
			_, _ = fmt.Fprintf(out, "author %s\ncommitter %s\n", identity(commit.Author), identity(commit.Committer))
			_, _ = out.WriteString(importData(commit.Message))
			if len(commit.Parents) == 2 {
				_, _ = fmt.Fprintf(out, "merge :%d\n", marks[commit.Parents[1]])
			}
			if trees[ref] != commit.Tree {
				trees[ref] = commit.Tree
				for name := range strings.FieldsSeq(b.git(dir, "ls-tree", "--name-only", id).run()) {
					var content strings.Builder
					b.git(dir, "cat-file", "blob", id+":"+name).runTo(&content)
					_, _ = fmt.Fprintf(out, "M 100644 inline %s\n%s", name, importData(content.String()))
				}
			}
		}
	})
}

func identity(s refs.Signature) string {
	return fmt.Sprintf("%s <%s> %d +0000", s.Name, s.Email, s.Time)
}
