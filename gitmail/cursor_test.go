package gitmail

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// A cursor's entry is handed to git, so it must be a hash and nothing else.
func FuzzCursor(f *testing.F) {
	hash := strings.Repeat("a", 40)
	for _, seed := range []string{"", "c-0", "c-" + hash, "c-" + hash + "\nHEAD", "c---all", "c-HEAD", hash} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		cursor := Cursor(text)
		require.Equal(t, cursor.Valid(), cursorAt(cursor.entry()) == cursor)
		require.Empty(t, strings.Trim(string(cursor.entry()), "0123456789abcdef"))
	})
}

func FuzzPagingCursor(f *testing.F) {
	for _, seed := range []string{"", "000000000007aabbccddeeff", "000000000007AABBCCDDEEFF", "00", "c-0"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if place, err := (Paging{Cursor: text}).start(); err != nil {
			require.ErrorIs(t, err, ErrInvalidInput)
		} else {
			require.Equal(t, strings.ToLower(text), place.Token())
		}
	})
}
