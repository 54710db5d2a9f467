package presence

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"git-mail/refs"
)

const (
	beaconFolder = "beacons.d"
	beaconSuffix = ".beacon"
)

// BeaconPath names the beacon that shows a harness's process to be running. All its sessions share it.
func BeaconPath(repo *refs.Repo, process Process) string {
	sum := sha256.Sum256(fmt.Append(nil, process))
	return repo.StatePath(beaconFolder, fmt.Sprintf("%x%s", sum[:12], beaconSuffix))
}

// WakerPath names the beacon of the process that would wake an actor's idle session.
func WakerPath(repo *refs.Repo, actor string) string { return Path(repo, actor, ".waker") }

// HasWaker reports whether mail can start a turn in an actor's idle session.
func HasWaker(repo *refs.Repo, actor string) bool {
	lit, _ := refs.BeaconIsLit(WakerPath(repo, actor))
	return lit
}

// SweepBeacons removes the beacons that are out and that no session needs any more.
func SweepBeacons(repo *refs.Repo) {
	needed := map[string]bool{}
	for _, session := range Unended(repo) {
		needed[session.beacon] = true
	}
	entries, _ := os.ReadDir(repo.StatePath(beaconFolder))
	for _, entry := range entries {
		path := repo.StatePath(beaconFolder, entry.Name())
		if needed[path] || filepath.Ext(path) != beaconSuffix {
			continue
		}
		if lit, _ := refs.BeaconIsLit(path); !lit {
			_ = os.Remove(path)
		}
	}
}
