package refs

import (
	"errors"
	"os"
	"runtime"

	"golang.org/x/sync/errgroup"
)

// together runs disk jobs at once, so that their flushes share one wait.
func together(jobs []func() error) error {
	var group errgroup.Group
	group.SetLimit(32)
	for _, job := range jobs {
		group.Go(job)
	}
	return group.Wait()
}

// writeFlushed makes a file that must not exist yet.
func writeFlushed(path string, data []byte, mode os.FileMode) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	if _, err = file.Write(data); err == nil {
		err = file.Sync()
	}
	return errors.Join(err, file.Close())
}

// flushDir makes the names in a folder durable. Windows has no such call.
func flushDir(path string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

// flushDirs passes over a folder that is gone: git removes an object folder
// once it has packed what was in it.
func flushDirs(dirs map[string]bool) error {
	var jobs []func() error
	for dir := range dirs {
		jobs = append(jobs, func() error {
			if err := flushDir(dir); !errors.Is(err, os.ErrNotExist) {
				return err
			}
			return nil
		})
	}
	return together(jobs)
}
