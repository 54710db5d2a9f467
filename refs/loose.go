package refs

import (
	"bytes"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"time"

	gitplumbing "github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/objfile"
)

func (r *Repo) loosePath(id ID) string {
	return filepath.Join(r.objectsDir(), string(id[:2]), string(id[2:]))
}

func (b *inProcess) readLoose(id ID, withData bool) (Object, bool) {
	return readLooseFile(b.repo.loosePath(id), id, withData)
}

// readLooseFile leaves a damaged object to git, which may have a packed copy.
func readLooseFile(path string, id ID, withData bool) (Object, bool) {
	file, err := os.Open(path)
	if err != nil {
		return Object{}, false
	}
	defer file.Close()
	reader, err := objfile.NewReader(file)
	if err != nil {
		return Object{}, false
	}
	defer reader.Close()
	kind, size, err := reader.Header()
	if err != nil {
		return Object{}, false
	}
	object := Object{ID: id, Kind: Kind(kind.String()), Size: size}
	if !withData {
		return object, true
	}
	object.Data, err = readSized(reader, size)
	return object, err == nil && ID(reader.Hash().String()) == id
}

func encodeLoose(object Object) ([]byte, error) {
	kind, err := gitplumbing.ParseObjectType(string(object.Kind))
	if err != nil {
		return nil, err
	}
	var buffer bytes.Buffer
	writer := objfile.NewWriter(&buffer)
	if err = writer.WriteHeader(kind, object.Size); err == nil {
		_, err = writer.Write(object.Data)
	}
	err = errors.Join(err, writer.Close())
	return buffer.Bytes(), err
}

// storeLoose makes objects durable in two rounds of flushes, the first shared
// with jobs: contents under temporary names, then the folders with the real
// names. So a power cut never leaves a torn object under a real name.
func (r *Repo) storeLoose(objects []Object, jobs []func() error) error {
	temps := map[string]string{}
	defer func() {
		for temp := range temps {
			_ = os.Remove(temp)
		}
	}()
	dirs := map[string]bool{}
	for _, object := range objects {
		path := r.loosePath(object.ID)
		dirs[filepath.Dir(path)] = true
		if freshen(path, object.ID) {
			continue
		}
		data, err := encodeLoose(object)
		if err != nil {
			return err
		}
		// gc removes stale files of this name.
		temp := filepath.Join(filepath.Dir(path), "tmp_obj_"+rand.Text()[:8])
		temps[temp] = path
		jobs = append(jobs, func() error { return r.writeObjectFile(temp, data) })
	}
	if err := together(jobs); err != nil {
		return err
	}
	for temp, path := range temps {
		if err := os.Rename(temp, path); err != nil {
			return err
		}
		delete(temps, temp)
	}
	return flushDirs(dirs)
}

// freshen reports whether a sound copy of the object is at path, and if so
// renews its time, so that gc does not prune what is about to be reachable, and
// flushes it, which git may not have done.
func freshen(path string, id ID) bool {
	if _, ok := readLooseFile(path, id, true); !ok {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	return file.Sync() == nil && os.Chtimes(path, time.Time{}, time.Now()) == nil
}

// writeObjectFile makes the file's folder as often as a repack removes it.
func (r *Repo) writeObjectFile(path string, data []byte) (err error) {
	for range 10 {
		if err = writeFlushed(path, data, 0o444); !errors.Is(err, os.ErrNotExist) {
			break
		}
		if err := r.makeDir(filepath.Dir(path)); err != nil {
			return err
		}
	}
	return err
}
