package refs

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"io"
	"runtime"
	"slices"

	"github.com/go-git/go-git/v5/plumbing/format/packfile"
)

var packKinds = map[Kind]byte{KindCommit: 1, KindTree: 2, KindBlob: 3}

// packDelta is the kind of an item that is a delta from an earlier one.
const packDelta = 6

// packPart is the number of objects that one goroutine encodes at a time.
const packPart = 2048

// writePack writes objects as a pack, for git to index or unpack. If progress
// is not nil, it hears how many are written.
func (r *Repo) writePack(w io.Writer, objects []Object, progress func(done, total int)) error {
	sum := r.newHash()
	out := io.MultiWriter(w, sum)
	header := binary.BigEndian.AppendUint32([]byte("PACK\x00\x00\x00\x02"), uint32(len(objects)))
	if _, err := out.Write(header); err != nil {
		return err
	}
	// A few parts are encoded ahead of the one that is being written.
	parts := slices.Collect(slices.Chunk(objects, packPart))
	var encoding []chan []byte
	for i := range parts {
		for len(encoding) < len(parts) && len(encoding) <= i+runtime.GOMAXPROCS(0) {
			part := parts[len(encoding)]
			encoded := make(chan []byte, 1)
			go func() { encoded <- encodePackPart(part) }()
			encoding = append(encoding, encoded)
		}
		if _, err := out.Write(<-encoding[i]); err != nil {
			return err
		}
		if progress != nil {
			progress(min((i+1)*packPart, len(objects)), len(objects))
		}
	}
	_, err := w.Write(sum.Sum(nil))
	return err
}

// encodePackPart writes a small commit as a delta from a first-parent ancestor
// that is much like it. That is our job because gc looks for no deltas between
// objects that already share a pack. No delta builds on another, so reading
// stays quick.
func encodePackPart(objects []Object) []byte {
	p := packWriter{bases: map[ID]*packBase{}}
	// Neither a valid level nor a write to memory can fail.
	p.deflate, _ = zlib.NewWriterLevel(nil, zlib.BestSpeed)
	for _, object := range objects {
		p.add(object)
	}
	return p.out.Bytes()
}

type packWriter struct {
	out     bytes.Buffer
	deflate *zlib.Writer
	// bases gives the base for the next child of each commit.
	bases map[ID]*packBase
}

// packBase is a commit that was written whole.
type packBase struct {
	data   []byte
	offset int
}

func (p *packWriter) add(object Object) {
	const smallCommit = 512
	if object.Kind == KindCommit && object.Size <= smallCommit {
		if base := p.bases[firstParent(object.Data)]; base != nil {
			if delta := packfile.DiffDelta(base.data, object.Data); len(delta) < len(object.Data)*2/3 {
				p.bases[object.ID] = base
				p.item(packDelta, packDistance(p.out.Len()-base.offset), delta)
				return
			}
		}
		p.bases[object.ID] = &packBase{object.Data, p.out.Len()}
	}
	p.item(packKinds[object.Kind], nil, object.Data)
}

func (p *packWriter) item(kind byte, base, data []byte) {
	header := []byte{kind<<4 | byte(len(data)&15)}
	if rest := uint64(len(data) >> 4); rest > 0 {
		header[0] |= 0x80
		header = binary.AppendUvarint(header, rest)
	}
	p.out.Write(append(header, base...))
	p.deflate.Reset(&p.out)
	_, _ = p.deflate.Write(data)
	_ = p.deflate.Close()
}

// packDistance encodes how far back a delta's base starts: seven bits a byte,
// highest first, each byte but the last counting from one.
func packDistance(distance int) []byte {
	encoded := []byte{byte(distance & 0x7f)}
	for distance >>= 7; distance > 0; distance >>= 7 {
		distance--
		encoded = append(encoded, 0x80|byte(distance&0x7f))
	}
	slices.Reverse(encoded)
	return encoded
}

// firstParent gives "" for a commit that has none.
func firstParent(commit []byte) ID {
	_, rest, _ := bytes.Cut(commit, []byte("\n"))
	line, _, _ := bytes.Cut(rest, []byte("\n"))
	if parent, ok := bytes.CutPrefix(line, []byte("parent ")); ok {
		return ID(parent)
	}
	return ""
}
