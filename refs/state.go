package refs

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"strconv"
)

// StatePath names a file in the private folder, which holds what is true of
// this machine only. The first element must have a dot in it, or git would
// take the file for a ref.
func (r *Repo) StatePath(elem ...string) string {
	return filepath.Join(append([]string{r.CommonDir(), r.options.Namespace}, elem...)...)
}

// WriteState replaces a file named by [Repo.StatePath] in one step, making its
// folder if need be. It does not flush: after a power cut the file may be old
// or empty.
func (r *Repo) WriteState(path string, data []byte) error {
	err := replaceFile(path, data, r.Share)
	if errors.Is(err, os.ErrNotExist) {
		if err = r.makeDir(filepath.Dir(path)); err == nil {
			err = replaceFile(path, data, r.Share)
		}
	}
	return markReadOnly(err)
}

// WriteSecret is like [Repo.WriteState], but the file is flushed, and only
// those who can write the repository can read it.
func (r *Repo) WriteSecret(path string, data []byte) error {
	return r.writeSecret(path, data, r.emptyCaches)
}

// writeSecret calls endRound before the file gets its name, and after.
func (r *Repo) writeSecret(path string, data []byte, endRound func() error) error {
	temp := tempName(path)
	defer os.Remove(temp)
	share := func(path string) {
		if mode := r.sharedMode(0o600); mode&0o020 != 0 {
			// A file system that refuses this has no modes to keep anyone out.
			_ = os.Chmod(path, 0o660)
		}
	}
	send, err := r.writeNew(temp, data, 0o600, share)
	if err == nil {
		err = send()
	}
	if err != nil {
		return markReadOnly(err)
	}
	if err := endRound(); err != nil {
		return err
	}
	if err := rename(temp, path); err != nil {
		return err
	}
	return errors.Join(r.send(filepath.Dir(path)), endRound())
}

// CreateSecret is like [Repo.WriteSecret] for a file that does not exist yet, and saves its waits: the
// file is durable before the update moves any ref. After a power cut before that, it may be incomplete.
func (tx *Tx) CreateSecret(path string, data []byte) error {
	return tx.repo.writeSecret(path, data, func() error { return nil })
}

// Share gives a file or folder of ours the access that core.sharedRepository
// asks for.
func (r *Repo) Share(path string) {
	if !r.isShared() {
		return
	}
	info, err := os.Stat(path)
	if err != nil {
		return
	}
	mode := r.sharedMode(info.Mode().Perm())
	if info.IsDir() {
		mode |= mode&0o444>>2 | os.ModeSetgid
	}
	// Only the owner may change a mode, and the owner has already done so.
	_ = os.Chmod(path, mode)
}

// shareObject is [Repo.Share] for an object's file, which nobody may write to.
func (r *Repo) shareObject(path string) {
	if !r.isShared() {
		return
	}
	if info, err := os.Stat(path); err == nil {
		_ = os.Chmod(path, r.sharedMode(info.Mode().Perm())&^0o222)
	}
}

// sharedMode gives the mode that git would give a file made with this one.
func (r *Repo) sharedMode(mode os.FileMode) os.FileMode {
	value := r.configValue("core.sharedrepository")
	exact, _ := strconv.ParseUint(value, 8, 32)
	switch {
	case !r.isShared():
		return mode
	case exact > 2:
		return os.FileMode(exact) & 0o666
	case exact == 2, value == "all", value == "world", value == "everybody":
		return mode | 0o664
	default:
		return mode | 0o660
	}
}

// makeDir makes a folder inside the common directory, which the next round of flushes makes
// durable. It never makes the common directory itself, which may have been removed since r was opened.
func (r *Repo) makeDir(dir string) error {
	err := os.Mkdir(dir, 0o777)
	if parent := filepath.Dir(dir); errors.Is(err, os.ErrNotExist) && len(parent) > len(r.CommonDir()) {
		if err = r.makeDir(parent); err == nil {
			err = os.Mkdir(dir, 0o777)
		}
	}
	if errors.Is(err, os.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	r.Share(dir)
	return r.send(filepath.Dir(dir))
}

// openState opens a file in the private folder for writing. If it is new,
// the next round of flushes makes its name durable.
func (r *Repo) openState(path string) (*os.File, error) {
	file, err := openFile(path, os.O_RDWR, 0)
	if !errors.Is(err, os.ErrNotExist) {
		return file, err
	}
	if err := r.makeDir(filepath.Dir(path)); err != nil {
		return nil, err
	}
	file, err = openFile(path, os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return nil, err
	}
	r.Share(path)
	if err := r.send(filepath.Dir(path)); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

func tempName(path string) string { return path + "." + rand.Text()[:8] + ".tmp" }

func replaceFile(path string, data []byte, share func(string)) error {
	temp := tempName(path)
	err := os.WriteFile(temp, data, 0o666)
	if err == nil {
		share(temp)
		err = rename(temp, path)
	}
	if err != nil {
		_ = os.Remove(temp)
	}
	return err
}
