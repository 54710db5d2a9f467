package kv

import (
	"encoding/binary"
	"hash/crc32"

	bolt "go.etcd.io/bbolt"
)

// bbolt has no checksums, and a damaged page can hide keys as well as alter
// them. So each stored value ends in a checksum of its key, itself and the next
// key. An item then proves both its content and that nothing lies between it
// and the next. An item with a wrong checksum causes a panic with [Damage].

// firstKey is in every bucket, below all other keys. Its checksum covers the gap before the least of them.
const firstKey = "!"

const checksumSize = 4

func checksum(key, value, next []byte) uint32 {
	return crc32.Update(crc32.Update(crc32.ChecksumIEEE(key), crc32.IEEETable, value), crc32.IEEETable, next)
}

// linked gives a value as it is stored, with its checksum.
func linked(key, value, next []byte) []byte {
	stored := make([]byte, 0, len(value)+checksumSize)
	stored = append(stored, value...)
	return binary.BigEndian.AppendUint32(stored, checksum(key, value, next))
}

// cursor stands at an item that it has checked. Next is nil at the last one.
type cursor struct {
	key, value, next []byte
	// trail stands at next if it is ahead, and otherwise at key.
	trail *trail
	ahead bool
}

func (c *cursor) arrive(key, stored, next []byte) {
	size := len(stored) - checksumSize
	if size < 0 || binary.BigEndian.Uint32(stored[size:]) != checksum(key, stored[:size], next) {
		panic(Damage("wrong checksum"))
	}
	c.key = key
	c.value = stored[:size:size]
	c.next = next
}

// seekBelow gives a cursor at the greatest key that is less than limit.
func seekBelow(t tree, limit string) *cursor {
	if t.root == nil {
		return &cursor{key: []byte(firstKey)}
	}
	c := &cursor{trail: t.seek(limit)}
	c.up()
	if string(c.key) >= limit || c.next != nil && string(c.next) < limit {
		panic(Damage("keys out of order"))
	}
	return c
}

// down steps to the previous item, which there must be.
func (c *cursor) down() {
	if c.ahead {
		c.trail.step(-1)
		c.ahead = false
	}
	c.trail.step(-1)
	key, stored := c.trail.item()
	c.arrive(key, stored, c.key)
}

// up steps to the next item, which there must be. It must not follow down.
func (c *cursor) up() {
	key, stored := c.trail.item()
	var next []byte
	c.ahead = c.trail.step(1)
	if c.ahead {
		next, _ = c.trail.item()
	}
	c.arrive(key, stored, next)
}

// lookUp gives nil for an absent key.
func lookUp(t tree, key string) []byte {
	if c := seekBelow(t, key+"\x00"); string(c.key) == key {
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
// The tree is the bucket as it was before.
func relink(bucket *bolt.Bucket, t tree, changes []change) error {
	type write struct{ key, stored []byte }
	writes := make([]write, 0, len(changes)+16)
	if t.root == nil {
		writes = append(writes, write{[]byte(firstKey), linked([]byte(firstKey), nil, nil)})
	}
	for len(changes) > 0 {
		// A run of changes goes on until an item that stays comes between two of them.
		c := seekBelow(t, changes[0].key)
		key := c.key
		value := c.value
		for ; len(changes) > 0 && (c.next == nil || changes[0].key <= string(c.next)); changes = changes[1:] {
			changed := []byte(changes[0].key)
			stored := changes[0].key == string(c.next)
			if stored {
				c.up()
			}
			if changes[0].value != nil {
				writes = append(writes, write{key, linked(key, value, changed)})
				key = changed
				value = changes[0].value
			} else if stored {
				writes = append(writes, write{changed, nil})
			}
		}
		writes = append(writes, write{key, linked(key, value, c.next)})
	}
	for _, w := range writes {
		t.checkAround(w.key, w.stored == nil)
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
