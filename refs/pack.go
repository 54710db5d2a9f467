package refs

import (
	"bufio"
	"compress/zlib"
	"context"
	"encoding/binary"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// needsPack reports whether objects are too many to store loose.
func needsPack(objects []Object) bool { return len(objects) > 200 }

var packKinds = map[Kind]byte{KindCommit: 1, KindTree: 2, KindBlob: 3}

// writePack writes objects as a pack without deltas, for git to index or unpack.
func (r *Repo) writePack(w io.Writer, objects []Object) error {
	sum := r.newHash()
	// The buffer keeps its first error until Flush.
	out := bufio.NewWriterSize(io.MultiWriter(w, sum), 64<<10)
	_, _ = out.Write(binary.BigEndian.AppendUint32([]byte("PACK\x00\x00\x00\x02"), uint32(len(objects))))
	deflate, err := zlib.NewWriterLevel(out, zlib.BestSpeed)
	if err != nil {
		return err
	}
	for _, object := range objects {
		header := []byte{packKinds[object.Kind]<<4 | byte(object.Size&15)}
		if rest := uint64(object.Size >> 4); rest > 0 {
			header[0] |= 0x80
			header = binary.AppendUvarint(header, rest)
		}
		_, _ = out.Write(header)
		deflate.Reset(out)
		_, _ = deflate.Write(object.Data)
		if err := deflate.Close(); err != nil {
			return err
		}
	}
	if err := out.Flush(); err != nil {
		return err
	}
	_, err = w.Write(sum.Sum(nil))
	return err
}

// feedPack runs a git command with the write's objects on its input.
func (r *Repo) feedPack(ctx context.Context, w *write, args ...string) error {
	reader, writer := io.Pipe()
	defer reader.Close()
	go func() { _ = writer.CloseWithError(r.writePack(writer, w.objects)) }()
	cmd := r.Plumbing(ctx, args...)
	cmd.Stdin = reader
	detach(cmd, w.lock.file)
	_, err := Output(cmd)
	return err
}

// keepNote marks the .keep files that are ours.
func (r *Repo) keepNote() string { return r.options.Namespace + " write in progress" }

// storePack stores the write's objects as one pack, kept from gc until
// releasePacks.
func (r *Repo) storePack(ctx context.Context, w *write) error {
	if err := r.feedPack(ctx, w, "index-pack", "--stdin", "--keep="+r.keepNote()); err != nil {
		return err
	}
	return flush(filepath.Join(r.objectsDir(), "pack"))
}

func (r *Repo) releasePacks() {
	dir := filepath.Join(r.objectsDir(), "pack")
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if path := filepath.Join(dir, entry.Name()); strings.HasSuffix(path, ".keep") {
			if note, _ := os.ReadFile(path); strings.TrimSpace(string(note)) == r.keepNote() {
				_ = os.Remove(path)
			}
		}
	}
}
