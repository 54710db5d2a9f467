package index

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"iter"
	"maps"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

// bucket is named for the layout of its keys. A file without it is rebuilt, so
// a change of layout needs only a new name.
var bucket = []byte("layout-1")

// readPatience is the wait for a reader that is saving, before doing without the file.
const readPatience = 2 * time.Second

// table is a sorted map: the file, if any, under changes held in memory. Each
// stored value ends in a checksum of itself and its key, since bbolt has none.
// Methods panic on damage.
type table struct {
	db   *bolt.DB
	tx   *bolt.Tx
	base *bolt.Bucket
	// baseSummary identifies the state of the file that the changes build on.
	baseSummary []byte
	touchedFile bool

	// changes maps a deleted key to nil.
	changes map[string][]byte
	sorted  []string
}

func newTable() *table { return &table{changes: map[string][]byte{}} }

// openFile retries by itself, because bbolt sleeps 50 ms between tries.
func openFile(ctx context.Context, path string, readOnly bool, patience time.Duration) (*bolt.DB, error) {
	for deadline := time.Now().Add(patience); ; time.Sleep(500 * time.Microsecond) {
		db, err := bolt.Open(path, 0o666, &bolt.Options{ReadOnly: readOnly, Timeout: time.Nanosecond, NoGrowSync: true, NoStatistics: true})
		if !errors.Is(err, bolterrors.ErrTimeout) || time.Now().After(deadline) || ctx.Err() != nil {
			return db, err
		}
	}
}

// isAboutAccess tells a file that cannot be had from one whose content is wrong.
func isAboutAccess(err error) bool {
	return errors.Is(err, bolterrors.ErrTimeout) || errors.Is(err, os.ErrNotExist) || errors.Is(err, os.ErrPermission) ||
		errors.Is(err, syscall.EROFS) || errors.Is(err, syscall.ENOSPC)
}

// open puts the file under the table. A file that cannot be had counts as empty.
func (t *table) open(ctx context.Context, path string) error {
	t.touchedFile = true
	db, err := openFile(ctx, path, true, readPatience)
	if isAboutAccess(err) {
		t.touchedFile, t.baseSummary = false, nil
		return nil
	} else if err != nil {
		return fmt.Errorf("%w: %w", errUnusable, err)
	}
	t.db = db
	if t.tx, err = db.Begin(false); err != nil {
		return fmt.Errorf("%w: %w", errUnusable, err)
	}
	if info, err := os.Stat(path); err == nil && info.Size() < t.tx.Size() {
		return errUnusable
	}
	if t.base = t.tx.Bucket(bucket); t.base == nil {
		return errUnusable
	}
	if t.baseSummary = bytes.Clone(t.base.Get([]byte(keySummary))); t.baseSummary == nil {
		return errUnusable
	}
	return nil
}

// reopen gets back the file that was under the table before a save.
func (t *table) reopen(ctx context.Context, path string) error {
	expected := t.baseSummary
	if expected == nil {
		return nil
	}
	if err := t.open(ctx, path); err != nil {
		return err
	}
	if !bytes.Equal(t.baseSummary, expected) {
		return errOvertaken
	}
	return nil
}

func (t *table) close() {
	if t.tx != nil {
		_ = t.tx.Rollback()
	}
	if t.db != nil {
		_ = t.db.Close()
	}
	t.db, t.tx, t.base = nil, nil, nil
}

// save moves the changes into the file, provided that it is as it was when
// opened. It leaves the table closed.
func (t *table) save(ctx context.Context, path string, patience time.Duration) error {
	t.close()
	t.touchedFile = true
	db, err := openFile(ctx, path, false, patience)
	if isAboutAccess(err) {
		return err
	} else if err != nil {
		return fmt.Errorf("%w: %w", errUnusable, err)
	}
	defer db.Close()
	// bbolt would otherwise grow the file 16 MB at a time.
	db.AllocSize = 256 << 10
	if err := db.Update(t.writeChanges); err != nil {
		return err
	}
	t.baseSummary = withChecksum([]byte(keySummary), t.changes[keySummary])
	t.changes, t.sorted = map[string][]byte{}, nil
	return nil
}

func (t *table) writeChanges(tx *bolt.Tx) error {
	b, err := tx.CreateBucketIfNotExists(bucket)
	if err != nil {
		return err
	}
	if !bytes.Equal(b.Get([]byte(keySummary)), t.baseSummary) {
		return errOvertaken
	}
	// Most keys arrive in order, so pages need little room for later ones.
	b.FillPercent = 0.9
	for _, name := range t.changedKeys() {
		if key, value := []byte(name), t.changes[name]; value == nil {
			err = b.Delete(key)
		} else {
			err = b.Put(key, withChecksum(key, value))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func checksum(key, value []byte) uint32 {
	return crc32.Update(crc32.ChecksumIEEE(key), crc32.IEEETable, value)
}

func withChecksum(key, value []byte) []byte {
	return binary.BigEndian.AppendUint32(append(make([]byte, 0, len(value)+4), value...), checksum(key, value))
}

func verified(key, stored []byte) []byte {
	if key == nil {
		return nil
	}
	value := stored[:len(stored)-4]
	if binary.BigEndian.Uint32(stored[len(value):]) != checksum(key, value) {
		panic("wrong checksum")
	}
	return value
}

// get gives nil for an absent key. The value is valid while the table is open.
func (t *table) get(key string) []byte {
	if value, changed := t.changes[key]; changed || t.base == nil {
		return value
	}
	// The neighbour is checked too: it may be the wanted key, damaged.
	found, stored := t.base.Cursor().Seek([]byte(key))
	if value := verified(found, stored); string(found) == key {
		return value
	}
	return nil
}

func (t *table) put(key string, value []byte) {
	if value == nil {
		value = []byte{}
	}
	t.changes[key], t.sorted = value, nil
}

func (t *table) delete(key string) {
	if t.base == nil {
		delete(t.changes, key)
	} else {
		t.changes[key] = nil
	}
	t.sorted = nil
}

func (t *table) changedKeys() []string {
	if t.sorted == nil {
		t.sorted = slices.Sorted(maps.Keys(t.changes))
	}
	return t.sorted
}

// descend yields, greatest first, the keys that start with prefix and sort
// below prefix+bound, less the prefix. An empty bound means no bound.
func (t *table) descend(prefix, bound string) iter.Seq2[[]byte, []byte] {
	if bound == "" {
		bound = strings.Repeat("\xff", 64)
	}
	return func(yield func([]byte, []byte) bool) {
		changed := t.changedKeys()
		low, _ := slices.BinarySearch(changed, prefix)
		high, _ := slices.BinarySearch(changed, prefix+bound)
		changed = changed[low:high]
		next := t.descendFile([]byte(prefix), []byte(prefix+bound))
		for key, value := next(); key != nil || len(changed) > 0; {
			last := len(changed) - 1
			if last < 0 || string(key) > changed[last] {
				if !yield(key[len(prefix):], value) {
					return
				}
				key, value = next()
				continue
			}
			name := changed[last]
			changed = changed[:last]
			if string(key) == name {
				key, value = next()
			}
			if change := t.changes[name]; change != nil && !yield([]byte(name[len(prefix):]), change) {
				return
			}
		}
	}
}

// descendFile gives a function that steps down from below limit, and gives a
// nil key once it leaves prefix.
func (t *table) descendFile(prefix, limit []byte) func() (key, value []byte) {
	var cursor *bolt.Cursor
	return func() (key, value []byte) {
		switch {
		case t.base == nil:
			return nil, nil
		case cursor != nil:
			key, value = cursor.Prev()
		default:
			cursor = t.base.Cursor()
			if key, value = cursor.Seek(limit); verified(key, value) == nil {
				key, value = cursor.Last()
			} else {
				key, value = cursor.Prev()
			}
		}
		if value = verified(key, value); !bytes.HasPrefix(key, prefix) {
			return nil, nil
		}
		return key, value
	}
}

// first gives the least key that starts with prefix, less the prefix, or "".
func (t *table) first(prefix string) string {
	least := ""
	if t.base != nil {
		cursor := t.base.Cursor()
		for key, value := cursor.Seek([]byte(prefix)); verified(key, value) != nil && bytes.HasPrefix(key, []byte(prefix)); key, value = cursor.Next() {
			if _, changed := t.changes[string(key)]; !changed {
				least = string(key)
				break
			}
		}
	}
	changed := t.changedKeys()
	for i, _ := slices.BinarySearch(changed, prefix); i < len(changed) && strings.HasPrefix(changed[i], prefix); i++ {
		if t.changes[changed[i]] != nil && (least == "" || changed[i] < least) {
			least = changed[i]
			break
		}
	}
	return strings.TrimPrefix(least, prefix)
}
