package setup

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"git-mail/cli/internal/worktree"
	"git-mail/gitmail"
)

// errSettings is the code of a settings file that setup cannot change.
const errSettings gitmail.Code = "unusable_settings"

const maxFileSize = 64 << 20

func leftAlone(path string, cause error) error {
	return errSettings.Errorf("left %s alone: %w", path, cause).
		Hintf("put that right and run this again, or edit the file by hand")
}

// file is a file as it was read.
type file struct {
	// target is the path with its links followed.
	target  string
	content []byte
	// info is nil if there is no such file.
	info fs.FileInfo
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// resolve follows the links in as much of a path as exists.
func resolve(path string) (string, error) {
	parent := filepath.Dir(path)
	if !exists(path) && parent != path {
		dir, err := resolve(parent)
		return filepath.Join(dir, filepath.Base(path)), err
	}
	target, err := filepath.EvalSymlinks(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("the link %s leads nowhere", path)
	}
	return target, err
}

func (r *run) read(path string) (f file, err error) {
	f.target, err = resolve(path)
	if err != nil {
		return f, err
	}
	// A cloned project's links must not steer a write to some other file of the user's.
	if r.Project {
		if _, ok := worktree.Local(r.Repo, f.target); !ok {
			return f, fmt.Errorf("a link leads from it out of the worktree, to %s", f.target)
		}
	}
	f.info, err = os.Stat(f.target)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return f, nil
	case err != nil:
		return f, err
	case !f.info.Mode().IsRegular():
		return f, errors.New("it is not a plain file")
	case f.info.Size() > maxFileSize:
		return f, fmt.Errorf("it is larger than %d MiB", maxFileSize>>20)
	}
	f.content, err = os.ReadFile(f.target)
	return f, err
}

// change edits a file, and reports whether that made a difference. Harnesses
// write to their settings too, so it starts again if the file changes under it.
func (r *run) change(path string, apply edit) (bool, error) {
	for range 5 {
		before, err := r.read(path)
		if err != nil {
			return false, err
		}
		content, err := apply(before.content)
		switch {
		case err != nil, bytes.Equal(content, before.content):
			return false, err
		case before.info != nil && before.info.Mode()&0o200 == 0:
			return false, errors.New("it is read-only")
		case r.DryRun:
			return true, nil
		}
		err = r.write(path, before, content)
		if !errors.Is(err, errChanged) {
			return err == nil, err
		}
	}
	return false, errChanged
}

var errChanged = errors.New("another program keeps changing it")

// write replaces a file in one step, keeping its mode and any link to it. It
// removes a file that is left empty, unless the path is a link.
func (r *run) write(path string, before file, content []byte) error {
	if len(content) == 0 {
		info, err := os.Lstat(path)
		if err == nil && info.Mode().IsRegular() {
			if err := os.Remove(path); err != nil {
				return err
			}
			return r.prune(filepath.Dir(path))
		}
		if strings.HasPrefix(filepath.Ext(path), ".json") {
			content = []byte("{}\n")
		}
	}
	if err := os.MkdirAll(filepath.Dir(before.target), 0o777); err != nil {
		return err
	}
	temp := before.target + "." + rand.Text()[:8] + ".tmp"
	defer os.Remove(temp)
	if err := writeLike(temp, content, before.info); err != nil {
		return err
	}
	now, err := r.read(path)
	if err != nil {
		return err
	}
	if !bytes.Equal(now.content, before.content) {
		return errChanged
	}
	return os.Rename(temp, before.target)
}

// writeLike makes a flushed file with the mode of another, if there is one.
func writeLike(path string, content []byte, other fs.FileInfo) error {
	mode := fs.FileMode(0o666)
	if other != nil {
		mode = other.Mode().Perm()
	}
	out, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = out.Write(content)
	if err == nil && other != nil {
		err = out.Chmod(mode)
	}
	return errors.Join(err, out.Sync(), out.Close())
}

// prune removes the folders that a removal has left empty. It stops at the home
// folder or the worktree, and at a harness's own folder.
func (r *run) prune(dir string) error {
	info, err := os.Lstat(dir)
	if err != nil {
		return err
	}
	isTop := sameFile(dir, cmp.Or(r.place.WorkTree, r.place.Home))
	isHarnessHome := slices.ContainsFunc(r.targets, func(t target) bool { return sameFile(t.home, dir) })
	if !info.IsDir() || isTop || isHarnessHome {
		return nil
	}
	if err := os.Remove(dir); err != nil {
		// The folder is not empty.
		return nil
	}
	return r.prune(filepath.Dir(dir))
}

// text is a settings file's content, with what must be put back when it is saved.
type text struct {
	body []byte
	// mark is the byte order mark, if the file has one.
	mark string
	// ending is what ends its lines.
	ending string
	// unfinished says that its last line had no ending.
	unfinished bool
}

// decode gives a body that has no byte order mark, and ends its last line.
func decode(content []byte) (text, error) {
	if !utf8.Valid(content) || bytes.IndexByte(content, 0) >= 0 {
		return text{}, errors.New("it is not saved as UTF-8")
	}
	t := text{body: bytes.Clone(bytes.TrimPrefix(content, []byte("\ufeff"))), ending: "\n"}
	t.mark = string(content[:len(content)-len(t.body)])
	if bytes.Contains(content, []byte("\r\n")) {
		t.ending = "\r\n"
	}
	t.unfinished = len(t.body) > 0 && !bytes.HasSuffix(t.body, []byte("\n"))
	if t.unfinished {
		t.body = append(t.body, t.ending...)
	}
	return t, nil
}

func (t text) encode(body []byte) []byte {
	if t.unfinished {
		body = bytes.TrimSuffix(body, []byte(t.ending))
	}
	return append([]byte(t.mark), body...)
}
