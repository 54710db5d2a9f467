package index

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	bolt "go.etcd.io/bbolt"

	"git-mail/gitmail/internal/chain"
	"git-mail/gitmail/internal/format"
	"git-mail/refs"
	"git-mail/testdata/scratch"
)

func TestMain(m *testing.M) { os.Exit(scratch.Main(m)) }

// box is theo's mailbox in a scratch repository.
type box struct {
	t    *testing.T
	git  *scratch.Repo
	repo *refs.Repo
	path string
	mail []*format.Message
}

func newBox(t *testing.T, messages int) *box {
	t.Helper()
	b := &box{t: t, git: scratch.New(t)}
	var err error
	b.repo, err = refs.Open(t.Context(), b.git.Dir, refs.Options{Namespace: format.Namespace, ConfigSection: "mail"})
	require.NoError(t, err)
	t.Cleanup(func() { _ = b.repo.Close() })
	b.path = Path(b.repo, "theo")
	b.grow(messages)
	return b
}

func (b *box) write(do func(*refs.Tx, *chain.Writer)) {
	require.NoError(b.t, b.repo.Update(b.t.Context(), func(tx *refs.Tx) error {
		writer, err := chain.NewWriter(b.t.Context(), tx, "theo", 1_800_000_000)
		if err == nil {
			do(tx, writer)
		}
		return err
	}))
}

// grow delivers messages of every sort, and marks some of the older ones.
func (b *box) grow(n int) {
	b.write(func(tx *refs.Tx, writer *chain.Writer) {
		for range n {
			i := len(b.mail)
			m := &format.Message{
				Tree: tx.Put(refs.KindTree, nil), From: "maya", To: []string{"theo"}, Sent: int64(1 + i), Date: 1,
				Subject: "Step", Body: fmt.Sprintf("word%d is done", i%10),
			}
			if i%3 == 2 {
				m.Parent = b.mail[i/2].ID
				m.Thread = b.mail[i/2].ThreadID()
			}
			if i%5 == 4 {
				m.From = "theo"
				m.To = []string{"eli"}
				m.Trailers = format.Trailers{}.With(format.KeyKey, fmt.Sprint(i)).With(format.KeyKind, "ask")
			}
			data, err := m.Encode(nil)
			require.NoError(b.t, err)
			m.ID = tx.Put(refs.KindCommit, data)
			b.mail = append(b.mail, m)
			require.NoError(b.t, writer.Deliver(m))
		}
		var marks []format.MarkLine
		for i := range len(b.mail) / 4 {
			marks = append(marks, format.MarkLine{
				Verb: []string{format.VerbRead, format.VerbArchive}[i%2], Argument: string(b.mail[i].ID),
			})
		}
		require.NoError(b.t, writer.Mark(marks))
	})
}

// answers is what a view says to every kind of question.
type answers struct {
	Summary Summary
	Lists   [][]*Record
	Threads []*Thread
}

func (b *box) ask(v *View) answers {
	a := answers{Summary: v.Summary}
	for _, list := range []List{Mail, Received, Inbox, Unread, Sent} {
		a.Lists = append(a.Lists, slices.Collect(v.Newest(list, "")))
	}
	a.Lists = append(a.Lists, slices.Collect(v.LastInThreads("")), slices.Collect(v.OfKind("ask")),
		slices.Collect(v.Candidates(Sought{Folded: "word7"}, "")), []*Record{v.Oldest(Unread), v.Oldest(Sent)})
	for i, m := range b.mail {
		a.Lists = append(a.Lists, v.Expand(string(m.ID[:7])), v.Members(m.ID),
			[]*Record{v.Find(m.ID), v.FindKey(fmt.Sprint(i))})
		a.Threads = append(a.Threads, v.Thread(m.ID))
	}
	return a
}

// read gives the answers, and the number of entries that had to be replayed for them.
func (b *box) read(unsaved bool) (a answers, replayed int) {
	assert.NoError(b.t, Read(b.t.Context(), Source{Repo: b.repo, Name: "theo", Unsaved: unsaved}, func(v *View) error {
		a = b.ask(v)
		replayed = v.unsaved
		return nil
	}))
	return a, replayed
}

// check compares the answers with those that owe nothing to the file.
func (b *box) check() (replayed int) {
	b.t.Helper()
	want, _ := b.read(true)
	require.Equal(b.t, len(b.mail), want.Summary.Counts[Mail])
	got, replayed := b.read(false)
	require.Equal(b.t, want, got)
	return replayed
}

func (b *box) content() []byte {
	data, err := os.ReadFile(b.path)
	require.NoError(b.t, err)
	return data
}

func (b *box) replace(data []byte) {
	require.NoError(b.t, Remove(b.repo, "theo"))
	require.NoError(b.t, os.WriteFile(b.path, data, 0o666))
}

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

func TestReadersReplayOnlyWhatIsNew(t *testing.T) {
	b := newBox(t, 20)
	require.Equal(t, 22, b.check())
	require.Zero(t, b.check())
	b.grow(15)
	require.Equal(t, 16, b.check())
	require.Zero(t, b.check())
	b.grow(1)
	require.Equal(t, 2, b.check())
}

func TestWhatIsSavedFollowsTheWorkAndNotTheClock(t *testing.T) {
	marks := func(n int) func(*box, *refs.Tx, *chain.Writer) {
		return func(b *box, _ *refs.Tx, writer *chain.Writer) {
			line := format.MarkLine{Verb: format.VerbRead, Argument: string(b.mail[10].ID)}
			require.NoError(b.t, writer.Mark(slices.Repeat([]format.MarkLine{line}, n)))
		}
	}
	text := func(size int) func(*box, *refs.Tx, *chain.Writer) {
		return func(b *box, tx *refs.Tx, writer *chain.Writer) {
			m := *b.mail[0]
			m.Body = strings.Repeat("x", size)
			data, err := m.Encode(nil)
			require.NoError(b.t, err)
			m.ID = tx.Put(refs.KindCommit, data)
			b.mail = append(b.mail, &m)
			require.NoError(b.t, writer.Deliver(&m))
		}
	}
	for name, entry := range map[string]struct {
		write         func(*box, *refs.Tx, *chain.Writer)
		replayedAgain int
	}{
		"175 marks":      {marks(175), 1},
		"176 marks":      {marks(176), 0},
		"87 KiB of text": {text(87 << 10), 1},
		"88 KiB of text": {text(88 << 10), 0},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBox(t, 20)
			b.check()
			b.write(func(tx *refs.Tx, writer *chain.Writer) { entry.write(b, tx, writer) })
			require.Equal(t, 1, b.check())
			require.Equal(t, entry.replayedAgain, b.check())
		})
	}
}

func TestASpoiledFileChangesNoAnswerAndIsRebuilt(t *testing.T) {
	b := newBox(t, 80)
	stranger := newBox(t, 80)
	b.check()
	stranger.check()
	stale := b.content()
	b.grow(20)
	b.check()
	good := b.content()
	page := os.Getpagesize()
	for name, spoil := range map[string]func(){
		"deleted":               func() { require.NoError(t, Remove(b.repo, "theo")) },
		"empty":                 func() { b.replace(nil) },
		"cut in its first page": func() { b.replace(good[:100]) },
		"cut after its header":  func() { b.replace(good[:2*page]) },
		"cut in the middle":     func() { b.replace(good[:5*page+1]) },
		"noise":                 func() { b.replace(noise(len(good))) },
		"noise after a header":  func() { b.replace(append(good[:2*page:2*page], noise(len(good))...)) },
		"zeros after a header":  func() { b.replace(append(good[:2*page:2*page], make([]byte, len(good))...)) },
		"stale":                 func() { b.replace(stale) },
		"of another history":    func() { b.replace(stranger.content()) },
		"of another layout": func() {
			require.NoError(t, Remove(b.repo, "theo"))
			db, err := bolt.Open(b.path, 0o666, nil)
			require.NoError(t, err)
			require.NoError(t, db.Close())
		},
		"a folder": func() {
			require.NoError(t, Remove(b.repo, "theo"))
			require.NoError(t, os.Mkdir(b.path, 0o777))
		},
	} {
		spoil()
		require.Positive(t, b.check(), name)
		require.Zero(t, b.check(), name)
	}
}

func TestAFileAheadOfTheRefChangesNoAnswer(t *testing.T) {
	b := newBox(t, 20)
	earlier := b.git.Git("rev-parse", "refs/agent-mail/theo")
	b.grow(20)
	b.check()
	b.git.Git("update-ref", "refs/agent-mail/theo", earlier)
	b.mail = b.mail[:20]
	require.Equal(t, 22, b.check())
}

// A page starts with its number, its kind and its count of items, and then
// says where each item is. Damage there can hide items without altering any.
func TestOneWrongBitChangesNoAnswer(t *testing.T) {
	b := newBox(t, 70)
	want, _ := b.read(false)
	good := b.content()
	page := os.Getpagesize()
	random := rand.New(rand.NewPCG(1, 2))
	noticed := 0
	for start := 0; start < len(good) && strings.Trim(string(good[start:]), "\x00") != ""; start += page {
		for _, offset := range []int{8, 10, 10, 15, 24, 16 + random.IntN(64), random.IntN(page)} {
			bad := slices.Clone(good)
			bit := random.IntN(8)
			bad[start+offset] ^= 1 << bit
			b.replace(bad)
			got, replayed := b.read(false)
			require.Equal(t, want, got, "bit %d of byte %d", bit, start+offset)
			noticed += min(replayed, 1)
		}
	}
	require.Greater(t, noticed, 10, "the damage hit what is read")
}

func TestALockedFileChangesNoAnswer(t *testing.T) {
	for name, readOnly := range map[string]bool{"by a reader": true, "by one that is saving": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := newBox(t, 20)
			b.check()
			b.grow(20)
			before := b.content()
			db, err := bolt.Open(b.path, 0o666, &bolt.Options{ReadOnly: readOnly})
			require.NoError(t, err)
			require.Equal(t, map[bool]int{true: 21, false: 43}[readOnly], b.check())
			require.Equal(t, before, b.content())
			require.NoError(t, db.Close())
			require.Equal(t, 21, b.check())
		})
	}
}

func TestAReadOnlyFileChangesNoAnswer(t *testing.T) {
	if os.Geteuid() == 0 {
		t.Skip("permissions do not bind root")
	}
	b := newBox(t, 20)
	b.check()
	b.grow(20)
	folder := filepath.Dir(b.path)
	t.Cleanup(func() { _ = os.Chmod(folder, 0o755) })
	for replayed, content := range map[int][]byte{21: b.content(), 43: noise(1 << 16)} {
		require.NoError(t, os.Chmod(folder, 0o755))
		b.replace(content)
		require.NoError(t, os.Chmod(b.path, 0o444))
		require.NoError(t, os.Chmod(folder, 0o555))
		require.Equal(t, replayed, b.check())
		require.Equal(t, content, b.content())
	}
}

func TestReadersThatSaveAtOnceAgree(t *testing.T) {
	b := newBox(t, 20)
	for range 4 {
		want, _ := b.read(true)
		var readers sync.WaitGroup
		for range 6 {
			readers.Go(func() {
				got, _ := b.read(false)
				assert.Equal(t, want, got)
			})
		}
		readers.Wait()
		b.grow(15)
	}
}

func TestALongReplaySavesAsItGoesAndReportsProgress(t *testing.T) {
	const messages = 4200
	b := newBox(t, messages)
	var done []int
	var got answers
	source := Source{Repo: b.repo, Name: "theo", maxChanges: 8000, Progress: func(n, total int) {
		require.Equal(t, messages+2, total)
		done = append(done, n)
	}}
	b.mail = b.mail[:50]
	require.NoError(t, Read(t.Context(), source, func(v *View) error {
		require.Less(t, v.unsaved, messages/2)
		got = b.ask(v)
		return nil
	}))
	want, _ := b.read(true)
	require.Equal(t, want, got)
	require.True(t, slices.IsSorted(done))
	require.Greater(t, len(done), 3)
	require.Equal(t, messages+2, done[len(done)-1])
}
