package refs

import (
	"bufio"
	"bytes"
	"compress/zlib"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"
)

func (r *Repo) loosePath(id ID) string {
	return filepath.Join(r.objectsDir(), string(id[:2]), string(id[2:]))
}

func (b *inProcess) readLoose(id ID, withData bool) (Object, bool) {
	return readLooseFile(b.repo.loosePath(id), id, withData)
}

// readLooseFile leaves a damaged object to git, which may have a packed copy.
func readLooseFile(path string, id ID, withData bool) (Object, bool) {
	file, err := openFile(path, os.O_RDONLY, 0)
	if err != nil {
		return Object{}, false
	}
	defer file.Close()
	return decodeLoose(file, id, withData)
}

// inflaters keeps zlib's readers, since making one costs more than reading a small object.
var inflaters sync.Pool

// inflate gives a reader that the caller puts back in [inflaters].
func inflate(file io.Reader) (io.ReadCloser, error) {
	if reader, ok := inflaters.Get().(io.ReadCloser); ok {
		return reader, reader.(zlib.Resetter).Reset(file, nil)
	}
	return zlib.NewReader(file)
}

// decodeLoose does not use go-git's reader, which knows only SHA-1.
func decodeLoose(file io.Reader, id ID, withData bool) (Object, bool) {
	inflater, err := inflate(file)
	if err != nil {
		return Object{}, false
	}
	defer inflaters.Put(inflater)
	const longestHeader = 32
	reader := bufio.NewReaderSize(inflater, longestHeader)
	header, err := reader.ReadSlice(0)
	kind, digits, _ := strings.Cut(strings.TrimSuffix(string(header), "\x00"), " ")
	size, sizeErr := strconv.ParseUint(digits, 10, 62)
	if err != nil || sizeErr != nil || packKinds[Kind(kind)] == 0 {
		return Object{}, false
	}
	object := Object{ID: id, Kind: Kind(kind), Size: int64(size)}
	if !withData {
		return object, true
	}
	object.Data, err = readSized(reader, object.Size)
	if err != nil {
		return Object{}, false
	}
	return object, hashObject(hashFor(len(id)), object.Kind, object.Data) == id
}

// oneBlock is the size up to which compressing an object saves no disk space.
const oneBlock = 4000

// deflaters keeps zlib's writers by level, since making one costs more than using it.
var deflaters [zlib.BestSpeed + 1]sync.Pool

func encodeLoose(object Object) []byte {
	level := zlib.BestSpeed
	if object.Size <= oneBlock {
		level = zlib.NoCompression
	}
	// Neither these levels nor writing to memory can fail.
	writer, ok := deflaters[level].Get().(*zlib.Writer)
	if !ok {
		writer, _ = zlib.NewWriterLevel(nil, level)
	}
	defer deflaters[level].Put(writer)
	var buffer bytes.Buffer
	writer.Reset(&buffer)
	_, _ = fmt.Fprintf(writer, "%s %d\x00", object.Kind, object.Size)
	_, _ = writer.Write(object.Data)
	_ = writer.Close()
	return buffer.Bytes()
}

// storeLoose makes objects durable in two rounds of flushes. The first flushes
// their contents under temporary names, and runs jobs too. The second flushes the
// folders with the real names. So a power cut never leaves a torn object under a real name.
func (r *Repo) storeLoose(objects []Object, jobs []job) error {
	temps := map[string]string{}
	defer func() {
		for temp := range temps {
			_ = os.Remove(temp)
		}
	}()
	dirs := map[string]bool{}
	madeDir := false
	for _, object := range objects {
		path := r.loosePath(object.ID)
		dirs[filepath.Dir(path)] = true
		if freshen(path, object) {
			// Whoever wrote it may not have flushed it.
			jobs = append(jobs, sending(func() error { return r.sendIfThere(path) }))
			continue
		}
		data := encodeLoose(object)
		// gc removes stale files of this name.
		temp := filepath.Join(filepath.Dir(path), "tmp_obj_"+rand.Text()[:8])
		temps[temp] = path
		jobs = append(jobs, func() (func() error, error) { return r.writeObjectFile(temp, data, &madeDir) })
	}
	if err := r.flushRound(jobs); err != nil {
		return err
	}
	for temp, path := range temps {
		if err := rename(temp, path); err != nil {
			return prunedIfGone(err)
		}
		delete(temps, temp)
	}
	if madeDir {
		dirs[r.objectsDir()] = true
	}
	return r.flushAll(dirs)
}

// freshen reports whether a sound copy of the object is at path, and renews its
// time, so that gc does not prune what is about to be reachable.
func freshen(path string, object Object) bool {
	found, _ := readLooseFile(path, object.ID, true)
	sound := found.Kind == object.Kind && bytes.Equal(found.Data, object.Data)
	return sound && os.Chtimes(path, time.Time{}, time.Now()) == nil
}

// writeObjectFile makes the file's folder as often as a repack removes it.
func (r *Repo) writeObjectFile(path string, data []byte, madeDir *bool) (send func() error, err error) {
	for range 10 {
		if send, err = r.writeNew(path, data, 0o444, r.shareObject); !errors.Is(err, os.ErrNotExist) {
			break
		}
		*madeDir = true
		if err := os.Mkdir(filepath.Dir(path), 0o777); err != nil && !errors.Is(err, os.ErrExist) {
			return nil, err
		}
		r.Share(filepath.Dir(path))
	}
	return send, err
}
