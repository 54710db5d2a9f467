package refs

import (
	"bytes"
	"encoding/hex"
	"errors"
	"slices"
	"strings"
)

// FileMode is the mode of a plain file in a tree.
const FileMode = "100644"

const folderMode = "40000"

// TreeEntry is one name in a tree.
type TreeEntry struct {
	Mode, Name string
	ID         ID
}

func (e TreeEntry) sortKey() string {
	if e.Mode == folderMode {
		return e.Name + "/"
	}
	return e.Name
}

// EncodeTree gives a tree object's bytes, with the entries in git's order.
func EncodeTree(entries []TreeEntry) []byte {
	var data []byte
	for _, e := range slices.SortedFunc(slices.Values(entries), func(a, b TreeEntry) int {
		return strings.Compare(a.sortKey(), b.sortKey())
	}) {
		data, _ = hex.AppendDecode(append(data, e.Mode+" "+e.Name+"\x00"...), []byte(e.ID))
	}
	return data
}

// ParseTree reads a tree object.
func ParseTree(tree Object) ([]TreeEntry, error) {
	errBadTree := errors.New("malformed tree")
	if tree.Kind != KindTree {
		return nil, errBadTree
	}
	var entries []TreeEntry
	for data, size := tree.Data, len(tree.ID)/2; len(data) > 0; {
		head, rest, _ := bytes.Cut(data, []byte{0})
		mode, name, ok := strings.Cut(string(head), " ")
		if !ok || len(rest) < size {
			return nil, errBadTree
		}
		entries = append(entries, TreeEntry{Mode: mode, Name: name, ID: ID(hex.EncodeToString(rest[:size]))})
		data = rest[size:]
	}
	return entries, nil
}
