//go:build !linux && !darwin

package refs

import "os"

func listFolder(path string) ([]folderEntry, error) {
	listed, err := os.ReadDir(path)
	entries := make([]folderEntry, len(listed))
	for i, entry := range listed {
		entries[i].name = entry.Name()
	}
	return entries, err
}
