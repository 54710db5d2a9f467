package setup

import (
	"bytes"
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
	return errSettings.Errorf("left %s alone: %w", path, cause).Hintf("put that right and run this again, or edit the file by hand")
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
	if parent := filepath.Dir(path); !exists(path) && parent != path {
		dir, err := resolve(parent)
		return filepath.Join(dir, filepath.Base(path)), err
	}
	target, err := filepath.EvalSymlinks(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("the link %s leads nowhere", path)
	}
	return target, err
}

func (at *place) read(path string) (f file, err error) {
	if f.target, err = resolve(path); err != nil {
		return f, err
	}
	// A cloned project's links must not steer a write to some other file of the user's.
	if at.Project {
		if _, ok := worktree.Local(at.Repo, f.target); !ok {
			return f, fmt.Errorf("a link leads from it out of the worktree, to %s", f.target)
		}
	}
	switch f.info, err = os.Stat(f.target); {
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
func (at *place) change(path string, apply edit) (bool, error) {
	for range 5 {
		before, err := at.read(path)
		if err != nil {
			return false, err
		}
		content, err := apply(before.content)
		switch {
		case err != nil, bytes.Equal(content, before.content):
			return false, err
		case before.info != nil && before.info.Mode()&0o200 == 0:
			return false, errors.New("it is read-only")
		case at.DryRun:
			return true, nil
		}
		if err := at.write(path, before, content); !errors.Is(err, errChanged) {
			return err == nil, err
		}
	}
	return false, errChanged
}

var errChanged = errors.New("another program keeps changing it")

// write replaces a file in one step, keeping its mode and any link to it. A file
// that is left with nothing in it goes, unless that would break a link.
func (at *place) write(path string, before file, content []byte) error {
	if link, err := os.Lstat(path); len(content) == 0 && err == nil && link.Mode().IsRegular() {
		return errors.Join(os.Remove(path), at.prune(filepath.Dir(path)))
	} else if len(content) == 0 && strings.HasPrefix(filepath.Ext(path), ".json") {
		content = []byte("{}\n")
	}
	if err := os.MkdirAll(filepath.Dir(before.target), 0o777); err != nil {
		return err
	}
	temp := before.target + "." + rand.Text()[:8] + ".tmp"
	defer os.Remove(temp)
	if err := writeLike(temp, content, before.info); err != nil {
		return err
	}
	if now, err := at.read(path); err != nil {
		return err
	} else if !bytes.Equal(now.content, before.content) {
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
	if _, err = out.Write(content); err == nil && other != nil {
		err = out.Chmod(mode)
	}
	return errors.Join(err, out.Sync(), out.Close())
}

// prune removes the folders that a removal has left empty. A harness's own stays.
func (at *place) prune(dir string) error {
	isHome := func(h harness) bool { return sameFile(h.home, dir) }
	if info, err := os.Lstat(dir); err != nil || !info.IsDir() || sameFile(dir, at.scoped(at.home, ".")) || slices.ContainsFunc(at.harnesses(), isHome) {
		return err
	}
	if os.Remove(dir) != nil {
		return nil
	}
	return at.prune(filepath.Dir(dir))
}

// text is a settings file's content, with what must be put back when it is saved.
type text struct {
	body         []byte
	mark, ending string
	unfinished   bool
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
	if t.unfinished = len(t.body) > 0 && !bytes.HasSuffix(t.body, []byte("\n")); t.unfinished {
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
