//go:build linux || darwin

package refs

import (
	"encoding/binary"
	"errors"
	"os"
	"reflect"
	"strings"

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
	inodeAt, lengthAt, nameAt := direntOffset("Ino"), direntOffset("Reclen"), direntOffset("Name")
	text := string(records)
	for at := 0; at < len(records); at += int(binary.NativeEndian.Uint16(records[at+lengthAt:])) {
		name, _, _ := strings.Cut(text[at+nameAt:], "\x00")
		entries = append(entries, folderEntry{name, binary.NativeEndian.Uint64(records[at+inodeAt:])})
	}
	return entries
}

func direntOffset(name string) int {
	field, _ := reflect.TypeFor[unix.Dirent]().FieldByName(name)
	return int(field.Offset)
}
