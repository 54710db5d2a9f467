package refs

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
)

// needsPack reports whether objects are too many to store loose.
func needsPack(objects []Object) bool { return len(objects) > 200 }

// feedPack runs a git command with the write's objects on its input.
func (r *Repo) feedPack(ctx context.Context, w *write, args ...string) error {
	reader, writer := io.Pipe()
	var feeding sync.WaitGroup
	defer feeding.Wait()
	defer reader.Close()
	feeding.Go(func() { _ = writer.CloseWithError(r.writePack(writer, w.objects, w.progress)) })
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
		r.removeEmptyKeeps()
		return err
	}
	return flush(filepath.Join(r.objectsDir(), "pack"))
}

func (r *Repo) releasePacks() { r.releaseKept(r.keepNote()) }

// removeEmptyKeeps removes what git leaves when it has no room for a note: a
// .keep file that holds nothing and keeps no pack.
func (r *Repo) removeEmptyKeeps() {
	dir := filepath.Join(r.objectsDir(), "pack")
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if base, ok := strings.CutSuffix(filepath.Join(dir, entry.Name()), ".keep"); ok && !exists(base+".pack") {
			if info, err := entry.Info(); err == nil && info.Size() == 0 {
				_ = os.Remove(base + ".keep")
			}
		}
	}
}
