package main

import (
	"bufio"
	"fmt"
)

// history describes a made-up project. Each commit rewrites the files of one folder.
type history struct{ commits, folders, filesPerFolder, tagsPerCommit int }

// code gives a repository with that history on main, not checked out.
func (b *bench) code(h history) string {
	const start = 1_700_000_000
	dir := b.folder()
	b.git(dir, "init", "--quiet").run()
	stream := b.file(func(out *bufio.Writer) {
		for i := 1; i <= h.commits; i++ {
			_, _ = fmt.Fprintf(out, "commit refs/heads/main\nmark :%d\n", i)
			_, _ = fmt.Fprintf(out, "committer Bench <bench@example.com> %d +0000\n", start+60*i)
			_, _ = out.WriteString(importData(fmt.Sprintf("Change %d\n", i)))
			for file := range h.filesPerFolder {
				_, _ = fmt.Fprintf(out, "M 100644 inline part%d/file%d.txt\n", i%h.folders, file)
				_, _ = out.WriteString(importData(fmt.Sprintf("file %d as of change %d\n", file, i)))
			}
			for tag := range h.tagsPerCommit {
				_, _ = fmt.Fprintf(out, "reset refs/tags/build-%d-%d\nfrom :%d\n", i, tag, i)
			}
		}
	})
	b.git(dir, "fast-import", "--quiet").from(stream).run()
	return dir
}

// importData gives text as `git fast-import` takes it.
func importData(text string) string { return fmt.Sprintf("data %d\n%s\n", len(text), text) }
