package index

import (
	"encoding/binary"
	"hash/crc32"

	bolt "go.etcd.io/bbolt"
)

// bbolt has no checksums, and a damaged page can hide keys as well as alter
// them. So each stored value ends in a checksum of its key, itself and the next
// key. An item then proves both its content and that nothing lies between it
// and the next. Everything here panics on an item that fails to.

// firstKey is in every bucket, below all other keys, to vouch for the gap after it.
const firstKey = "!"

const checksumSize = 4

func checksum(key, value, next []byte) uint32 {
	return crc32.Update(crc32.Update(crc32.ChecksumIEEE(key), crc32.IEEETable, value), crc32.IEEETable, next)
}

func linked(key, value, next []byte) []byte {
	return binary.BigEndian.AppendUint32(append(make([]byte, 0, len(value)+checksumSize), value...), checksum(key, value, next))
}

func startLinks(bucket *bolt.Bucket) error {
	return bucket.Put([]byte(firstKey), linked([]byte(firstKey), nil, nil))
}

// cursor stands at an item that it has checked. Next is nil at the last one.
type cursor struct {
	key, value, next []byte
	// bolt stands at key until the first call of up, and at next from then on.
	bolt       *bolt.Cursor
	nextStored []byte
}

func (c *cursor) arrive(key, stored, next []byte) {
	size := len(stored) - checksumSize
	if size < 0 || binary.BigEndian.Uint32(stored[size:]) != checksum(key, stored[:size], next) {
		panic("wrong checksum")
	}
	c.key, c.value, c.next = key, stored[:size:size], next
}

// seekBelow gives a cursor at the greatest key that is less than limit.
func seekBelow(bucket *bolt.Bucket, limit string) *cursor {
	c := &cursor{bolt: bucket.Cursor()}
	step := c.bolt.Prev
	next, _ := c.bolt.Seek([]byte(limit))
	if next == nil {
		step = c.bolt.Last
	}
	key, stored := step()
	if c.arrive(key, stored, next); string(key) >= limit || next != nil && string(next) < limit {
		panic("keys out of order")
	}
	return c
}

// down steps to the previous item, which there must be. It must not follow up.
func (c *cursor) down() {
	key, stored := c.bolt.Prev()
	c.arrive(key, stored, c.key)
}

// up steps to the next item, which there must be.
func (c *cursor) up() {
	if c.nextStored == nil {
		_, c.nextStored = c.bolt.Next()
	}
	after, stored := c.bolt.Next()
	c.arrive(c.next, c.nextStored, after)
	c.nextStored = stored
}

// lookUp gives nil for an absent key.
func lookUp(bucket *bolt.Bucket, key string) []byte {
	if c := seekBelow(bucket, key+"\x00"); string(c.key) == key {
		return c.value
	}
	return nil
}

// change sets a key, or deletes it if value is nil.
type change struct {
	key   string
	value []byte
}

// relink makes sorted changes, and renews the checksum of the item before each.
// It reads all that it needs first, since a write would disturb its cursors.
func relink(bucket *bolt.Bucket, changes []change) error {
	type write struct{ key, stored []byte }
	writes := make([]write, 0, len(changes)+16)
	for len(changes) > 0 {
		// A run of changes goes on until an item that stays comes between two of them.
		c := seekBelow(bucket, changes[0].key)
		key, value := c.key, c.value
		for ; len(changes) > 0 && (c.next == nil || changes[0].key <= string(c.next)); changes = changes[1:] {
			changed := []byte(changes[0].key)
			stored := changes[0].key == string(c.next)
			if stored {
				c.up()
			}
			if changes[0].value != nil {
				writes = append(writes, write{key, linked(key, value, changed)})
				key, value = changed, changes[0].value
			} else if stored {
				writes = append(writes, write{changed, nil})
			}
		}
		writes = append(writes, write{key, linked(key, value, c.next)})
	}
	for _, w := range writes {
		var err error
		if w.stored == nil {
			err = bucket.Delete(w.key)
		} else {
			err = bucket.Put(w.key, w.stored)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
