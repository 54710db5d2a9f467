package refs

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
)

// needsPack reports whether objects are too many to store loose.
func needsPack(objects []Object) bool { return len(objects) > 200 }

// feedPack runs a git command with the write's objects on its input.
func (r *Repo) feedPack(ctx context.Context, w *write, args ...string) ([]byte, error) {
	reader, writer := io.Pipe()
	var feeding sync.WaitGroup
	defer feeding.Wait()
	defer reader.Close()
	feeding.Go(func() { _ = writer.CloseWithError(r.writePack(writer, w.objects, w.progress)) })
	cmd := r.Plumbing(ctx, args...)
	cmd.Stdin = reader
	detach(cmd, w.lock.file)
	return Output(cmd)
}

// keepNote marks the .keep files that are ours.
func (r *Repo) keepNote() string { return r.options.Namespace + " write in progress" }

// storePack stores the write's objects as one pack, kept from gc until releasePacks. As with loose
// objects, the first round of flushes is for contents under temporary names, and the second for the real names.
func (r *Repo) storePack(ctx context.Context, w *write, jobs []job) error {
	dir := filepath.Join(r.objectsDir(), "pack")
	if err := r.makeDir(dir); err != nil {
		return err
	}
	// gc removes stale files of these names.
	suffix := rand.Text()[:8]
	pack := filepath.Join(dir, "tmp_pack_"+suffix)
	index := filepath.Join(dir, "tmp_idx_"+suffix)
	defer os.Remove(pack)
	defer os.Remove(index)
	said, err := r.feedPack(ctx, w, "-c", "core.fsync=none", "-c", "pack.writeReverseIndex=false",
		"index-pack", "--stdin", "-o", index, pack)
	if err != nil {
		return err
	}
	hash := ID(strings.TrimSpace(strings.TrimPrefix(string(said), "pack")))
	if !hash.Valid() {
		return fmt.Errorf("git index-pack answered %q", said)
	}
	for _, temp := range []string{pack, index} {
		jobs = append(jobs, sending(func() error { return r.sendPackFile(temp, w.intent.file) }))
	}
	if err := r.flushRound(jobs); err != nil {
		return prunedIfGone(err)
	}
	base := filepath.Join(dir, "pack-"+string(hash))
	if err := r.keepPack(base + ".keep"); err != nil {
		r.removeEmptyKeeps()
		return err
	}
	// Git sees a pack once its index is there.
	for _, move := range [][2]string{{pack, base + ".pack"}, {index, base + ".idx"}} {
		if err := rename(move[0], move[1]); err != nil && !exists(move[1]) {
			return prunedIfGone(err)
		}
	}
	return r.flush(dir)
}

// sendPackFile flushes one of a pack's files. Git has left it readable by all, whatever the umask,
// so it gets the mode of another file of ours, less the right to write.
func (r *Repo) sendPackFile(path string, like *os.File) error {
	model, err := like.Stat()
	if err != nil {
		return err
	}
	if err := os.Chmod(path, 0o600); err != nil && !errors.Is(err, os.ErrPermission) {
		return err
	}
	// Windows flushes only what is open for writing.
	file, err := openFile(path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	// A file system without modes refuses this.
	_ = file.Chmod(r.sharedMode(model.Mode().Perm()) & 0o444)
	return r.disk.send(file)
}

// keepPack makes a .keep file, unless someone else keeps that pack already.
func (r *Repo) keepPack(path string) error {
	file, err := openFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, os.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	r.Share(path)
	_, err = file.WriteString(r.keepNote() + "\n")
	return errors.Join(err, file.Close())
}

// prunedIfGone is for the failure of a call on a temporary file, which a prune may have taken.
func prunedIfGone(err error) error {
	if errors.Is(err, os.ErrNotExist) {
		return fmt.Errorf("%w: %w", errPruned, err)
	}
	return err
}

func (r *Repo) releasePacks() { r.releaseKept(r.keepNote()) }

// removeEmptyKeeps removes what is left when there is no room for a note: a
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
