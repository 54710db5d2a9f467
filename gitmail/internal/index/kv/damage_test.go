package kv

import (
	"fmt"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// savedTable gives a table that is open on a file of several pages.
func savedTable(t testing.TB, keys int) (table *Table, path string) {
	path = filepath.Join(t.TempDir(), "index.db")
	table = New(testLayout)
	t.Cleanup(table.Close)
	table.Put(testLayout.StateKey, []byte("saved"))
	for i := range keys {
		table.Put(fmt.Sprintf("a%04d", i), []byte("a value"))
	}
	require.NoError(t, table.Save(t.Context(), path, 0))
	require.NoError(t, table.Reopen(t.Context(), path))
	return table, path
}

func TestAFileThatIsCutWhileItIsReadIsUnusable(t *testing.T) {
	table, path := savedTable(t, 1000)
	value := table.Get("a0500")
	require.NoError(t, os.Truncate(path, 0))
	require.ErrorIs(t, table.Guard(func() error { return fmt.Errorf("read %q", table.Get("a0001")) }), ErrUnusable)
	require.ErrorIs(t, table.Guard(func() error { return fmt.Errorf("read %d", value[0]) }), ErrUnusable)
}

func TestAFaultOutsideTheFileIsABug(t *testing.T) {
	table, _ := savedTable(t, 1000)
	other, path := savedTable(t, 1000)
	require.NoError(t, os.Truncate(path, 0))
	require.Panics(t, func() {
		_ = table.Guard(func() error { return fmt.Errorf("read %q", other.Get("a0001")) })
	})
}

func TestDamageIsABugWhereThereIsNoFile(t *testing.T) {
	report := func() error { panic(Damage("a value ends early")) }
	saved, _ := savedTable(t, 1)
	require.ErrorIs(t, saved.Guard(report), ErrUnusable)
	require.PanicsWithValue(t, Damage("a value ends early"), func() { _ = New(testLayout).Guard(report) })
}

// Whatever bytes are written over a file, reading its pages panics with nothing but Damage.
func FuzzPages(f *testing.F) {
	table, _ := savedTable(f, 400)
	good := *table.file.pages
	for start := uint64(0); start < uint64(len(good.data)); start += good.size {
		for _, at := range []uint64{0, kindAt, countAt, overflowAt, 16, 20, 24, 28, freelistAt} {
			f.Add(start+at, []byte{0xff, 0xff})
		}
	}
	f.Fuzz(func(_ *testing.T, at uint64, patch []byte) {
		bad := good
		bad.data = append(page{}, good.data...)
		bad.checked = map[uint64]bool{}
		copy(bad.data[at%uint64(len(bad.data)):], patch)
		_ = table.Guard(func() error {
			keys := bad.bucket(testLayout.bucketName(ordered))
			c := seekBelow(keys, "b")
			for string(c.key) != firstKey {
				c.down()
			}
			keys.checkAround([]byte("a0200"), true)
			bad.checkFreelist()
			return nil
		})
	})
}

func TestOnlyOneFileImportsUnsafe(t *testing.T) {
	const module = "../../../.."
	var importers []string
	require.NoError(t, fs.WalkDir(os.DirFS(module), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		isForeign := path != "." && strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules"
		if entry.IsDir() && isForeign {
			return fs.SkipDir
		}
		if entry.IsDir() || filepath.Ext(path) != ".go" {
			return nil
		}
		source, err := parser.ParseFile(token.NewFileSet(), filepath.Join(module, path), nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		for _, imported := range source.Imports {
			if imported.Path.Value == `"unsafe"` {
				importers = append(importers, path)
			}
		}
		return nil
	}))
	require.Equal(t, []string{"gitmail/internal/index/kv/mapping.go"}, importers)
}
