package index

import (
	"encoding/binary"
	"slices"
	"sort"
	"unsafe"

	bolt "go.etcd.io/bbolt"
)

// bbolt trusts its pages. It follows one that is its own descendant until the
// stack overflows, and allocates whatever a wrong size asks for, and Go can
// recover from neither. So pages are read here, within bounds, and bbolt writes
// only where they have been checked. Everything here panics on damage.

// Version 2 of bbolt's format, which is the only one that it opens.
const (
	// A page starts with its number, kind, count of items and count of further pages.
	kindAt, countAt, overflowAt, headerSize = 8, 10, 12, 16
	kindBranch, kindLeaf                    = 1, 2
	// A slot says where an item of a branch or a leaf is.
	slotSize = 16
	// A bucket is the number of its root page, or 0 and then its only page.
	bucketSize = 16
	// freelistAt is where a meta page holds the number of the list of free pages.
	freelistAt = 48
	// longFreelist is the count of a list that holds its real count as its first item.
	longFreelist = 0xffff
)

type page []byte

func (p page) u32(at int) int    { return int(binary.NativeEndian.Uint32(p[at:])) }
func (p page) u64(at int) uint64 { return binary.NativeEndian.Uint64(p[at:]) }
func (p page) number() uint64    { return p.u64(0) }
func (p page) kind() uint16      { return binary.NativeEndian.Uint16(p[kindAt:]) }
func (p page) count() int        { return int(binary.NativeEndian.Uint16(p[countAt:])) }

// child gives the number of a page that a branch leads to.
func (p page) child(i int) uint64 { return p.u64(headerSize + i*slotSize + 8) }

// item gives no value in a branch.
func (p page) item(i int) (key, value []byte) {
	slot := p[headerSize+i*slotSize:]
	if p.kind() == kindBranch {
		return slot[slot.u32(0):][:slot.u32(4)], nil
	}
	item := slot[slot.u32(4):]
	return item[:slot.u32(8)], item[slot.u32(8):][:slot.u32(12)]
}

// pages are those that a transaction began with. They are valid until it commits or ends.
type pages struct {
	tx   *bolt.Tx
	data []byte
	size uint64
	// checked, for a writer, holds the pages of which every item is within bounds.
	checked map[uint64]bool
}

func pagesOf(tx *bolt.Tx) *pages {
	info := tx.DB().Info()
	//nolint:gosec // bbolt gives the address of its mapping as a number.
	mapping := *(**byte)(unsafe.Pointer(&info.Data))
	f := &pages{tx: tx, data: unsafe.Slice(mapping, tx.Size()), size: uint64(info.PageSize)} //nolint:gosec // The same mapping.
	if tx.Writable() {
		f.checked = map[uint64]bool{}
	}
	return f
}

func (f *pages) page(number uint64) page {
	p := page(f.data[number*f.size:])
	if p.number() != number {
		panic("wrong page")
	}
	size := (1 + uint64(p.u32(overflowAt))) * f.size
	return p[:size:size]
}

// checkFreelist checks what bbolt loads when it opens the file for writing.
func (f *pages) checkFreelist() {
	meta := page(f.data[uint64(f.tx.ID()%2)*f.size:])
	list := f.page(meta.u64(freelistAt))
	count, numbers := uint64(list.count()), list[headerSize:]
	if count == longFreelist {
		count, numbers = numbers.u64(0), numbers[8:]
	}
	for ; count > 0; count, numbers = count-1, numbers[8:] {
		if numbers.u64(0) >= uint64(len(f.data))/f.size {
			panic("free page beyond the file")
		}
	}
}

// tree is the pages of one bucket.
type tree struct {
	*pages
	// root is nil if there is no such bucket.
	root page
}

func (f *pages) bucket(name string) tree {
	buckets := tree{f, f.page(uint64(f.tx.Cursor().Bucket().Root()))}
	if buckets.root.kind() == kindLeaf && buckets.root.count() == 0 {
		return tree{pages: f}
	}
	key, value := buckets.seek(name + "\x00").item()
	if string(key) != name {
		return tree{pages: f}
	}
	if root := page(value).u64(0); root != 0 {
		return tree{f, f.page(root)}
	}
	// Such pages all have the number 0.
	delete(f.checked, 0)
	return tree{f, slices.Clip(value[bucketSize:])}
}

// trail leads from the root of a tree to one item.
type trail struct {
	*pages
	stops []stop
}

type stop struct {
	page page
	i    int
}

func (t *trail) last() *stop { return &t.stops[len(t.stops)-1] }

func (t *trail) item() (key, value []byte) { return t.last().page.item(t.last().i) }

func (t *trail) enter(p page) *stop {
	if p.kind() != kindBranch && p.kind() != kindLeaf || p.count() == 0 {
		panic("not a page of a tree")
	}
	if slices.ContainsFunc(t.stops, func(s stop) bool { return s.page.number() == p.number() }) {
		panic("a page is its own descendant")
	}
	if t.checked != nil && !t.checked[p.number()] {
		for i := range p.count() {
			p.item(i)
		}
		t.checked[p.number()] = true
	}
	t.stops = append(t.stops, stop{page: p})
	return t.last()
}

// seek leads to the greatest key that is less than limit, or else to the first.
// It relies on a branch holding the first key of each child.
func (t tree) seek(limit string) *trail {
	path := &trail{t.pages, make([]stop, 0, 4)}
	for p := t.root; ; p = t.page(p.child(path.last().i)) {
		path.enter(p).i = sort.Search(p.count()-1, func(i int) bool {
			key, _ := p.item(i + 1)
			return string(key) >= limit
		})
		if p.kind() == kindLeaf {
			return path
		}
	}
}

// step moves by 1 or -1 items, and reports whether there was one to move to.
func (t *trail) step(by int) bool {
	for depth := len(t.stops) - 1; depth >= 0; depth-- {
		s := &t.stops[depth]
		if s.i+by < 0 || s.i+by >= s.page.count() {
			continue
		}
		s.i, t.stops = s.i+by, t.stops[:depth+1]
		for s.page.kind() == kindBranch {
			if s = t.enter(t.page(s.page.child(s.i))); by < 0 {
				s.i = s.page.count() - 1
			}
		}
		return true
	}
	return false
}

// checkAround checks the pages that bbolt rewrites to change a key: those that
// lead to it and, for a deletion, the neighbours that they may be merged with.
func (t tree) checkAround(key []byte, deleting bool) {
	if t.root == nil {
		return
	}
	path := t.seek(string(key) + "\x00")
	for depth := 1; deleting && depth < len(path.stops); depth++ {
		for _, by := range []int{-1, 1} {
			(&trail{t.pages, slices.Clone(path.stops[:depth])}).step(by)
		}
	}
}
