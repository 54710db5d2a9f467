package refs

import (
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math/rand/v2"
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
	stateStalled = "stalled"
	stateRetired = "retired"
	headerFormat = "%s %08x %010d\n"
	headerSize   = len(statePending) + 1 + 8 + 1 + 10 + 1
	// intentBlock is the most that the file keeps between writes.
	intentBlock = 4096
)

// intent is what a later process needs to finish a write, or to see it whole.
type intent struct {
	// Nonce makes the header differ even between two equal writes.
	Nonce uint32
	Moves []move
	// Objects are copies of those of the write's objects that gc could prune
	// while only some of its refs have moved.
	Objects []Object `json:",omitempty"`
	// Packed says that the objects are in a pack, which a .keep file protects instead.
	Packed bool `json:",omitempty"`

	// stalled says that the writer gave up with some refs moved and others not.
	stalled bool
}

func newIntent(w *write) *intent {
	record := &intent{Nonce: rand.Uint32(), Moves: w.moves, Packed: needsPack(w.objects)}
	if len(w.moves) > 1 && !record.Packed {
		record.Objects = prunable(w.objects, w.moves)
	}
	return record
}

// prunable lists the objects that not every move reaches, which gc could
// therefore take while only some refs have moved.
func prunable(objects []Object, moves []move) []Object {
	links := newGraph(objects)
	reachedBy := map[ID]int{}
	for _, m := range moves {
		reached := map[ID]bool{}
		links.reach(m.New, reached)
		for id := range reached {
			reachedBy[id]++
		}
	}
	return slices.DeleteFunc(slices.Clone(objects), func(o Object) bool { return reachedBy[o.ID] == len(moves) })
}

// isSound reports whether acting on the record would stay inside the store.
func (in *intent) isSound() bool {
	badID := func(id ID) bool { return id != "" && !id.Valid() }
	return len(in.Moves) > 0 && checkNames(movedNames(in.Moves)) == nil &&
		!slices.ContainsFunc(in.Moves, func(m move) bool { return badID(m.Old) || badID(m.New) }) &&
		!slices.ContainsFunc(in.Objects, func(o Object) bool { return !o.ID.Valid() })
}

type intentFile struct {
	repo *Repo
	file *os.File
	// used is the size of the record, if this process wrote it.
	used int
}

func (r *Repo) openIntent() (*intentFile, error) {
	file, err := r.openState(r.StatePath(intentName))
	return &intentFile{repo: r, file: file}, err
}

func (f *intentFile) write(record *intent) error {
	body, err := json.Marshal(record)
	if err != nil {
		return err
	}
	header := fmt.Appendf(nil, headerFormat, statePending, crc32.ChecksumIEEE(body), len(body))
	f.used = headerSize + len(body)
	_, err = f.file.WriteAt(append(header, body...), 0)
	return err
}

func (f *intentFile) flush() job { return sending(func() error { return f.repo.disk.send(f.file) }) }

// markStalled changes only the header's first word, which needs no space and cannot tear the record.
func (f *intentFile) markStalled() error {
	_, err := f.file.WriteAt([]byte(stateStalled), 0)
	return errors.Join(err, f.repo.flushRound([]job{f.flush()}))
}

func (f *intentFile) close() { _ = f.file.Close() }

func (f *intentFile) read() (header string, pending *intent, err error) { return readIntent(f.file) }

// readIntent gives the header, which differs from one write to the next, and
// the record if it is whole and still pending.
func readIntent(file io.ReaderAt) (header string, pending *intent, err error) {
	buffer := make([]byte, headerSize)
	n, err := file.ReadAt(buffer, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return "", nil, err
	}
	header = string(buffer[:n])
	state, rest, _ := strings.Cut(header, " ")
	if state != statePending && state != stateStalled {
		return header, nil, nil
	}
	var sum uint32
	var length uint64
	if _, err := fmt.Sscanf(rest, "%x %d", &sum, &length); err != nil {
		return header, nil, nil
	}
	body, err := io.ReadAll(io.NewSectionReader(file, int64(headerSize), int64(length)))
	pending = &intent{stalled: state == stateStalled}
	if err != nil || crc32.ChecksumIEEE(body) != sum {
		return header, nil, err
	}
	if err := json.Unmarshal(body, pending); err != nil || !pending.isSound() {
		return header, nil, nil
	}
	return header, pending, nil
}

// peekIntent reads the intent file without the lock.
func (r *Repo) peekIntent() (header string, pending *intent, err error) {
	file, err := openFile(r.StatePath(intentName), os.O_RDONLY, 0)
	if errors.Is(err, os.ErrNotExist) {
		return "", nil, nil
	}
	if err != nil {
		return "", nil, err
	}
	defer file.Close()
	return readIntent(file)
}

// retire ends a write and erases its record, which may hold copies of objects.
// It needs no flush and may fail: finishing a finished write changes nothing.
func (r *Repo) retire(f *intentFile, record *intent) {
	if record.Packed {
		r.releasePacks()
	}
	blank := make([]byte, intentBlock)
	copy(blank, fmt.Sprintf(headerFormat, stateRetired, record.Nonce, 0))
	if _, err := f.file.WriteAt(blank, 0); err == nil && (f.used == 0 || f.used > intentBlock) {
		_ = f.file.Truncate(intentBlock)
	}
}

// fillFromIntent completes the objects that gc took from an unfinished write.
func (r *Repo) fillFromIntent(objects []*Object) {
	objects = slices.DeleteFunc(slices.Clone(objects), func(o *Object) bool { return o.Kind != "" })
	if len(objects) == 0 {
		return
	}
	if _, pending, _ := r.peekIntent(); pending != nil {
		for _, object := range objects {
			if i := slices.IndexFunc(pending.Objects, func(o Object) bool { return o.ID == object.ID }); i >= 0 {
				*object = pending.Objects[i]
			}
		}
	}
}
