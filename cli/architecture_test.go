package cli_test

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestArchitectureMapMatchesTheFolders(t *testing.T) {
	checkout := os.DirFS("..")
	page, err := fs.ReadFile(checkout, "docs/architecture.md")
	require.NoError(t, err)

	named := map[string]bool{}
	paths := regexp.MustCompile("`((?:cmd|cli|gitmail|refs|skill|testdata)(?:/[\\w./-]+)?)`")
	for _, match := range paths.FindAllStringSubmatch(string(page), -1) {
		named[match[1]] = true
		_, err := fs.Stat(checkout, match[1])
		require.NoError(t, err, "the page names a path that is gone")
	}

	for _, top := range []string{"cmd", "cli", "gitmail", "refs"} {
		err := fs.WalkDir(checkout, top, func(name string, _ fs.DirEntry, err error) error {
			if strings.HasSuffix(name, ".go") {
				assert.True(t, named[path.Dir(name)], "the map lacks %s", path.Dir(name))
			}
			return err
		})
		require.NoError(t, err)
	}
}
