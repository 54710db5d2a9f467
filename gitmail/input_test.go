package gitmail_test

import (
	"bytes"
	"encoding/binary"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf16"

	"github.com/stretchr/testify/require"

	"git-mail/gitmail"
)

var byteOrders = []binary.AppendByteOrder{binary.LittleEndian, binary.BigEndian}

// utf16File gives text with a byte-order mark, and then more units.
func utf16File(order binary.AppendByteOrder, text string, more ...uint16) (file []byte) {
	for _, unit := range slices.Concat(utf16.Encode([]rune("\ufeff"+text)), more) {
		file = order.AppendUint16(file, unit)
	}
	return file
}

func wholeAndByteByByte(file []byte) []io.Reader {
	return []io.Reader{bytes.NewReader(file), iotest.OneByteReader(bytes.NewReader(file))}
}

func TestBrokenUTF16IsRefusedWithItsLine(t *testing.T) {
	// The bytes of the two characters hold those of U+FFFD between them.
	text := strings.Repeat(batchLines, 100) + `{"body":"，国`
	for _, order := range byteOrders {
		for name, file := range map[string][]byte{
			"first half":    utf16File(order, text, 0xd83d, '"', '}'),
			"second half":   utf16File(order, text, 0xde00, '"', '}'),
			"cut in a pair": utf16File(order, text, 0xd83d),
			"cut in a unit": append(utf16File(order, text), '"'),
			"after U+FFFD":  utf16File(order, text, 0xfffd, 0xd83d, '"', '}'),
		} {
			for _, r := range wholeAndByteByByte(file) {
				_, err := gitmail.ReadBody(r)
				require.ErrorIs(t, err, gitmail.ErrInvalidInput, name)
				require.ErrorContains(t, err, "line 201 is broken UTF-16", name)
			}
			for _, r := range wholeAndByteByByte(file) {
				_, err := gitmail.ReadBatch(r)
				require.ErrorContains(t, err, "line 201 is broken UTF-16", name)
			}
		}
	}
}

func TestAFileKeepsItsOwnReplacementCharacters(t *testing.T) {
	text := strings.Repeat("a\ufffd😀\n", 2000)
	for _, file := range [][]byte{[]byte(text), utf16File(byteOrders[0], text), utf16File(byteOrders[1], text)} {
		for _, r := range wholeAndByteByByte(file) {
			body, err := gitmail.ReadBody(r)
			require.NoError(t, err)
			require.Equal(t, text, body)
		}
	}
}
