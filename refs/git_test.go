package refs

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// attach stores data under the ref "a" and gives its blob.
func (f *fixture) attach(data []byte) (blob ID) {
	f.t.Helper()
	require.NoError(f.t, f.Update(f.t.Context(), func(tx *Tx) error {
		old, err := tx.Get(f.t.Context(), "a")
		blob = tx.Put(KindBlob, data)
		tx.Set("a", putCommit(tx, "entry", []TreeEntry{{Mode: FileMode, Name: "file", ID: blob}}, old))
		return err
	}))
	return blob
}

func (f *fixture) requireReadable(id ID, want string) {
	f.t.Helper()
	object, err := f.Read(f.t.Context(), id)
	require.NoError(f.t, err)
	require.Contains(f.t, string(object.Data), want)
	require.Equal(f.t, id, f.Hash(object.Kind, object.Data))
}

func TestObjectsSurviveEveryKindOfPacking(t *testing.T) {
	eachWay(t, func(t *testing.T, f *fixture) {
		var blobs []ID
		for i, packing := range []string{
			"count-objects", "repack -adq", "maintenance run --task=loose-objects",
			"prune-packed", "gc --quiet --prune=now",
		} {
			blobs = append(blobs, f.attach([]byte(strings.Repeat("text\xff\x00", 1+i*500))))
			f.git.Git(strings.Fields(packing)...)
			for _, blob := range blobs {
				f.requireReadable(blob, "text\xff\x00")
			}
		}
		absent := f.Hash(KindBlob, []byte("absent"))
		_, err := f.Read(t.Context(), absent)
		require.ErrorIs(t, err, ErrMissing)
		sizes, err := f.StatAll(t.Context(), []ID{absent, "HEAD\n", blobs[0]})
		require.NoError(t, err)
		assert.Equal(t, []Object{{ID: absent}, {ID: "HEAD\n"}, {ID: blobs[0], Kind: KindBlob, Size: 6}}, sizes)
		expanded, err := f.Expand(t.Context(), string(blobs[1][:10]))
		require.NoError(t, err)
		assert.Equal(t, blobs[1:2], expanded)
		f.git.Fsck()
	})
}

func TestDamagedObjectIsMissingAndOthersAreServed(t *testing.T) {
	eachWay(t, func(t *testing.T, f *fixture) {
		bad := f.attach([]byte(strings.Repeat("bad", 30)))
		good := f.attach([]byte("good"))
		f.git.ForgetRecentWrites()
		whole, err := os.ReadFile(f.loosePath(bad))
		require.NoError(t, err)
		for _, damage := range []string{"", "noise", string(whole[:len(whole)/2])} {
			require.NoError(t, os.Remove(f.loosePath(bad)))
			f.writeFile(f.loosePath(bad), damage)
			objects, err := f.ReadAll(t.Context(), []ID{bad, good})
			require.NoError(t, err)
			assert.Empty(t, objects[0].Kind)
			assert.Equal(t, "good", string(objects[1].Data))
		}
	})
}

func TestEmptyTreeAndInvalidTextAreStoredAsGiven(t *testing.T) {
	eachWay(t, func(t *testing.T, f *fixture) {
		f.configure("i18n.commitEncoding", "ISO-8859-1")
		f.configure("commit.gpgSign", "true")
		require.NoError(t, f.Update(t.Context(), f.extending("caf\xe9", "a")))
		assert.FileExists(t, f.loosePath(f.Hash(KindTree, nil)))
		f.requireReadable(f.list()["a"], "+0000\n\ncaf\xe9\n")
	})
}

func TestWritingAnObjectAgainKeepsItFromPruning(t *testing.T) {
	eachWay(t, func(t *testing.T, f *fixture) {
		path := f.loosePath(ID(f.git.GitWithInput("old", "hash-object", "-w", "--stdin")))
		lastYear := time.Now().AddDate(-1, 0, 0)
		require.NoError(t, os.Chtimes(path, lastYear, lastYear))
		f.attach([]byte("old"))
		info, err := os.Stat(path)
		require.NoError(t, err)
		assert.WithinDuration(t, time.Now(), info.ModTime(), time.Hour)
	})
}

func TestUsersHooksAndReflogsDoNotApply(t *testing.T) {
	eachWay(t, func(t *testing.T, f *fixture) {
		f.writeFile(filepath.Join(f.CommonDir(), "hooks", "reference-transaction"), "#!/bin/sh\nexit 1\n")
		f.git.Git("config", "hook.veto.event", "reference-transaction")
		f.git.Git("config", "hook.veto.command", "false")
		f.configure("core.logAllRefUpdates", "always")
		tip := f.extend("a")["a"]
		require.Error(t, f.Porcelain(t.Context(), "update-ref", "refs/heads/vetoed", string(tip)).Run())
		require.NoError(t, f.Update(t.Context(), func(tx *Tx) error {
			tx.Set("a", putCommit(tx, "unrelated", nil))
			return nil
		}))
		f.git.Git("prune", "--expire=now")
		assert.NoFileExists(t, f.loosePath(tip), "no reflog keeps it alive")
	})
}

func TestReplaceRefsAndGraftsDoNotApply(t *testing.T) {
	eachWay(t, func(t *testing.T, f *fixture) {
		first := f.extend("a")["a"]
		second := f.extend("a")["a"]
		f.git.Git("replace", string(second), string(f.commitCode()))
		f.writeFile(filepath.Join(f.CommonDir(), "info", "grafts"), string(second)+"\n")
		f.requireReadable(second, "entry")
		assert.Equal(t, []ID{second, first}, f.FirstParents(t.Context(), second, 2))
	})
}

func TestRefsAmongManyPackedOnes(t *testing.T) {
	eachFileWay(t, func(t *testing.T, f *fixture) {
		want := f.extend("a", "b")
		code := f.commitCode()
		f.git.Git("tag", "--message", "peeled", "v1")
		f.git.Git("pack-refs", "--all")
		path := filepath.Join(f.CommonDir(), "packed-refs")
		packed, err := os.ReadFile(path)
		require.NoError(t, err)
		// Without its header the file counts as unsorted, until git writes it again.
		_, unsorted, _ := strings.Cut(string(packed), "\n")
		for i := range 1000 {
			unsorted += fmt.Sprintf("%s refs/store-not/%d\n%[1]s refs/storey/%[2]d\n", code, i)
		}
		f.writeFile(path, unsorted)
		for range 2 {
			assert.Equal(t, want, f.list())
			_, head := f.Head(t.Context())
			assert.Equal(t, code, head)
			f.git.Git("pack-refs", "--all")
		}
	})
}

func TestHead(t *testing.T) {
	eachWay(t, func(t *testing.T, f *fixture) {
		head := func(r *Repo) string {
			branch, commit := r.Head(t.Context())
			return branch + "@" + string(commit)
		}
		assert.Equal(t, "main@", head(f.Repo))
		code := string(f.commitCode())
		assert.Equal(t, "side@"+code, head(f.openAt(f.git.Worktree("side").Dir)))
		f.git.Git("checkout", "--quiet", "--detach")
		assert.Equal(t, "@"+code, head(f.Repo))
	})
}

func TestOnlyAMirrorCarriesTheNamespace(t *testing.T) {
	eachWay(t, func(t *testing.T, f *fixture) {
		f.commitCode()
		for option, want := range map[string]map[string]ID{"--no-local": {}, "--mirror": f.extend("a")} {
			clone := t.TempDir()
			f.git.Git("clone", "--quiet", option, ".", clone)
			found, err := f.openAt(clone).List(t.Context())
			require.NoError(t, err)
			assert.Equal(t, want, found, option)
		}
	})
}
