package claim

import (
	"bufio"
	"crypto/rand"
	"encoding/json"
	"iter"
	"os"
	"slices"
	"strings"
	"time"

	"git-mail/refs"
)

const (
	memosFolder = "changes.d"
	memoSuffix  = ".memo"
	// maxMemoSize bounds the bytes of a memo's items. The latest stay.
	maxMemoSize = 1 << 20
	// itemEnd follows the heading and each item. No path holds it.
	itemEnd = "\x00"
)

// memo is a file with a heading in JSON, and then a list that can be searched without being decoded.
// With a WorkTree it lists the files that a session has changed there, and without one
// the warnings that the session has had.
type memo struct {
	name string
	Of   author
	// Editor is the id of the session that wrote the memo last, which may be a subagent's.
	Editor   string
	WorkTree string `json:",omitempty"`
	Fold     bool   `json:",omitempty"`
	Written  time.Time
}

func newMemo(workTree string, fold bool) *memo {
	return &memo{name: rand.Text() + memoSuffix, WorkTree: workTree, Fold: fold}
}

// loadMemos reads only the headings. It needs no lock. A heading that cannot be read is empty.
func loadMemos(repo *refs.Repo) []*memo {
	var memos []*memo
	files, _ := os.ReadDir(repo.StatePath(memosFolder))
	for _, file := range files {
		if strings.HasSuffix(file.Name(), memoSuffix) {
			m := &memo{name: file.Name()}
			m.readHeading(repo)
			memos = append(memos, m)
		}
	}
	return memos
}

func (m *memo) path(repo *refs.Repo) string { return repo.StatePath(memosFolder, m.name) }

func (m *memo) readHeading(repo *refs.Repo) {
	file, err := os.Open(m.path(repo))
	if err != nil {
		return
	}
	defer file.Close()
	heading, _ := bufio.NewReader(file).ReadString(itemEnd[0])
	_ = json.Unmarshal([]byte(strings.TrimSuffix(heading, itemEnd)), m)
}

// items yields the list, oldest first.
func (m *memo) items(repo *refs.Repo) iter.Seq[string] {
	data, _ := os.ReadFile(m.path(repo))
	_, rest, _ := strings.Cut(string(data), itemEnd)
	return func(yield func(string) bool) {
		for item := range strings.SplitSeq(rest, itemEnd) {
			if item != "" && !yield(item) {
				return
			}
		}
	}
}

// add puts items on the list, and gives the memo to an author. It writes only if
// either is news, and needs the claims' lock.
func (m *memo) add(repo *refs.Repo, of author, editor string, items []string) error {
	all := slices.Collect(m.items(repo))
	missing := setOf(items)
	for _, item := range all {
		delete(missing, item)
	}
	if len(missing) == 0 && m.Of == of && m.Editor == editor {
		return nil
	}
	all = append(all, filter(items, func(item string) bool { return missing[item] })...)
	list := strings.Join(all, itemEnd)
	if len(list) > maxMemoSize {
		_, list, _ = strings.Cut(list[len(list)-maxMemoSize:], itemEnd)
	}
	m.Of = of
	m.Editor = editor
	m.Written = time.Now()
	heading, err := json.Marshal(m)
	if err != nil {
		return err
	}
	return repo.WriteState(m.path(repo), []byte(string(heading)+itemEnd+list+itemEnd))
}
