package gitmail_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"git-mail/gitmail"
	"git-mail/testdata/scratch"
)

func TestMain(m *testing.M) { os.Exit(scratch.Main(m)) }

// openStore opens the mail of repo until the test ends.
func openStore(t testing.TB, repo *scratch.Repo, options ...gitmail.Option) *gitmail.Store {
	t.Helper()
	store, err := gitmail.Open(t.Context(), repo.Dir, options...)
	require.NoError(t, err)
	t.Cleanup(func() { store.Close() })
	return store
}

// openMailbox gives the named mailbox, which need not exist yet.
func openMailbox(t testing.TB, store *gitmail.Store, name string) *gitmail.Mailbox {
	t.Helper()
	box, err := store.Mailbox(name)
	require.NoError(t, err)
	return box
}
