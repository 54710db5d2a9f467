// Package catalog is the one index of all the mail in a repository.
//
// Like a chain's own index it is a cache. Its file says which entry of each chain it has reached. A reader
// lists the refs, catches up in memory on those that have moved, asks its question, and saves the additions
// if there are enough of them and it can. It holds names and hashes, and no message's text.
package catalog

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"time"

	"git-mail/gitmail/internal/format"
	"git-mail/gitmail/internal/index/kv"
	"git-mail/gitmail/internal/ledger"
	"git-mail/refs"
)

const (
	// A reader saves once it has done the work of saveAfter entries.
	saveAfter = 24
	// entryTime is about what one entry takes to read.
	entryTime = 150 * time.Microsecond
	// lockName names the lock that is held while the file is saved. The file's own lock may not exclude.
	lockName = "catalog.lock"
)

// maxChanges bounds the keys that a long catching up holds in memory. Only tests change it.
var maxChanges = 100_000

// The first byte of a key says what it holds. A slot is a message's time and the start of its hash.
const (
	keyState  = "#" // → a value that each save makes up
	keyWiped  = "r" // → the value of the redactions' ref
	keyCount  = "n" // → the number of messages, signals aside
	keyMemo   = "s" // name → a tip, and what [View.Memo] keeps for it
	keyChain  = "c" // name → chainState
	keyRecord = "m" // slot → Record
	keyGrams  = "g" // slot → signature of the text, unless the message is a signal
	keyOrder  = "o" // time → what [View.orderOf] gives
	keyHash   = "h" // message hash → slot
	keyFiled  = "k" // digest of a key, slot → nothing
)

// A change to the keys or their values needs a new Version, so that older files are rebuilt.
var layout = kv.Layout{
	Version:   "3." + keysVersion,
	StateKey:  keyState,
	Scattered: keyChain + keyMemo + keyHash + keyFiled,
}

// Path is the catalog's file.
func Path(repo *refs.Repo) string { return repo.StatePath("catalog.db") }

// Remove deletes the catalog's file, if there is one. The next reader makes a new one.
func Remove(repo *refs.Repo) error {
	if err := os.Remove(Path(repo)); !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return nil
}

// View is all the mail at one instant.
type View struct {
	ledger  *ledger.Ledger
	table   *kv.Table
	listing ledger.Listing
	// chains has, by name, those that have moved or have something wrong. The table has all that can be read.
	chains map[string]*chainState
	// withoutFile ignores the file and leaves it alone.
	withoutFile bool
	// work counts the entries read since the file was written.
	work int
	// walked counts all the entries read.
	walked int
}

// Read runs ask on the mail as it is now. If the file proves damaged on the way, ask runs again without
// it, so it must do nothing but gather its answer. The view is valid only until ask returns, and its
// records for ever. Beyond listing the refs, it costs what has been written since the last save.
func Read(ctx context.Context, l *ledger.Ledger, ask func(*View) error) error {
	return read(ctx, l, l.WithoutIndex, ask)
}

func read(ctx context.Context, l *ledger.Ledger, withoutFile bool, ask func(*View) error) error {
	remove := func() error { return Remove(l.Repo) }
	err := kv.Retry(withoutFile, remove, func(withoutFile bool) error {
		v := &View{ledger: l, table: kv.New(layout), withoutFile: withoutFile}
		defer v.table.Close()
		return v.table.Guard(func() error { return v.answer(ctx, ask) })
	})
	return l.Explain(err)
}

// answer brings the view up to date, runs ask, and saves the view if that is worth it.
func (v *View) answer(ctx context.Context, ask func(*View) error) error {
	// The file is opened before the refs are read, so it is never ahead of them.
	if !v.withoutFile {
		if err := v.table.Open(ctx, Path(v.ledger.Repo)); err != nil {
			return err
		}
	}
	if err := v.catchUp(ctx); err != nil {
		return err
	}
	err := ask(v)
	if v.table.Disturbed() {
		return kv.ErrDisturbed
	}
	if v.work >= saveAfter && !v.withoutFile {
		if saveErr := v.save(ctx); errors.Is(saveErr, kv.ErrUnusable) {
			_ = Remove(v.ledger.Repo)
		}
	}
	return err
}

// save writes the changes to the file, and leaves it closed. It waits for other
// readers to leave for about as long as the changes took to make.
func (v *View) save(ctx context.Context) error {
	repo := v.ledger.Repo
	lock, err := repo.TryLock(lockName)
	if err != nil {
		v.table.Close()
		return err
	}
	defer lock.Release()
	v.table.Put(keyState, []byte(rand.Text()))
	if err := v.table.Save(ctx, Path(repo), time.Duration(v.work)*entryTime); err != nil {
		return err
	}
	repo.Share(Path(repo))
	v.work = 0
	// A redaction that came meanwhile may have looked for the file before it was there.
	redactions, err := repo.Get(context.WithoutCancel(ctx), format.RedactionsRef)
	if err == nil && redactions != v.listing.Refs[format.RedactionsRef] {
		return kv.ErrUnusable
	}
	return nil
}

// saveIfFull saves in the middle of a long catching up. Where that cannot be done, it goes on in memory.
func (v *View) saveIfFull(ctx context.Context) error {
	if v.withoutFile || v.table.Unsaved() < maxChanges {
		return nil
	}
	err := v.save(ctx)
	if errors.Is(err, kv.ErrOvertaken) || errors.Is(err, kv.ErrUnusable) {
		return err
	}
	v.withoutFile = err != nil
	return v.table.Reopen(ctx, Path(v.ledger.Repo))
}
