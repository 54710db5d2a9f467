package index

import (
	"encoding/binary"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// Left to bbolt, each of these overflows the stack or exhausts memory.
func TestAPageThatLoopsOrIsAbsurdlyLargeChangesNoAnswer(t *testing.T) {
	const branch, leaf, freelist = 0x01, 0x02, 0x10
	order := binary.NativeEndian
	loop := func(p []byte, slot uint16) { copy(p[16+16*slot+8:], p[:8]) }
	endless := func(p []byte) { order.PutUint32(p[12:], 1<<32-1) }
	b := newBox(t, 70)
	b.check()
	good := b.content()
	size := os.Getpagesize()
	// With more to replay, the reader also writes.
	b.grow(15)
	want, _ := b.read(true)
	for name, damage := range map[string]struct {
		kind  uint16
		spoil func(p []byte)
	}{
		"its own first child":  {branch, func(p []byte) { loop(p, 0) }},
		"its own second child": {branch, func(p []byte) { loop(p, 1) }},
		"its own last child":   {branch, func(p []byte) { loop(p, order.Uint16(p[10:])-1) }},
		"a leaf turned into a loop": {leaf, func(p []byte) {
			order.PutUint16(p[8:], branch)
			order.PutUint16(p[10:], 1)
			loop(p, 0)
		}},
		"an endless branch":   {branch, endless},
		"an endless leaf":     {leaf, endless},
		"an endless freelist": {freelist, endless},
		"a huge value":        {leaf, func(p []byte) { order.PutUint32(p[16+12:], 1<<30) }},
		"countless free pages": {freelist, func(p []byte) {
			order.PutUint16(p[10:], 0xffff)
			order.PutUint64(p[16:], 1<<40)
		}},
		"a free page far away": {freelist, func(p []byte) { order.PutUint64(p[16:], 1<<30) }},
	} {
		t.Run(name, func(t *testing.T) {
			noticed := 0
			for start := 2 * size; start < len(good); start += size {
				if order.Uint16(good[start+8:]) != damage.kind {
					continue
				}
				bad := slices.Clone(good)
				damage.spoil(bad[start:])
				b.replace(bad)
				got, replayed := b.read(false)
				require.Equal(t, want, got, "page %d", start/size)
				if replayed > len(b.mail) {
					noticed++
				}
			}
			require.Positive(t, noticed, "the file is rebuilt")
		})
	}
}

func TestCandidatesAreNarrowedBySenderAndRecipient(t *testing.T) {
	b := newBox(t, 30)
	require.NoError(t, Read(t.Context(), Source{Repo: b.repo, Name: "theo"}, func(v *View) error {
		found := func(sought Sought) []*Record { return slices.Collect(v.Candidates(sought, "")) }
		sent := slices.Collect(v.Newest(Sent, ""))
		require.Equal(t, slices.Collect(v.Newest(Received, "")), found(Sought{To: "theo"}))
		require.Empty(t, found(Sought{To: "nobody"}))
		for _, sought := range []Sought{{From: "theo"}, {To: "eli"}} {
			require.Subset(t, found(sought), sent)
			require.Less(t, len(found(sought)), len(b.mail)/2)
		}
		return nil
	}))
}
