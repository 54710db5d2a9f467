package presence_test

import (
	"encoding/json"
	"log"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"git-mail/gitmail/internal/format"
	"git-mail/gitmail/internal/presence"
	"git-mail/refs"
	"git-mail/testdata/scratch"
)

// hookVariable makes the test binary act as a hook, which prints its caller and exits.
const hookVariable = "PRESENCE_TEST_HOOK"

func TestMain(m *testing.M) {
	if os.Getenv(hookVariable) == "" {
		os.Exit(scratch.Main(m))
	}
	if err := json.NewEncoder(os.Stdout).Encode(presence.Caller()); err != nil {
		log.Fatal(err)
	}
}

func newRepo(t *testing.T) *refs.Repo { return open(t, scratch.New(t).Dir) }

func open(t *testing.T, dir string) *refs.Repo {
	t.Helper()
	repo, err := refs.Open(t.Context(), dir, refs.Options{Namespace: format.Namespace, ConfigSection: "mail"})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, repo.Close()) })
	return repo
}

// overwrite replaces the content of a file that must exist.
func overwrite(t *testing.T, path, content string) {
	t.Helper()
	require.FileExists(t, path)
	require.NoError(t, os.WriteFile(path, []byte(content), 0o644))
}
