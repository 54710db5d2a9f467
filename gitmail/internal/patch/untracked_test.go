package patch

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"git-mail/gitmail/internal/fault"
	"git-mail/gitmail/internal/index"
	"git-mail/refs"
	"git-mail/testdata/scratch"
)

func TestMain(m *testing.M) { os.Exit(scratch.Main(m)) }

// foldingLstat finds a file as a disk does that ignores letter case and Unicode forms.
func foldingLstat(name string) (fs.FileInfo, error) {
	if info, err := os.Lstat(name); err == nil {
		return info, nil
	}
	entries, _ := os.ReadDir(filepath.Dir(name))
	for _, entry := range entries {
		if index.Fold(entry.Name()) == index.Fold(filepath.Base(name)) {
			return entry.Info()
		}
	}
	return nil, fs.ErrNotExist
}

func TestAnUntrackedFileIsFoundUnderAnySpellingThatTheDiskTakes(t *testing.T) {
	dir := scratch.New(t)
	write := func(names ...string) {
		for _, name := range names {
			path := filepath.Join(dir.Dir, name)
			require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
			require.NoError(t, os.WriteFile(path, []byte("*.env\n"), 0o644))
		}
	}
	write(".gitignore", "readme", "src/tracked")
	dir.Git("add", "--all")
	// The disk's spelling of a tracked file need not be git's.
	require.NoError(t, os.Rename(filepath.Join(dir.Dir, "src"), filepath.Join(dir.Dir, "Src")))
	write("secrets.env", "notes", "cafe\u0301.env", "config/local.env", "build/deep/output")
	repo, err := refs.Open(t.Context(), dir.Dir, refs.Options{Namespace: "test"})
	require.NoError(t, err)
	defer repo.Close()

	for added, lost := range map[string]string{
		"Secrets.env":      "secrets.env",
		"NOTES":            "notes",
		"Notes/inside":     "notes",
		"caf\u00e9.env":    "cafe\u0301.env",
		"Config/Local.env": "config/local.env",
		"Build":            "build/deep/output",
		"Config/other":     "",
		"README":           "",
		"src/tracked":      "",
		"src":              "",
	} {
		patch := "\n---\ndiff --git a/" + added + " b/" + added + "\nnew file mode 100644\n"
		err := checkUntracked(t.Context(), repo, [][]byte{[]byte(patch)}, foldingLstat)
		if lost == "" {
			require.NoError(t, err, added)
			continue
		}
		require.ErrorIs(t, err, fault.DirtyTree, added)
		require.ErrorContains(t, err, lost)
	}
}
