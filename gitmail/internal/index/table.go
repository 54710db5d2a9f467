package index

import (
	"bytes"
	"context"
	"iter"
	"slices"
	"strings"
	"time"
)

// table is a sorted map: the file, if any, under changes held in memory. Its
// methods panic on damage.
type table struct {
	file file
	// baseSummary identifies the state of the file that the changes build on.
	baseSummary []byte
	touchedFile bool

	// changes maps a deleted key to nil.
	changes map[string][]byte
	sorted  []change
}

func newTable() *table { return &table{changes: map[string][]byte{}} }

// open puts the file under the table. A file that cannot be had counts as empty.
func (t *table) open(ctx context.Context, path string) error {
	t.touchedFile = true
	if err := t.file.open(ctx, path); err != nil {
		return err
	}
	t.touchedFile, t.baseSummary = t.file.isOpen(), bytes.Clone(t.file.get(keySummary))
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

// save moves the changes into the file, provided that it is as it was when
// opened. It leaves the file closed.
func (t *table) save(ctx context.Context, path string, patience time.Duration) error {
	if t.file.isOpen() {
		t.file.pages.checkFreelist()
	}
	t.file.close()
	t.touchedFile = true
	if err := writeFile(ctx, path, patience, t.baseSummary, t.sortedChanges()); err != nil {
		return err
	}
	t.baseSummary, t.sorted = t.changes[keySummary], nil
	clear(t.changes)
	return nil
}

// get gives nil for an absent key. The value is valid while the file is open.
func (t *table) get(key string) []byte {
	if value, changed := t.changes[key]; changed {
		return value
	}
	return t.file.get(key)
}

func (t *table) put(key string, value []byte) {
	if value == nil {
		value = []byte{}
	}
	t.changes[key], t.sorted = value, nil
}

func (t *table) delete(key string) {
	if t.file.isOpen() {
		t.changes[key] = nil
	} else {
		delete(t.changes, key)
	}
	t.sorted = nil
}

func (t *table) sortedChanges() []change {
	if t.sorted == nil {
		t.sorted = make([]change, 0, len(t.changes))
		for key, value := range t.changes {
			t.sorted = append(t.sorted, change{key, value})
		}
		slices.SortFunc(t.sorted, func(a, b change) int { return strings.Compare(a.key, b.key) })
	}
	return t.sorted
}

// changesIn gives the changes from the key low up to the key high.
func (t *table) changesIn(low, high string) []change {
	find := func(key string) int {
		i, _ := slices.BinarySearchFunc(t.sortedChanges(), key, func(c change, key string) int { return strings.Compare(c.key, key) })
		return i
	}
	start, end := find(low), find(high)
	return t.sorted[start:end]
}

// noBound sorts above the rest of any key that is listed.
var noBound = strings.Repeat("\xff", 33)

// descend yields, greatest first, the keys that start with prefix and sort
// below prefix+bound, less the prefix. An empty bound means no bound.
func (t *table) descend(prefix, bound string) iter.Seq2[[]byte, []byte] {
	if bound == "" {
		bound = noBound
	}
	return func(yield func([]byte, []byte) bool) {
		changes, stored := t.changesIn(prefix, prefix+bound), &cursor{}
		if t.file.isOpen() {
			stored = t.file.below(prefix + bound)
		}
		for last := len(changes) - 1; last >= 0 || string(stored.key) >= prefix; {
			if last < 0 || string(stored.key) > changes[last].key {
				if !yield(stored.key[len(prefix):], stored.value) {
					return
				}
				stored.down()
				continue
			}
			c := changes[last]
			if last--; string(stored.key) == c.key {
				stored.down()
			}
			if c.value != nil && !yield([]byte(c.key[len(prefix):]), c.value) {
				return
			}
		}
	}
}

// first gives the least key that starts with prefix, less the prefix, or "".
func (t *table) first(prefix string) string {
	least := prefix + noBound
	changes := t.changesIn(prefix, least)
	if i := slices.IndexFunc(changes, func(c change) bool { return c.value != nil }); i >= 0 {
		least = changes[i].key
	}
	if t.file.isOpen() {
		for stored := t.file.below(prefix); stored.next != nil && string(stored.next) < least; stored.up() {
			if _, changed := t.changes[string(stored.next)]; !changed {
				return string(stored.next[len(prefix):])
			}
		}
	}
	if least == prefix+noBound {
		return ""
	}
	return least[len(prefix):]
}
