package index

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

// shelf is one of the file's buckets. Its name includes the layout of its keys.
// A file without it is rebuilt, so a change of layout needs only new names.
type shelf struct {
	name string
	// fill is how full a page is left when it splits.
	fill float64
}

// Keys that arrive in order fill their pages. Keys that arrive at random would
// leave such pages two thirds empty, so they are kept apart.
var shelves = [...]shelf{{"ordered-2", 0.95}, {"scattered-2", 0.5}}

func shelfOf(key string) int {
	switch key[:1] {
	case keyHash, keyAnchor, keySendKey:
		return 1
	default:
		return 0
	}
}

// readPatience is the wait for a reader that is saving, before doing without the file.
const readPatience = 2 * time.Second

// file is an index file, open for reading. Its zero value is a closed one.
type file struct {
	db      *bolt.DB
	tx      *bolt.Tx
	pages   *pages
	buckets [len(shelves)]tree
}

// openBolt retries by itself, because bbolt sleeps 50 ms between tries.
func openBolt(ctx context.Context, path string, readOnly bool, patience time.Duration) (db *bolt.DB, err error) {
	var opened *os.File
	options := &bolt.Options{ReadOnly: readOnly, Timeout: time.Nanosecond, NoGrowSync: true, NoStatistics: true}
	options.OpenFile = func(name string, flag int, mode os.FileMode) (_ *os.File, err error) {
		opened, err = os.OpenFile(name, flag, mode)
		return opened, err
	}
	// If bbolt panics on damage, it leaves the file open.
	defer func() {
		if db == nil && opened != nil {
			_ = opened.Close()
		}
	}()
	for deadline := time.Now().Add(patience); ; time.Sleep(500 * time.Microsecond) {
		db, err = bolt.Open(path, 0o666, options)
		if errors.Is(err, bolterrors.ErrTimeout) && time.Now().Before(deadline) && ctx.Err() == nil {
			continue
		}
		if err != nil && !isAboutAccess(err) {
			err = fmt.Errorf("%w: %w", errUnusable, err)
		}
		return db, err
	}
}

// isAboutAccess tells a file that cannot be had from one whose content is wrong.
func isAboutAccess(err error) bool {
	return errors.Is(err, bolterrors.ErrTimeout) || errors.Is(err, os.ErrNotExist) || errors.Is(err, os.ErrPermission) ||
		errors.Is(err, syscall.EROFS) || errors.Is(err, syscall.ENOSPC)
}

// open leaves f closed, without an error, if the file cannot be had.
func (f *file) open(ctx context.Context, path string) (err error) {
	if f.db, err = openBolt(ctx, path, true, readPatience); isAboutAccess(err) {
		return nil
	} else if err != nil {
		return err
	}
	if f.tx, err = f.db.Begin(false); err != nil {
		return fmt.Errorf("%w: %w", errUnusable, err)
	}
	if info, err := os.Stat(path); err == nil && info.Size() < f.tx.Size() {
		return errUnusable
	}
	f.pages = pagesOf(f.tx)
	for i, s := range shelves {
		if f.buckets[i] = f.pages.bucket(s.name); f.buckets[i].root == nil {
			return errUnusable
		}
	}
	return nil
}

func (f *file) isOpen() bool { return f.db != nil }

func (f *file) close() {
	if f.tx != nil {
		_ = f.tx.Rollback()
	}
	if f.db != nil {
		_ = f.db.Close()
	}
	*f = file{}
}

// below gives a cursor at the greatest key of limit's shelf that is less than limit.
func (f *file) below(limit string) *cursor { return seekBelow(f.buckets[shelfOf(limit)], limit) }

// get gives nil for an absent key. The value is valid while the file is open.
func (f *file) get(key string) []byte {
	if !f.isOpen() {
		return nil
	}
	return lookUp(f.buckets[shelfOf(key)], key)
}

// writeFile makes changes, which are sorted, provided that the file's summary
// is the expected one.
func writeFile(ctx context.Context, path string, patience time.Duration, expected []byte, changes []change) error {
	db, err := openBolt(ctx, path, false, patience)
	if err != nil {
		return err
	}
	defer db.Close()
	// bbolt would otherwise grow the file 16 MB at a time.
	db.AllocSize = 256 << 10
	var shelved [len(shelves)][]change
	for _, c := range changes {
		shelved[shelfOf(c.key)] = append(shelved[shelfOf(c.key)], c)
	}
	return db.Update(func(tx *bolt.Tx) error {
		pages := pagesOf(tx)
		for i, s := range shelves {
			before := pages.bucket(s.name)
			bucket, err := tx.CreateBucketIfNotExists([]byte(s.name))
			if err != nil {
				return fmt.Errorf("%w: %w", errUnusable, err)
			}
			if i == shelfOf(keySummary) && !bytes.Equal(lookUp(before, keySummary), expected) {
				return errOvertaken
			}
			bucket.FillPercent = s.fill
			if err := relink(bucket, before, shelved[i]); err != nil {
				return fmt.Errorf("%w: %w", errUnusable, err)
			}
		}
		return nil
	})
}
