package kv

import (
	"encoding/binary"
	"slices"
	"sort"
)

// bbolt trusts its pages. It follows one that is its own descendant until the
// stack overflows, and allocates whatever a wrong size asks for, and Go can
// recover from neither. So pages are read here, within bounds, and bbolt writes
// only where they have been checked. On any bytes, the code here either gives an
// answer or panics with [Damage].

// Version 2 of bbolt's format, which is the only one that it opens.
const (
	// A page starts with its number, kind, count of items and count of further pages.
	kindAt     = 8
	countAt    = 10
	overflowAt = 12
	headerSize = 16

	kindBranch = 1
	kindLeaf   = 2

	// A slot says where an item of a branch or a leaf is.
	slotSize = 16
	// A bucket is the number of its root page, or 0 and then its only page.
	bucketSize = 16
	// freelistAt is where a meta page holds the number of the list of free pages.
	freelistAt = 48
	// transactionAt is where a meta page holds the number of its transaction.
	transactionAt = 64
	// longFreelist is the count of a list that holds its real count as its first item.
	longFreelist = 0xffff
)

type page []byte

// cut gives size bytes from an offset. Every read of a page goes through it.
func (p page) cut(at, size uint64) page {
	if at > uint64(len(p)) || size > uint64(len(p))-at {
		panic(Damage("a read beyond the page"))
	}
	return p[at : at+size : at+size]
}

func (p page) u16(at uint64) uint16 { return binary.NativeEndian.Uint16(p.cut(at, 2)) }
func (p page) u32(at uint64) uint64 { return uint64(binary.NativeEndian.Uint32(p.cut(at, 4))) }
func (p page) u64(at uint64) uint64 { return binary.NativeEndian.Uint64(p.cut(at, 8)) }
func (p page) number() uint64       { return p.u64(0) }
func (p page) kind() uint16         { return p.u16(kindAt) }
func (p page) count() int           { return int(p.u16(countAt)) }

func slotAt(i int) uint64 { return headerSize + uint64(i)*slotSize }

// child gives the number of a page that a branch leads to.
func (p page) child(i int) uint64 { return p.u64(slotAt(i) + 8) }

// item gives a key and its value. A branch has no values.
func (p page) item(i int) (key, value []byte) {
	at := slotAt(i)
	slot := p.cut(at, slotSize)
	if p.kind() == kindBranch {
		return p.cut(at+slot.u32(0), slot.u32(4)), nil
	}
	keyAt := at + slot.u32(4)
	keySize := slot.u32(8)
	return p.cut(keyAt, keySize), p.cut(keyAt+keySize, slot.u32(12))
}

// pages are those that a transaction began with. They are valid until it commits or ends.
type pages struct {
	data page
	// size is that of one page.
	size uint64
	// meta is the number of the meta page in force, and root that of the page that lists the buckets.
	meta, root uint64
	// checked, for a writer, holds the pages of which every item is within bounds.
	checked map[uint64]bool
}

func (f *pages) count() uint64 { return uint64(len(f.data)) / f.size }

func (f *pages) page(number uint64) page {
	if number >= f.count() {
		panic(Damage("a page beyond the file"))
	}
	header := f.data.cut(number*f.size, headerSize)
	if header.number() != number {
		panic(Damage("wrong page"))
	}
	return f.data.cut(number*f.size, (1+header.u32(overflowAt))*f.size)
}

// checkFreelist checks what bbolt loads when it opens the file for writing.
func (f *pages) checkFreelist() {
	list := f.page(f.data.u64(f.meta*f.size + freelistAt))
	count := uint64(list.count())
	first := uint64(headerSize)
	if count == longFreelist {
		count = list.u64(first)
		first += 8
	}
	for i := range count {
		if list.u64(first+8*i) >= f.count() {
			panic(Damage("free page beyond the file"))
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
	all := tree{f, f.page(f.root)}
	if all.root.kind() == kindLeaf && all.root.count() == 0 {
		return tree{pages: f}
	}
	key, value := all.seek(name + "\x00").item()
	if string(key) != name {
		return tree{pages: f}
	}
	if root := page(value).u64(0); root != 0 {
		return tree{f, f.page(root)}
	}
	// The bucket's only page is in the value. All such pages have the number 0.
	delete(f.checked, 0)
	return tree{f, page(value).cut(bucketSize, uint64(len(value))-bucketSize)}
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
		panic(Damage("not a page of a tree"))
	}
	if slices.ContainsFunc(t.stops, func(s stop) bool { return s.page.number() == p.number() }) {
		panic(Damage("a page is its own descendant"))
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
	p := t.root
	for {
		here := path.enter(p)
		here.i = sort.Search(p.count()-1, func(i int) bool {
			key, _ := p.item(i + 1)
			return string(key) >= limit
		})
		if p.kind() == kindLeaf {
			return path
		}
		p = t.page(p.child(here.i))
	}
}

// step moves by 1 or -1 items, and reports whether there was one to move to.
func (t *trail) step(by int) bool {
	for depth := len(t.stops) - 1; depth >= 0; depth-- {
		s := &t.stops[depth]
		if s.i+by < 0 || s.i+by >= s.page.count() {
			continue
		}
		s.i += by
		t.stops = t.stops[:depth+1]
		for s.page.kind() == kindBranch {
			s = t.enter(t.page(s.page.child(s.i)))
			if by < 0 {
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
			neighbour := &trail{t.pages, slices.Clone(path.stops[:depth])}
			neighbour.step(by)
		}
	}
}
