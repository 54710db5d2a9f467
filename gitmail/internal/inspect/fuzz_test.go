package inspect

import (
	"context"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"git-mail/gitmail/internal/chain"
	"git-mail/gitmail/internal/format"
	"git-mail/refs"
)

// heap holds objects under made-up hashes, so that a change to one leaves the
// links to it standing, and links can form cycles.
type heap map[refs.ID]refs.Object

func (h heap) ReadAll(_ context.Context, ids []refs.ID) (objects []refs.Object, _ error) {
	for _, id := range ids {
		object := h[id]
		object.ID = id
		object.Size = int64(len(object.Data))
		objects = append(objects, object)
	}
	return objects, nil
}

func (h heap) StatAll(ctx context.Context, ids []refs.ID) ([]refs.Object, error) {
	return h.ReadAll(ctx, ids)
}

func (h heap) Read(_ context.Context, id refs.ID) (refs.Object, error) {
	object := h[id]
	object.ID = id
	return object, nil
}

func FuzzInspect(f *testing.F) {
	id := func(digit string) refs.ID { return refs.ID(strings.Repeat(digit, 40)) }
	must := func(data []byte, err error) []byte {
		require.NoError(f, err)
		return data
	}
	const now = 1_800_000_000
	entry := format.Entry{
		Kind:    format.Open,
		Seq:     1,
		Tree:    id("4"),
		Mailbox: "theo",
		Epoch:   "e",
		Subject: "s",
		Time:    now,
		Date:    format.Shifted(now),
	}
	open := must(entry.Encode())
	entry.Kind = format.Deliver
	entry.Seq = 2
	entry.Previous = []refs.ID{id("2")}
	entry.Message = id("3")
	deliver := must(entry.Encode())
	message := must((&format.Message{
		Tree: id("4"), From: "maya", Subject: "s", Sent: now, Date: format.Shifted(now),
	}).Encode(nil))
	tree := refs.EncodeTree([]refs.TreeEntry{{Mode: refs.FileMode, Name: format.ProfileFile, ID: id("5")}})
	profile := []byte(`{"role":{"seq":1,"value":"r"}}`)
	inspect := func(t testing.TB, deliver, open, message, tree, profile []byte) error {
		objects := heap{
			id("1"): {Kind: refs.KindCommit, Data: deliver},
			id("2"): {Kind: refs.KindCommit, Data: open},
			id("3"): {Kind: refs.KindCommit, Data: message},
			id("4"): {Kind: refs.KindTree, Data: tree}, id("5"): {Kind: refs.KindBlob, Data: profile},
		}
		rules := Rules{
			Latest: now, Text: func(*format.Message) error { return nil }, Files: func([]File) error { return nil },
			Profile: func(format.Fields) error { return nil },
		}
		in, err := New(t.Context(), objects, slices.Collect(maps.Keys(objects)), rules)
		require.NoError(t, err)
		findings, err := in.Ref(t.Context(), "theo", id("1"))
		if err != nil {
			require.ErrorAs(t, err, new(*chain.Damage))
			return err
		}
		// What passes, a reader can read.
		tip, err := chain.ReadTip(t.Context(), objects, "theo", id("1"))
		require.NoError(t, err)
		for _, previous := range tip.Entry.Previous {
			older, err := chain.ReadTip(t.Context(), objects, "theo", previous)
			require.NoError(t, err)
			require.Less(t, older.Entry.Seq, tip.Entry.Seq)
		}
		for _, m := range findings.Delivered {
			_, err := format.ParseMessage(objects[m.ID])
			require.NoError(t, err)
		}
		return nil
	}
	require.NoError(f, inspect(f, deliver, open, message, tree, profile))
	require.Error(f, inspect(f, deliver, deliver, message, tree, profile))
	f.Add(deliver, open, message, tree, profile)
	f.Fuzz(func(t *testing.T, deliver, open, message, tree, profile []byte) {
		_ = inspect(t, deliver, open, message, tree, profile)
	})
}
