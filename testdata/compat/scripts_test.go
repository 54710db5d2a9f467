package compat

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/diff"
	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"git-mail/testdata/script"
)

const frozenScripts = "scripts"

func TestFrozenScripts(t *testing.T) {
	t.Parallel()
	script.RunOnEachBackend(t, script.Options{Dir: frozenScripts, Binary: current.binary})
}

func TestFrozenScriptsAreTheReleases(t *testing.T) {
	originals := filepath.Join(released.source, "testdata", "scripts")
	names := fileNames(t, originals)
	require.Equal(t, names, fileNames(t, frozenScripts), "a frozen script was added or removed")
	for _, name := range names {
		original, err := txtar.ParseFile(filepath.Join(originals, name))
		require.NoError(t, err)
		frozen, err := txtar.ParseFile(filepath.Join(frozenScripts, name))
		require.NoError(t, err)
		assert.Empty(t, unexplainedChanges(original, frozen), "%s: put '# Corrected: REASON' above each change", name)
	}
}

func fileNames(t *testing.T, dir string) []string {
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

// These match parts of a diff.
var (
	addedReason  = regexp.MustCompile(`(?m)^\+# Corrected: \S.*`)
	changedLines = regexp.MustCompile(`(?m)(^[-+].*\n)+`)
)

// unexplainedChanges lists the changed commands that have no reason beside
// them, and the changed files of the archive that no reason names.
func unexplainedChanges(original, frozen *txtar.Archive) []string {
	var found []string
	// The diff's own heading ends at the first hunk.
	_, changes, _ := strings.Cut(string(diff.Diff("released", original.Comment, "frozen", frozen.Comment)), "\n@@")
	for _, lines := range changedLines.FindAllString(changes, -1) {
		if !addedReason.MatchString(lines) {
			found = append(found, lines)
		}
	}
	reasons := strings.Join(addedReason.FindAllString(changes, -1), "\n")
	for _, file := range slices.Concat(original.Files, frozen.Files) {
		unchanged := hasFile(original, file) && hasFile(frozen, file)
		if !unchanged && !strings.Contains(reasons, file.Name) {
			found = append(found, "the file "+file.Name)
		}
	}
	return slices.Compact(found)
}

func hasFile(archive *txtar.Archive, wanted txtar.File) bool {
	return slices.ContainsFunc(archive.Files, func(file txtar.File) bool {
		return file.Name == wanted.Name && bytes.Equal(file.Data, wanted.Data)
	})
}
