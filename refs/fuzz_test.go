package refs

import (
	"bufio"
	"bytes"
	"compress/zlib"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const fuzzID = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"

func FuzzParseCommit(f *testing.F) {
	people := "author a <a@b> 1 +0000\ncommitter c <c@d> 2 +0100\n"
	f.Add([]byte("tree " + fuzzID + "\nparent " + fuzzID + "\n" + people + "gpgsig one\n two\n\nsubject\n\nbody"))
	f.Add([]byte("tree " + fuzzID + "\n" + people + people + "\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if commit, err := ParseCommit(data); err == nil {
			again, err := ParseCommit(commit.Encode())
			require.NoError(t, err)
			require.Equal(t, commit, again)
		}
	})
}

func FuzzParseTree(f *testing.F) {
	f.Add(EncodeTree([]TreeEntry{{FileMode, "a.b", fuzzID}, {folderMode, "a", fuzzID}}))
	f.Add([]byte("100644 cut\x00short"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if entries, err := ParseTree(Object{ID: fuzzID, Kind: KindTree, Data: data}); err == nil {
			again, err := ParseTree(Object{ID: fuzzID, Kind: KindTree, Data: EncodeTree(entries)})
			require.NoError(t, err)
			require.ElementsMatch(t, entries, again)
		}
	})
}

func FuzzLooseObject(f *testing.F) {
	f.Add([]byte("tree 0\x00"))
	f.Add([]byte("blob -1\x00"))
	f.Add([]byte("blob 99999999999\x00"))
	f.Add(bytes.Repeat([]byte("x"), oneBlock+1))
	f.Fuzz(func(t *testing.T, data []byte) {
		blob := Object{
			ID:   (&Repo{}).Hash(KindBlob, data),
			Kind: KindBlob,
			Size: int64(len(data)),
			Data: append([]byte{}, data...),
		}
		again, ok := decodeLoose(bytes.NewReader(encodeLoose(blob)), blob.ID, true)
		require.True(t, ok)
		require.Equal(t, blob, again)

		var deflated bytes.Buffer
		writer, _ := zlib.NewWriterLevel(&deflated, zlib.NoCompression)
		_, _ = writer.Write(data)
		require.NoError(t, writer.Close())
		for _, file := range [][]byte{data, deflated.Bytes()} {
			if object, ok := decodeLoose(bytes.NewReader(file), fuzzID, true); ok {
				require.Equal(t, Object{ID: fuzzID, Kind: KindTree, Data: []byte{}}, object)
			}
		}
	})
}

func FuzzIntent(f *testing.F) {
	f.Add([]byte(`{"Moves":[{"Name":"a","New":"` + fuzzID + `"}]}`))
	f.Add([]byte(`{"Moves":[{"Name":"../heads/main","New":"` + fuzzID + `"}]}`))
	f.Add([]byte(`{"Moves":[{"Name":"a","Old":"--all"}]}`))
	f.Add([]byte(`{"Moves":[{"Name":"a"}],"Objects":[{"ID":"x"}]}`))
	f.Add([]byte("pending 00000000 -000000001\nnull"))
	f.Fuzz(func(t *testing.T, data []byte) {
		framed := append(fmt.Appendf(nil, headerFormat, statePending, crc32.ChecksumIEEE(data), len(data)), data...)
		for _, file := range [][]byte{data, framed} {
			_, record, err := readIntent(bytes.NewReader(file))
			require.NoError(t, err)
			if record == nil {
				continue
			}
			for _, m := range record.Moves {
				require.Regexp(t, `^[^/.\s]+ [0-9a-f]* [0-9a-f]*$`, fmt.Sprint(m.Name, " ", m.Old, " ", m.New))
			}
			for _, object := range record.Objects {
				require.True(t, object.ID.Valid())
			}
		}
	})
}

// The search of a sorted file must find what reading every line finds.
func FuzzPackedRefs(f *testing.F) {
	f.Add("a b store/x store/y storey z", "store/", uint8(200))
	f.Add(fuzzID+" refs/a\n^"+fuzzID+"\n# sorted \n", "", uint8(0))
	f.Fuzz(func(t *testing.T, text, prefix string, copies uint8) {
		_, err := scanPackedRefs(strings.NewReader(text), int64(len(text)), prefix)
		if err != nil {
			require.ErrorIs(t, err, errUnusual)
		}

		names := map[string]bool{}
		var want []packedRef
		for name := range strings.FieldsSeq(text[:min(len(text), 200)]) {
			for i := range copies {
				names[fmt.Sprint(name, i)] = true
			}
		}
		file := []byte("# pack-refs with: peeled sorted \n")
		for _, name := range slices.Sorted(maps.Keys(names)) {
			file = fmt.Appendf(file, "%s %s\n^%[1]s\n", fuzzID, name)
			if strings.HasPrefix(name, prefix) {
				want = append(want, packedRef{name, fuzzID})
			}
		}
		found, err := scanPackedRefs(bytes.NewReader(file), int64(len(file)), prefix)
		require.NoError(t, err)
		require.Equal(t, want, found)
	})
}

func FuzzCatFileAnswer(f *testing.F) {
	for _, answer := range []string{" blob 2\nhi\n", " missing\n", " blob -1\n", " blob 9\ncut"} {
		f.Add(answer)
	}
	f.Fuzz(func(t *testing.T, answer string) {
		object := Object{ID: fuzzID}
		git := catFile{withData: true, out: bufio.NewReader(strings.NewReader(fuzzID + answer))}
		if git.readAnswer(&object) != nil {
			require.Empty(t, object.Kind)
		}
		require.Len(t, object.Data, int(object.Size))
	})
}

func FuzzRefList(f *testing.F) {
	f.Add("refs/store/a " + fuzzID + " \nrefs/store/b/c " + fuzzID + " \nrefs/store/d " + fuzzID + " refs/heads/main\n")
	f.Fuzz(func(t *testing.T, out string) {
		for name := range parseRefList(out, testPrefix) {
			require.NotContains(t, name, "/")
		}
	})
}

func FuzzConfig(f *testing.F) {
	f.Add([]byte("local\x00file:config\x00store.a\n1\x00" +
		"global\x00file:/g\x00include.path\nother\x00" +
		"global\x00file:/g\x00extensions.x\x00"))
	f.Fuzz(func(t *testing.T, out []byte) {
		settings, sources := parseConfig(out, location{GitDir: "/r", CommonDir: "/r"}, "store")
		require.Contains(t, sources, "/r/config")
		for _, s := range settings {
			require.True(t, strings.HasPrefix(s.Key, "store.") || slices.Contains(gitSettings, s.Key) || s.Scope == "local", s)
		}
	})
}
