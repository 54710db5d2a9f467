package refs

import (
	"context"
	"io"
	"path/filepath"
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
		return err
	}
	return flush(filepath.Join(r.objectsDir(), "pack"))
}

func (r *Repo) releasePacks() { r.releaseKept(r.keepNote()) }
