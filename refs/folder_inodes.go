//go:build linux || darwin

package refs

import (
	"encoding/binary"
	"errors"
	"os"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// listFolder reads the system's own records, since [os.ReadDir] drops the inodes that they hold.
func listFolder(path string) ([]folderEntry, error) {
	folder, err := openFile(path, os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	var entries []folderEntry
	buffer := make([]byte, 64<<10)
	for {
		n, err := unix.ReadDirent(int(folder.Fd()), buffer)
		switch {
		case errors.Is(err, unix.EINTR):
		case err != nil:
			return nil, &os.PathError{Op: "readdir", Path: path, Err: err}
		case n == 0:
			return entries, nil
		default:
			entries = appendEntries(entries, buffer[:n])
		}
	}
}

func appendEntries(entries []folderEntry, records []byte) []folderEntry {
	var layout unix.Dirent
	text := string(records)
	for at := 0; at < len(records); {
		record := records[at:]
		name, _, _ := strings.Cut(text[at+int(unsafe.Offsetof(layout.Name)):], "\x00")
		entries = append(entries, folderEntry{name, binary.NativeEndian.Uint64(record[unsafe.Offsetof(layout.Ino):])})
		at += int(binary.NativeEndian.Uint16(record[unsafe.Offsetof(layout.Reclen):]))
	}
	return entries
}
