package gitmail_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"git-mail/gitmail"
	"git-mail/testdata/scratch"
)

// historyFixture is a store whose clock moves only when a test moves it.
type historyFixture struct {
	t        *testing.T
	repo     *scratch.Repo
	store    *gitmail.Store
	now      time.Time
	warnings []error
}

func newHistoryFixture(t *testing.T, repo *scratch.Repo) *historyFixture {
	f := &historyFixture{t: t, repo: repo, now: time.Date(2026, 3, 4, 5, 6, 7, 0, time.UTC)}
	f.store = openStore(t, repo, gitmail.WithClock(func() time.Time { return f.now }),
		gitmail.WithWarnings(func(err error) { f.warnings = append(f.warnings, err) }))
	return f
}

func (f *historyFixture) tick() { f.now = f.now.Add(time.Second) }

func (f *historyFixture) send(from, to, body string) gitmail.Message {
	f.t.Helper()
	return f.sendDraft(from, gitmail.Draft{To: []string{to}, Subject: "Plan", Body: body})
}

func (f *historyFixture) sendDraft(from string, draft gitmail.Draft) gitmail.Message {
	f.t.Helper()
	receipt, err := openMailbox(f.t, f.store, from).Send(f.t.Context(), draft)
	require.NoError(f.t, err)
	return receipt.Message
}

func (f *historyFixture) reply(from string, parent gitmail.Message, draft gitmail.Draft) gitmail.Message {
	f.t.Helper()
	receipt, err := openMailbox(f.t, f.store, from).Reply(f.t.Context(), parent.ID, gitmail.ReplySender, draft)
	require.NoError(f.t, err)
	return receipt.Message
}

func (f *historyFixture) drop(names ...string) {
	for _, name := range names {
		f.repo.Git("update-ref", "-d", "refs/agent-mail/"+name)
	}
}

func (f *historyFixture) log(query gitmail.LogQuery) gitmail.Page[gitmail.Message] {
	f.t.Helper()
	page, err := f.store.Log(f.t.Context(), query)
	require.NoError(f.t, err)
	return page
}

func historyBodies(messages []gitmail.Message) []string {
	bodies := []string{}
	for _, m := range messages {
		bodies = append(bodies, m.Body)
	}
	return bodies
}

func TestConversationJoinsWhatNoMailboxSeesWhole(t *testing.T) {
	scratch.EachKind(t, func(t *testing.T, repo *scratch.Repo) {
		f := newHistoryFixture(t, repo)
		root := f.send("maya", "theo,eli", "root")
		f.send("maya", "theo", "another thread")
		f.tick()
		private := f.reply("theo", root, gitmail.Draft{Body: "to maya alone"})
		f.tick()
		aside := f.reply("eli", root, gitmail.Draft{Body: "aside"})
		f.now = f.now.Add(-time.Hour)
		f.reply("maya", private, gitmail.Draft{Body: "by a slow clock"})
		f.drop("maya")

		for _, id := range []string{root.ID, private.Commit, strings.ToUpper(aside.ID[:7])} {
			thread, err := f.store.Conversation(t.Context(), id)
			require.NoError(t, err)
			require.Equal(t, []string{"root", "to maya alone", "by a slow clock", "aside"}, historyBodies(thread))
		}
	})
}

func TestDeletedMailStaysDeletedThoughItsObjectRemains(t *testing.T) {
	f := newHistoryFixture(t, scratch.New(t))
	lost := f.send("maya", "theo", "lost")
	answered := f.send("maya", "theo", "answered")
	f.reply("theo", answered, gitmail.Draft{Body: "reply", Cc: []string{"eli"}})
	_, err := f.store.Message(t.Context(), lost.ID)
	require.NoError(t, err)

	f.drop("maya", "theo")
	f.repo.Git("cat-file", "-e", lost.Commit)
	_, err = f.store.Message(t.Context(), lost.ID)
	require.ErrorIs(t, err, gitmail.ErrUnknownMessage)
	_, err = f.store.Conversation(t.Context(), lost.ID)
	require.ErrorIs(t, err, gitmail.ErrUnknownMessage)
	kept, err := f.store.Message(t.Context(), answered.ID)
	require.NoError(t, err)
	require.Equal(t, "answered", kept.Body)
	require.Equal(t, []string{"reply"}, historyBodies(f.log(gitmail.LogQuery{}).Items))
}

func TestLogKeepsEveryMailboxsOrderAndPagesWithoutGaps(t *testing.T) {
	f := newHistoryFixture(t, scratch.New(t))
	random := rand.New(rand.NewPCG(3, 3))
	names := []string{"maya", "theo", "eli", "noor"}
	const total = 120
	for i := range total {
		if random.IntN(12) == 0 {
			f.tick()
		}
		f.send(names[random.IntN(4)], names[random.IntN(4)], fmt.Sprintf("%03d", i))
	}
	all := f.log(gitmail.LogQuery{}).Items
	require.Len(t, slices.Compact(slices.Sorted(slices.Values(historyBodies(all)))), total)
	require.Len(t, all, total)
	require.True(t, slices.IsSortedFunc(all, func(a, b gitmail.Message) int { return b.CreatedAt.Compare(a.CreatedAt) }))
	for _, name := range names {
		own := slices.DeleteFunc(slices.Clone(all), func(m gitmail.Message) bool { return m.From != name && m.To[0] != name })
		require.Equal(t, historyBodies(f.log(gitmail.LogQuery{Mailbox: name}).Items), historyBodies(own), name)
	}

	var paged []gitmail.Message
	for page := (gitmail.Page[gitmail.Message]{More: true}); page.More; {
		page = f.log(gitmail.LogQuery{Paging: gitmail.Paging{Limit: 17, Cursor: page.Next, Count: true}})
		paged = append(paged, page.Items...)
		require.Equal(t, total-len(paged), page.Remaining)
		f.tick()
		f.send("maya", "theo", "sent between pages")
	}
	require.Equal(t, historyBodies(all), historyBodies(paged))
}

func TestLogGoesOnFromACursorWhoseMessageWasDeleted(t *testing.T) {
	f := newHistoryFixture(t, scratch.New(t))
	for _, from := range []string{"maya", "theo", "maya"} {
		f.send(from, from, f.now.Format("05"))
		f.tick()
	}
	first := f.log(gitmail.LogQuery{Paging: gitmail.Paging{Limit: 2}})
	f.drop("theo")
	require.Equal(t, []string{"07"},
		historyBodies(f.log(gitmail.LogQuery{Paging: gitmail.Paging{Cursor: first.Next}}).Items))
}

func TestStoreSearchLooksInEveryMailbox(t *testing.T) {
	f := newHistoryFixture(t, scratch.New(t))
	_, err := f.store.Search(t.Context(), gitmail.SearchQuery{Text: "\xff"})
	require.ErrorIs(t, err, gitmail.ErrInvalidInput)
	for _, m := range [][3]string{
		{"maya", "theo", "a Flaky test"}, {"eli", "noor", "sound"}, {"eli", "noor", "flaky too"},
	} {
		f.send(m[0], m[1], m[2])
		f.tick()
	}
	f.repo.Git("update-ref", "refs/agent-mail/foreign", f.repo.Git("commit-tree", "-m", "Code", f.repo.Git("mktree")))

	page, err := f.store.Search(t.Context(), gitmail.SearchQuery{Text: "FLAKY", Paging: gitmail.Paging{Limit: 1}})
	require.NoError(t, err)
	require.Equal(t, []string{"flaky too"}, historyBodies(page.Items))
	page, err = f.store.Search(t.Context(), gitmail.SearchQuery{Text: "FLAKY", Paging: gitmail.Paging{Cursor: page.Next}})
	require.NoError(t, err)
	require.Equal(t, []string{"a Flaky test"}, historyBodies(page.Items))
	_, err = f.store.Search(t.Context(), gitmail.SearchQuery{Paging: gitmail.Paging{Cursor: "nonsense"}})
	require.ErrorIs(t, err, gitmail.ErrInvalidInput)
	require.Empty(t, f.warnings)
}

func TestStoreSearchKeepsToAChannel(t *testing.T) {
	f := newHistoryFixture(t, scratch.New(t))
	for _, channel := range []string{"build", "docs"} {
		_, err := openMailbox(t, f.store, "maya").CreateChannel(t.Context(), channel, "Talk")
		require.NoError(t, err)
		f.sendDraft("maya", gitmail.Draft{Channel: channel, Body: "flaky " + channel})
		f.sendDraft("theo", gitmail.Draft{Channel: channel, Body: "still flaky " + channel})
	}
	f.send("maya", "theo", "flaky mail")

	query := gitmail.SearchQuery{Text: "flaky", Channel: "#build", Paging: gitmail.Paging{Limit: 1}}
	page, err := f.store.Search(t.Context(), query)
	require.NoError(t, err)
	require.Equal(t, []string{"still flaky build"}, historyBodies(page.Items))
	query.Paging = gitmail.Paging{Cursor: page.Next}
	page, err = f.store.Search(t.Context(), query)
	require.NoError(t, err)
	require.Equal(t, []string{"flaky build"}, historyBodies(page.Items))

	_, err = f.store.Search(t.Context(), gitmail.SearchQuery{Channel: "nowhere"})
	require.ErrorIs(t, err, gitmail.ErrNoChannel)
}

func TestAQueryIsRefusedIfAFieldCanHaveNoEffect(t *testing.T) {
	f := newHistoryFixture(t, scratch.New(t))
	id := f.send("maya", "theo", "Hello").ID
	_, err := f.store.Log(t.Context(), gitmail.LogQuery{Thread: id, Paging: gitmail.Paging{Cursor: "any"}})
	require.ErrorIs(t, err, gitmail.ErrInvalidInput)

	for _, query := range []gitmail.WatchQuery{
		{After: gitmail.Beginning, AfterMessage: id},
		{After: gitmail.Beginning, AfterTime: f.now},
		{AfterMessage: id, AfterTime: f.now},
	} {
		query.Timeout = time.Millisecond
		for _, err := range openMailbox(t, f.store, "theo").Watch(t.Context(), query) {
			require.ErrorIs(t, err, gitmail.ErrInvalidInput)
		}
	}
}
