package format

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Mail can come from other clones, so each parser must take any bytes. What it
// accepts must mean the same once it has been written again.

func requireKnownRefusal(t *testing.T, err error) {
	require.True(t, errors.Is(err, ErrForeign) || errors.Is(err, ErrMalformed) || errors.Is(err, ErrNewer), "%v", err)
}

func FuzzParseMessage(f *testing.F) {
	f.Add([]byte(sampleMessage))
	f.Add([]byte(sampleMessage + "To: late\n"))
	f.Add([]byte(sampleEntry))
	f.Fuzz(func(t *testing.T, data []byte) {
		m, err := ParseMessage(commitObject(data))
		if err != nil {
			requireKnownRefusal(t, err)
			return
		}
		require.Equal(t, string(data) == sampleMessage, m.SealedWith(testKey))
		again, err := m.Encode(testKey)
		require.NoError(t, err)
		m.Sent = max(m.Sent, 1)
		m.Date = max(m.Date, 1)
		requireRoundTrip(t, withoutSeal(m), again)
	})
}

func FuzzParseEntry(f *testing.F) {
	for _, kind := range []string{Deliver, Merge, Mark, "unknown"} {
		f.Add([]byte(strings.Replace(sampleEntry, "Entry: deliver", "Entry: "+kind, 1)))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		entry, err := ParseEntry(commitObject(data))
		if err != nil {
			requireKnownRefusal(t, err)
			return
		}
		again, err := entry.Encode()
		require.NoError(t, err)
		parsed, err := ParseEntry(commitObject(again))
		require.NoError(t, err)
		entry.Time = max(entry.Time, 1)
		entry.Date = max(entry.Date, 1)
		require.Equal(t, entry, parsed)
	})
}

func FuzzParseMarks(f *testing.F) {
	f.Add([]byte("read " + hashA + "\nposition a/b " + hashB + "\n\nstar\nunknown verb"))
	f.Fuzz(func(t *testing.T, data []byte) {
		marks := ParseMarks(data)
		require.Equal(t, marks, ParseMarks(EncodeMarks(marks)))
	})
}

func FuzzParseFields(f *testing.F) {
	for _, seed := range []string{
		`{"role":{"seq":2,"value":"<lead>"},"later":{"seq":3,"value":[1, {}]}}`, `{"role":null}`, `null`, `[]`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		fields, err := ParseFields(data)
		if err != nil {
			require.ErrorIs(t, err, ErrMalformed)
			return
		}
		again, err := fields.Encode()
		require.NoError(t, err)
		parsed, err := ParseFields(again)
		require.NoError(t, err)
		require.Len(t, parsed, len(fields))
		for name, field := range fields {
			require.Equal(t, field.Seq, parsed[name].Seq)
			require.Equal(t, fields.String(name), parsed.String(name))
			require.Equal(t, fields.Bool(name), parsed.Bool(name))
		}
	})
}

func FuzzParseTombstone(f *testing.F) {
	f.Add((&Tombstone{Mailbox: "maya", Time: 1767258000}).Encode(hashA))
	f.Add([]byte(sampleEntry))
	f.Fuzz(func(t *testing.T, data []byte) {
		tombstone, tree, err := ParseTombstone(commitObject(data), "maya")
		if err != nil {
			requireKnownRefusal(t, err)
			return
		}
		parsed, sameTree, err := ParseTombstone(commitObject(tombstone.Encode(tree)), "maya")
		require.NoError(t, err)
		tombstone.Time = max(tombstone.Time, 1)
		require.Equal(t, tombstone, parsed)
		require.Equal(t, tree, sameTree)
	})
}

func FuzzParseDeletion(f *testing.F) {
	f.Add([]byte("nonce n\nepoch e\nunknown line\nmessage " + hashA + "\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		deletion := ParseDeletion(data)
		require.Equal(t, deletion, ParseDeletion(deletion.Encode("n")))
	})
}

func FuzzNames(f *testing.F) {
	for _, seed := range []string{
		"maya", "build/api", "a+b", "channel+a+b", "channel+a/b", "../x", "x.lock", ".GIT", "git~1", "a\u202eb",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if IsChain(text) {
			require.Empty(t, strings.Trim(text, "abcdefghijklmnopqrstuvwxyz0123456789_-+"), "a ref's name is flat and plain")
		}
		if ValidChannel(text) {
			path, ok := ChannelPath(ChannelRef(text))
			require.True(t, ok)
			require.Equal(t, text, path)
		}
		if ValidAttachmentName(text) {
			require.Equal(t, "folder", filepath.Dir(filepath.Join("folder", text)))
			require.False(t, strings.EqualFold(text, ".git"))
		}
	})
}
