package kv

import (
	"unsafe"

	bolt "go.etcd.io/bbolt"
)

// This is the only file of the module that imports unsafe. It turns bbolt's
// mapping into a slice, so that every read of it is checked against its length.

// mappingOf gives the bytes of the file as tx sees them. They must not be written
// to, nor be read once tx has committed or ended.
func mappingOf(tx *bolt.Tx) []byte {
	// bbolt gives the address as a number. It lies outside Go's heap, so it cannot move.
	address := tx.DB().Info().Data
	start := *(**byte)(unsafe.Pointer(&address))
	return unsafe.Slice(start, tx.Size())
}

// contains reports whether an address lies in data.
func contains(data []byte, address uintptr) bool {
	start := uintptr(unsafe.Pointer(unsafe.SliceData(data)))
	return address >= start && address-start < uintptr(len(data))
}
