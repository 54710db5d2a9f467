package gitmail

import (
	"testing"

	"github.com/agnivade/levenshtein"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"git-mail/gitmail/internal/presence"
	"git-mail/testdata/scratch"
)

func TestAShadowedAliasIsFoundWithoutReadingEveryMailbox(t *testing.T) {
	ctx := t.Context()
	store, err := Open(ctx, scratch.New(t).Dir)
	require.NoError(t, err)
	t.Cleanup(func() { store.Close() })
	for name, alias := range map[string]string{"theo": "", "ada": "Theo"} {
		_, err := (&Mailbox{store: store, name: name}).Register(ctx, ProfileChange{Alias: &alias})
		require.NoError(t, err)
	}
	require.NoError(t, presence.Save(store.repo, &presence.Session{Actor: "ada", LastHeardAt: store.ledger.Now()}))

	book := store.addressBook("maya")
	to, _, err := book.recipients(ctx, nil, []string{"theo,user"}, nil)
	require.NoError(t, err)
	var receipt Receipt
	require.NoError(t, book.noteAbsent(ctx, &receipt, to, true))
	notes := book.shadowedAliasNotes(ctx, receipt.Unregistered)
	require.Len(t, notes, 1)
	assert.Contains(t, notes[0], "'theo' is also the alias of 'ada'")
	assert.Nil(t, book.all)
}

func TestALongListOfNamesIsCut(t *testing.T) {
	names := []string{"a", "b", "c", "d", "e", "f", "g", "h", "i", "j"}
	assert.Equal(t, "a, b, c, d, e, f, g, h or 2 more", listWords(names, "or"))
	assert.Equal(t, "a, b, c, d, e, f, g, h or i", listWords(names[:9], "or"))
}

func TestTheQuickBoundRulesOutNoTypo(t *testing.T) {
	words := []string{""}
	for i := 0; len(words[i]) < 4; i++ {
		// The last two share a bit.
		for _, letter := range "abq1" {
			words = append(words, words[i]+string(letter))
		}
	}
	for _, a := range words {
		for _, b := range words {
			if leastDistance(a, b) > levenshtein.ComputeDistance(a, b) {
				t.Fatalf("%q and %q are nearer than %d", a, b, leastDistance(a, b))
			}
		}
	}
	assert.Equal(t, 3, leastDistance("maya", "iris"))
}
