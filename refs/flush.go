package refs

import (
	"errors"
	"os"
	"runtime"
	"slices"
	"syscall"

	"golang.org/x/sync/errgroup"
)

// disk is how a system makes what was written durable. Files and folders are flushed in
// rounds: each is sent to the drive, and then the drive's cache is emptied once for all of them.
type disk struct {
	send func(*os.File) error
	// empty is given any file on the drive. It is nil where send does that too.
	empty func(*os.File) error
}

// job is one file's or folder's part in a round. It writes what there is to write, and gives the step that sends it.
type job func() (send func() error, err error)

// sending is the job of something that is already written.
func sending(send func() error) job { return func() (func() error, error) { return send, nil } }

// jobsAtOnce bounds the files that a round holds open.
const jobsAtOnce = 32

// flushRound runs jobs, and returns once all that they send is durable. That includes what was sent before the round.
func (r *Repo) flushRound(jobs []job) error {
	if len(jobs) == 0 {
		return nil
	}
	for part := range slices.Chunk(jobs, jobsAtOnce) {
		if err := writeThenSend(part); err != nil {
			return err
		}
	}
	return r.emptyCaches()
}

// writeThenSend writes every file before it sends any, so that what they share on the drive is stored once.
// They are then sent at once, so that they share one wait.
func writeThenSend(jobs []job) error {
	var sends []func() error
	var unwritten error
	for _, write := range jobs {
		var send func() error
		if send, unwritten = write(); unwritten != nil {
			break
		}
		sends = append(sends, send)
	}
	if len(sends) == 0 {
		return unwritten
	}
	// These run after a failure too, since they close the files.
	var group errgroup.Group
	for _, send := range sends[1:] {
		group.Go(send)
	}
	return errors.Join(unwritten, sends[0](), group.Wait())
}

// emptyCaches ends a round. The folders of a repository are nearly always on one drive.
func (r *Repo) emptyCaches() error {
	if r.disk.empty == nil {
		return nil
	}
	emptied := map[string]bool{}
	for _, dir := range append([]string{r.CommonDir()}, r.WritableDirs()...) {
		info, err := os.Stat(dir)
		if err != nil || emptied[device(info)] {
			continue
		}
		emptied[device(info)] = true
		if err := withOpen(dir, r.disk.empty); err != nil {
			return err
		}
	}
	return nil
}

// writeNew is a [job] that makes a file, which must not exist yet. Share gives it its mode.
func (r *Repo) writeNew(path string, data []byte, mode os.FileMode, share func(string)) (send func() error, err error) {
	file, err := openFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return nil, err
	}
	share(path)
	if _, err := file.Write(data); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	beginWriteback(file)
	return func() error { return errors.Join(r.disk.send(file), file.Close()) }, nil
}

// send starts the flush of a file's content, or of the names in a folder. The end of the next round completes it.
func (r *Repo) send(path string) error { return withOpen(path, r.disk.send) }

// withOpen passes over what cannot be flushed. Windows flushes only what
// is open for writing, and some file systems flush no folders.
func withOpen(path string, flush func(*os.File) error) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	file, err := openFile(path, os.O_RDONLY, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := flush(file); !errors.Is(err, syscall.EINVAL) && !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return nil
}

// sendIfThere passes over what is gone: git removes loose objects, and then their
// folders, once it has packed them.
func (r *Repo) sendIfThere(path string) error {
	if err := r.send(path); !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return nil
}

// flush is a round for one file or folder.
func (r *Repo) flush(path string) error {
	return r.flushRound([]job{sending(func() error { return r.send(path) })})
}

// flushAll is a round for those of the files and folders that still exist.
func (r *Repo) flushAll(paths map[string]bool) error {
	var jobs []job
	for path := range paths {
		jobs = append(jobs, sending(func() error { return r.sendIfThere(path) }))
	}
	return r.flushRound(jobs)
}
