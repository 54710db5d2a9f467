package refs

import (
	"errors"
	"io"
	"os"
	"runtime"
	"syscall"

	"golang.org/x/sync/errgroup"
)

// runAtOnce runs disk jobs at once, so that their flushes share one wait.
func runAtOnce(jobs []func() error) error {
	var group errgroup.Group
	group.SetLimit(32)
	for _, job := range jobs {
		group.Go(job)
	}
	return group.Wait()
}

// openFile is [os.OpenFile] in two system calls instead of six. O_NONBLOCK means
// nothing for a file on disk, and keeps Go from setting and clearing it.
func openFile(path string, flags int, mode os.FileMode) (*os.File, error) {
	return os.OpenFile(path, flags|syscall.O_NONBLOCK, mode)
}

func readFile(path string) ([]byte, error) { return readFileWith(path, 0) }

func readFileWith(path string, flags int) ([]byte, error) {
	file, err := openFile(path, os.O_RDONLY|flags, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(file)
}

// writeFlushed makes a file that must not exist yet.
func writeFlushed(path string, data []byte, mode os.FileMode) error {
	file, err := openFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	if _, err = file.Write(data); err == nil {
		err = file.Sync()
	}
	return errors.Join(err, file.Close())
}

// flush makes durable a file's content, or the names in a folder. Windows
// flushes only what is open for writing, and some file systems flush no folders.
func flush(path string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	file, err := openFile(path, os.O_RDONLY, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := file.Sync(); !errors.Is(err, syscall.EINVAL) && !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return nil
}

// flushAll passes over what is gone: git removes loose objects, and then their
// folders, once it has packed them.
func flushAll(paths map[string]bool) error {
	var jobs []func() error
	for path := range paths {
		jobs = append(jobs, func() error {
			if err := flush(path); !errors.Is(err, os.ErrNotExist) {
				return err
			}
			return nil
		})
	}
	return runAtOnce(jobs)
}
