package format

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"git-mail/refs"
)

// sampleMessage was written out from docs/format.md, and sealed by another HMAC implementation.
const sampleMessage = `tree aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa
parent bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb
author theo@api <theo+api@agent-mail> 1767258000 +0000
committer message <message@agent-mail> 189421200 +0000

Starting

On it.

To: nobody


To: maya, eli
Cc: user
Thread: cccccccccccccccccccccccccccccccccccccccc
Nonce: n
Seal: 742cf39da94d471c6826a5c29f0169b3
`

func sampleFields() *Message {
	return &Message{
		Tree: hashA, Parent: hashB, Thread: hashC, From: "theo@api", To: []string{"maya", "eli"}, Cc: []string{"user"},
		Subject:  "Starting",
		Body:     "On it.\n\nTo: nobody\n",
		Sent:     1767258000,
		Date:     Shifted(1767258000),
		Trailers: Trailers{{KeyNonce, "n"}},
	}
}

// withoutSeal gives a parsed message as it was before it was encoded.
func withoutSeal(m *Message) *Message {
	plain := *m
	plain.seal = ""
	plain.sealed = nil
	return &plain
}

func TestAMessageHasTheSpecifiedBytes(t *testing.T) {
	data, err := sampleFields().Encode(testKey)
	require.NoError(t, err)
	assert.Equal(t, sampleMessage, string(data))
}

func TestParseMessageRefuses(t *testing.T) {
	for name, c := range map[string]struct {
		old, new string
		want     error
	}{
		"a commit of code":         {"<message@agent-mail>", "<dev@example.com>", ErrForeign},
		"an entry":                 {"<message@agent-mail>", "<postmaster@agent-mail>", ErrForeign},
		"two authors":              {"committer", "author user <user@agent-mail> 1 +0000\ncommitter", ErrForeign},
		"two parents":              {"author", "parent " + string(hashC) + "\nauthor", ErrMalformed},
		"a reply without a thread": {"Thread:", "Other:", ErrMalformed},
		"a thread without a reply": {"parent " + string(hashB) + "\n", "", ErrMalformed},
		"a path as a recipient":    {"Cc: user", "Cc: ../heads/main", ErrMalformed},
		"a sender in upper case":   {"author theo", "author Theo", ErrMalformed},
		"a subject of two lines":   {"Starting", "Starting\nnow", ErrMalformed},
		"a folded trailer":         {"Nonce: n", "Nonce: n\n more", ErrMalformed},
		"a CR in a trailer":        {"Nonce: n", "Nonce: n\r", ErrMalformed},
		"a NUL in the body":        {"On it.", "On\x00it.", ErrMalformed},
	} {
		_, err := ParseMessage(commitObject([]byte(strings.Replace(sampleMessage, c.old, c.new, 1))))
		assert.ErrorIs(t, err, c.want, name)
	}
}

// trickyText draws text that is rich in what the codec and git give a meaning to.
func trickyText() *rapid.Generator[string] {
	piece := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{
		"\n", "\n\n", "\r\n", " ", "\t", "\ufeff", "To: user", "Cc: eli\n",
		"Seal: 00\n", "Signal: x", "Thread: " + string(hashA),
		"---\n", "# ------------------------ >8 ------------------------\n", "parent " + string(hashB) + "\n",
	}))
	return rapid.Map(rapid.SliceOfN(piece, 0, 8), func(pieces []string) string { return strings.Join(pieces, "") })
}

func without(characters string, text *rapid.Generator[string]) *rapid.Generator[string] {
	return rapid.Map(text, func(s string) string {
		return strings.Join(strings.FieldsFunc(s, func(c rune) bool { return strings.ContainsRune(characters, c) }), "")
	})
}

func anyMessage() *rapid.Generator[*Message] {
	address := rapid.StringMatching(`[a-z0-9][a-z0-9_-]{0,63}(@[a-z0-9]{1,8})?`).Filter(ValidAddress)
	hash := rapid.Map(rapid.StringMatching(`[0-9a-f]{40}|[0-9a-f]{64}`), func(s string) refs.ID { return refs.ID(s) })
	key := rapid.StringMatching(`[A-Za-z0-9-]{1,12}`).Filter(func(s string) bool {
		return !slices.Contains([]string{"To", "Cc", "Thread", "Seal"}, s)
	})
	line := without("\r\n\x00", trickyText())
	body := without("\x00", trickyText())
	return rapid.Custom(func(t *rapid.T) *Message {
		m := &Message{
			Tree: hash.Draw(t, "tree"), From: address.Draw(t, "from"), Body: body.Draw(t, "body"),
			Subject: line.Filter(func(s string) bool { return s != "" }).Draw(t, "subject"),
			Sent:    rapid.Int64Range(1, 1<<40).Draw(t, "sent"),
		}
		m.Date = Shifted(m.Sent)
		m.To = append(m.To, rapid.SliceOfN(address, 0, 3).Draw(t, "to")...)
		m.Cc = append(m.Cc, rapid.SliceOfN(address, 0, 3).Draw(t, "cc")...)
		if rapid.Bool().Draw(t, "reply") {
			m.Parent = hash.Draw(t, "parent")
			m.Thread = hash.Draw(t, "thread")
		}
		for range rapid.IntRange(0, 3).Draw(t, "trailers") {
			m.Trailers = append(m.Trailers, Trailer{key.Draw(t, "key"), line.Draw(t, "value")})
		}
		return m
	})
}

func requireRoundTrip(t require.TestingT, m *Message, data []byte) {
	parsed, err := ParseMessage(commitObject(data))
	require.NoError(t, err)
	require.Equal(t, m, withoutSeal(parsed))
	require.True(t, parsed.SealedWith(testKey))
	require.False(t, parsed.SealedWith([]byte("another key")))
	require.False(t, parsed.SealedWith(nil))
}

func TestEveryMessageComesBackAsItWas(t *testing.T) {
	messages := anyMessage()
	rapid.Check(t, func(t *rapid.T) {
		m := messages.Draw(t, "message")
		data, err := m.Encode(testKey)
		require.NoError(t, err)
		requireRoundTrip(t, m, data)
	})
}

func TestTextInAHeaderIsRefusedOrStaysText(t *testing.T) {
	text := trickyText()
	rapid.Check(t, func(t *rapid.T) {
		m := sampleFields()
		fields := []*string{&m.From, &m.To[0], &m.Cc[0], &m.Subject, &m.Trailers[0].Key, &m.Trailers[0].Value}
		*fields[rapid.IntRange(0, len(fields)-1).Draw(t, "field")] = text.Draw(t, "text")
		if data, err := m.Encode(testKey); err != nil {
			require.ErrorIs(t, err, ErrMalformed)
		} else {
			requireRoundTrip(t, m, data)
		}
	})
}

func TestAnyChangeBreaksTheSeal(t *testing.T) {
	messages := anyMessage()
	rapid.Check(t, func(t *rapid.T) {
		data, err := messages.Draw(t, "message").Encode(testKey)
		require.NoError(t, err)
		at := rapid.IntRange(0, len(data)-1).Draw(t, "at")
		switch rapid.SampledFrom([]string{"flip", "insert", "delete", "append"}).Draw(t, "change") {
		case "flip":
			data[at] ^= rapid.ByteMin(1).Draw(t, "bits")
		case "insert":
			data = slices.Insert(data, at, rapid.Byte().Draw(t, "byte"))
		case "delete":
			data = slices.Delete(data, at, at+1)
		case "append":
			data = append(data, "Cc: eli\n"...)
		}
		parsed, err := ParseMessage(commitObject(data))
		require.False(t, err == nil && parsed.SealedWith(testKey))
	})
}

func TestShifted(t *testing.T) {
	assert.EqualValues(t, 189421200, Shifted(1767258000))
	assert.EqualValues(t, 189421200, Shifted(1767258000, 5))
	assert.EqualValues(t, 200000000, Shifted(1767258000, 5, 200000000), "never below a parent")
	assert.EqualValues(t, 1, Shifted(1000), "a clock that was never set")
}
