package refs

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"slices"
	"strings"
)

// The intent file describes the latest write: a header line "<state> <crc>
// <length>", then JSON. It is overwritten in place, so the checksum is what
// tells a whole record from a torn one. No ref moves before a record is whole.
const (
	intentName   = "intent.record"
	statePending = "pending"
	stateRetired = "retired"
	headerFormat = "%s %08x %010d\n"
	headerSize   = len(statePending) + 1 + 8 + 1 + 10 + 1

	smallObject = 16 << 10
)

// intent is what a later process needs to finish a write, or to see it whole.
type intent struct {
	Moves []move
	// Objects are copies of the write's small objects, because gc may prune
	// those that only the refs yet to move would reach.
	Objects []Object `json:",omitempty"`
	// Packed says that the objects are in a pack, which a .keep file protects instead.
	Packed bool `json:",omitempty"`
}

func newIntent(w *write) *intent {
	record := &intent{Moves: w.moves, Packed: needsPack(w.objects)}
	if len(w.moves) > 1 && !record.Packed {
		record.Objects = slices.DeleteFunc(slices.Clone(w.objects), func(o Object) bool { return o.Size > smallObject })
	}
	return record
}

func (in *intent) names() []string {
	names := make([]string, len(in.Moves))
	for i, m := range in.Moves {
		names[i] = m.Name
	}
	return names
}

// tookEffect reports whether any ref has moved, which commits the whole write.
func (in *intent) tookEffect(now map[string]ID) bool {
	return slices.ContainsFunc(in.Moves, func(m move) bool { return now[m.Name] == m.New })
}

type intentFile struct{ file *os.File }

func (r *Repo) openIntent() (*intentFile, error) {
	file, err := r.openState(r.StatePath(intentName))
	return &intentFile{file: file}, err
}

func (f *intentFile) write(record *intent) error {
	body, err := json.Marshal(record)
	if err != nil {
		return err
	}
	header := fmt.Appendf(nil, headerFormat, statePending, crc32.ChecksumIEEE(body), len(body))
	_, err = f.file.WriteAt(append(header, body...), 0)
	return err
}

func (f *intentFile) flush() error { return f.file.Sync() }

func (f *intentFile) close() { _ = f.file.Close() }

// read gives the header, which differs from one write to the next, and the
// record if it is whole and still pending.
func (f *intentFile) read() (header string, pending *intent) {
	buffer := make([]byte, headerSize)
	n, _ := f.file.ReadAt(buffer, 0)
	header = string(buffer[:n])
	if !strings.HasPrefix(header, statePending) {
		return header, nil
	}
	var sum uint32
	var length int64
	if _, err := fmt.Sscanf(header, statePending+" %x %d", &sum, &length); err != nil {
		return header, nil
	}
	body, err := io.ReadAll(io.NewSectionReader(f.file, int64(headerSize), length))
	if err != nil || crc32.ChecksumIEEE(body) != sum || json.Unmarshal(body, &pending) != nil || pending == nil || checkNames(pending.names()) != nil {
		return header, nil
	}
	return header, pending
}

// peekIntent reads the intent file without the lock.
func (r *Repo) peekIntent() (header string, pending *intent) {
	file, err := os.Open(r.StatePath(intentName))
	if err != nil {
		return "", nil
	}
	f := intentFile{file: file}
	defer f.close()
	return f.read()
}

// retire ends a write. It needs no flush and may fail: finishing a finished
// write changes nothing.
func (r *Repo) retire(f *intentFile, record *intent) {
	if record.Packed {
		r.releasePacks()
	}
	if _, err := f.file.WriteAt([]byte(stateRetired), 0); err == nil {
		_ = f.file.Truncate(int64(headerSize))
	}
}

// fillFromIntent completes the objects that gc took from an unfinished write.
func (r *Repo) fillFromIntent(objects []*Object) {
	objects = slices.DeleteFunc(objects, func(o *Object) bool { return o.Kind != "" })
	if len(objects) == 0 {
		return
	}
	if _, pending := r.peekIntent(); pending != nil {
		for _, object := range objects {
			if i := slices.IndexFunc(pending.Objects, func(o Object) bool { return o.ID == object.ID }); i >= 0 {
				*object = pending.Objects[i]
			}
		}
	}
}
