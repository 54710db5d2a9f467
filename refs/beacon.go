package refs

import (
	"errors"
	"io"
	"os"
	"time"
)

const (
	// beaconRenewal is how often a beacon's file gets a new time.
	beaconRenewal = 20 * time.Second
	// beaconLife is how long that time counts, for those whom the kernel's lock does not reach.
	beaconLife = 3 * time.Minute
)

// Beacon shows that a process is running, even to those who cannot see the process.
// It is a file on which the process holds the kernel's lock, and whose time it renews.
// It is plumbing for the packages that track sessions.
type Beacon struct {
	file    *os.File
	path    string
	renewed time.Time
}

// LightBeacon puts a beacon at a path that [Repo.StatePath] gave, in place of any other.
func (r *Repo) LightBeacon(path string) (*Beacon, error) {
	// It is locked before it gets its name, so that nobody finds it out.
	temp := tempName(path)
	defer os.Remove(temp)
	file, err := r.openState(temp)
	if err != nil {
		return nil, markReadOnly(err)
	}
	info, err := file.Stat()
	locked, _ := lockFile(file, false)
	if err == nil && locked && isLocked(temp) {
		_, err = file.WriteString(lockGroup(info))
	}
	if err == nil {
		err = os.Rename(temp, path)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &Beacon{file: file, path: path, renewed: time.Now()}, nil
}

// Renew must be called every few seconds. It reports false if the beacon has been replaced or removed.
func (b *Beacon) Renew() bool {
	if !b.inPlace() {
		return false
	}
	// Rounding leaves the wall clock, which goes on while the machine sleeps.
	now := time.Now().Round(0)
	if now.Sub(b.renewed).Abs() >= beaconRenewal && os.Chtimes(b.path, now, now) == nil {
		b.renewed = now
	}
	return true
}

func (b *Beacon) inPlace() bool { return statIfAt(b.file, b.path) != nil }

// PutOut leaves the beacon as its process's death would.
func (b *Beacon) PutOut() {
	if b.inPlace() {
		_ = os.Chtimes(b.path, time.Time{}, time.Now().Add(-beaconLife))
	}
	_ = b.file.Close()
}

// Remove takes the beacon away, so that it says nothing of its process.
func (b *Beacon) Remove() {
	if b.inPlace() {
		_ = os.Remove(b.path)
	}
	_ = b.file.Close()
}

// BeaconIsLit reports whether the process of the beacon at path is running. Found is false
// if there is none. Where the kernel's lock reaches, a death shows at once, and elsewhere
// after three minutes.
func BeaconIsLit(path string) (lit, found bool) {
	file, err := openFile(path, os.O_RDONLY, 0)
	if err != nil {
		return false, false
	}
	defer file.Close()
	held, err := heldByAnother(file)
	if held {
		return true, true
	}
	info, statErr := file.Stat()
	if statErr != nil {
		return false, false
	}
	group, _ := io.ReadAll(io.LimitReader(file, 64))
	if err == nil && string(group) == lockGroup(info) {
		return false, true
	}
	return time.Since(info.ModTime()) < beaconLife, true
}

// isLocked reports whether the kernel's lock on a file keeps others out.
func isLocked(path string) bool {
	second, err := openFile(path, os.O_RDWR, 0)
	if err != nil {
		return false
	}
	defer second.Close()
	locked, err := lockFile(second, false)
	return !locked && err == nil
}
