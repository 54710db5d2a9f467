package index

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestACallersBugPanicsAndKeepsTheFile(t *testing.T) {
	b := newBox(t, 20)
	b.check()
	before := b.content()
	for name, bug := range map[string]func(*View){
		"a panic":               func(*View) { panic("a bug") },
		"a nil record":          func(v *View) { v.Find("00").Received() },
		"an index out of range": func(v *View) { _ = v.Epochs[len(v.Epochs)] },
		"inside a loop over a list": func(v *View) {
			for record := range v.Newest(Mail, "") {
				_ = record.From[len(record.From)]
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			calls := 0
			require.Panics(t, func() {
				_ = Read(t.Context(), Source{Repo: b.repo, Name: "theo"}, func(v *View) error {
					calls++
					bug(v)
					return nil
				})
			})
			require.Equal(t, 1, calls)
			require.Equal(t, before, b.content())
		})
	}
	// The file was closed, so that the next reader can save to it.
	b.grow(15)
	require.Equal(t, 16, b.check())
	require.Zero(t, b.check())
}

func TestAFileThatIsCutDuringAQuestionIsRebuilt(t *testing.T) {
	b := newBox(t, 20)
	want, _ := b.read(false)
	var got answers
	calls := 0
	require.NoError(t, Read(t.Context(), Source{Repo: b.repo, Name: "theo"}, func(v *View) error {
		calls++
		if calls == 1 {
			require.NoError(t, os.Truncate(b.path, 0))
		}
		got = b.ask(v)
		return nil
	}))
	require.Equal(t, 2, calls)
	require.Equal(t, want, got)
	require.Zero(t, b.check())
}
