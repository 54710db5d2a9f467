package main

import (
	"bufio"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// fixture gives the folder of that name, which must not be changed. If it is
// not there, build makes it and gives the folder that it made it in.
func (b *bench) fixture(name string, build func() string) string {
	dir := filepath.Join(b.fixtures, name)
	if _, err := os.Stat(dir); err != nil && b.ok(nil) {
		b.logf("making %s", name)
		built := build()
		if b.ok(nil) {
			b.ok(os.Rename(built, dir))
		}
	}
	return dir
}

// copyOf gives a copy of a repository that may be changed. Git never changes an
// object file, so those are linked.
func (b *bench) copyOf(source string) string {
	dir := b.folder()
	b.ok(filepath.WalkDir(source, func(path string, entry fs.DirEntry, err error) error {
		relative := strings.TrimPrefix(path, source)
		target := filepath.Join(dir, relative)
		switch {
		case err != nil:
			return err
		case entry.IsDir():
			return os.MkdirAll(target, 0o755)
		case strings.Contains(filepath.ToSlash(relative), "/objects/"):
			return os.Link(path, target)
		default:
			return copyFile(path, target)
		}
	}))
	return dir
}

func copyFile(from, to string) error {
	in, err := os.Open(from)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := os.Create(to)
	if err != nil {
		return err
	}
	size, err := io.Copy(out, in)
	// Otherwise the first command to flush a large file would pay for the copy.
	if err == nil && size > 64<<10 {
		err = out.Sync()
	}
	return errors.Join(err, out.Close())
}

// file gives the path of a new file, flushed, that write has filled. The writer
// keeps its first error.
func (b *bench) file(write func(*bufio.Writer)) string {
	path := filepath.Join(b.folder(), "input")
	file, err := os.Create(path)
	if b.ok(err) {
		out := bufio.NewWriterSize(file, 1<<20)
		write(out)
		b.ok(errors.Join(out.Flush(), file.Sync(), file.Close()))
	}
	return path
}

// size gives the bytes in all the files that match a pattern, or that lie under a match.
func (b *bench) size(pattern ...string) (total int64) {
	matches, err := filepath.Glob(filepath.Join(pattern...))
	b.ok(err)
	b.expect(len(matches) > 0, "%s to exist", filepath.Join(pattern...))
	for _, match := range matches {
		b.ok(filepath.Walk(match, func(_ string, info fs.FileInfo, err error) error {
			if err == nil && !info.IsDir() {
				total += info.Size()
			}
			return err
		}))
	}
	return total
}
