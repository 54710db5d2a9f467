package gitmail_test

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"git-mail/gitmail"
	"git-mail/gitmail/internal/presence"
	"git-mail/testdata/scratch"
)

// shifted is the same clone under a clock that is wrong by that many years and days.
func (s *site) shifted(years, days int) *site {
	clock := func() time.Time { return time.Now().AddDate(years, 0, days) }
	return siteIn(s.t, s.Repo, s.remote, gitmail.WithClock(clock))
}

// pushUnchecked sends all the refs as they are, as the first release did.
func (s *site) pushUnchecked() {
	s.Git("push", "--quiet", "--force", s.remote, "refs/agent-mail/*:refs/agent-mail/*")
}

// fixDates must succeed and skip nothing.
func (s *site) fixDates() gitmail.SyncResult {
	s.t.Helper()
	result, err := s.store.Sync(s.t.Context(), gitmail.SyncOptions{Remote: s.remote, FixDates: true})
	require.NoError(s.t, err)
	require.Empty(s.t, result.Skipped)
	return result
}

// skippedHints syncs, and gives the hint for each ref that was skipped.
func (s *site) skippedHints() map[string]string {
	s.t.Helper()
	result, err := s.trySync()
	require.NoError(s.t, err)
	hints := map[string]string{}
	for _, skipped := range result.Skipped {
		var failure *gitmail.Error
		require.ErrorAs(s.t, skipped.Err, &failure)
		hints[skipped.Name] = failure.Hint
	}
	return hints
}

func (s *site) received(name, subject string) gitmail.Message {
	s.t.Helper()
	inbox := s.inbox(name)
	i := slices.IndexFunc(inbox, func(m gitmail.Message) bool { return m.Subject == subject })
	require.GreaterOrEqual(s.t, i, 0, subject)
	return inbox[i]
}

func TestMailFromAWrongClockStaysUntilItsDateIsFixed(t *testing.T) {
	scratch.EachKind(t, func(t *testing.T, repo *scratch.Repo) {
		h := newHub(t, "--object-format="+repo.Git("rev-parse", "--show-object-format"))
		a := siteIn(t, repo, h.Dir)
		b := h.site()
		before := a.send("maya", "theo", "before")
		converge(a, b)
		order, err := a.shifted(11, 0).store.Person().Send(t.Context(), gitmail.Draft{
			To: []string{"theo"}, Subject: "ahead", Body: "Do not push.",
			Files: []gitmail.File{{Name: "f", Data: []byte("x")}},
		})
		require.NoError(t, err)
		a.mark("theo", gitmail.MarkArchived, order.ID)
		answer := a.reply("theo", order.ID)
		_, err = a.box("theo").React(t.Context(), order.ID, "+1")
		require.NoError(t, err)
		a.send("eli", "ines", "apart")
		b.send("maya", "theo", "meanwhile")
		b.sync()

		hints := a.skippedHints()
		assert.Equal(t, []string{"theo", "user"}, slices.Sorted(maps.Keys(hints)))
		assert.Contains(t, hints["user"], "--fix-dates")
		assert.False(t, holdsObject(h.Repo, order.Commit))
		assert.Equal(t, 1, b.sync().Pulled, "other mailboxes sync")
		assert.Equal(t, []string{"ahead", "before", "meanwhile"}, a.subjects("theo"), "mail still comes in")

		result := a.fixDates()
		converge(a, b)
		fixed := b.received("theo", "ahead")
		reply := b.inbox(gitmail.User)[0]
		assert.Equal(t, map[string]string{order.ID: fixed.ID, answer[:12]: reply.ID}, result.Redated)
		assert.Equal(t, before, b.received("theo", "before").Commit)
		assert.Equal(t, "Do not push.", fixed.Body)
		assert.Len(t, fixed.Attachments, 1)
		assert.True(t, fixed.Archived)
		assert.False(t, fixed.CreatedAt.After(time.Now()))
		assert.Equal(t, fixed.Commit, b.Git("rev-parse", reply.Commit+"^"))
		reacted, err := b.box("theo").Message(t.Context(), fixed.ID)
		require.NoError(t, err)
		assert.Len(t, reacted.Reactions, 1)
		own := a.received("theo", "ahead")
		assert.True(t, own.FromUser())
		assert.False(t, fixed.FromUser())
		assert.False(t, a.fixDates().Moved())
		a.Fsck()
		h.Fsck()
	})
}

func TestAClockThatIsStillWrongPushesNothingThatOthersRefuse(t *testing.T) {
	t.Parallel()
	h := newHub(t)
	a := h.site().shifted(11, 0)
	b := h.site()
	a.send("maya", "theo", "ahead")
	assert.Contains(t, a.skippedHints()["theo"], "set this machine's clock right")
	assert.Empty(t, mailRefsOf(h.Repo))
	a.fixDates()
	assert.Equal(t, 1, b.sync().Pulled)
}

func TestAClockThatIsBehindOrThatTheRemoteBearsOutSyncs(t *testing.T) {
	t.Parallel()
	h := newHub(t)
	a := h.site()
	a.send("maya", "theo", "now")
	a.sync()
	behind := h.site().shifted(-50, 0)
	behind.send("maya", "theo", "behind")
	assert.Empty(t, behind.fixDates().Redated)
	for _, years := range []int{8, 16} {
		later := a.shifted(years, 0)
		later.send("maya", "theo", "later")
		assert.Equal(t, 1, later.sync().Pushed)
	}
}

func TestAnyCloneFixesARemoteAndNoMailIsHeldTwice(t *testing.T) {
	t.Parallel()
	h := newHub(t)
	a := h.site()
	b := h.site()
	ahead := a.shifted(11, 0).send("ines", "theo", "ahead")
	a.mark("theo", gitmail.MarkRead, ahead)
	a.send("maya", "theo", "after")
	a.pushUnchecked()
	a.reply("theo", ahead)
	a.send("maya", "theo", "never pushed")
	b.send("eli", "theo", "waiting")
	assert.Contains(t, b.skippedHints()["theo"], "--fix-dates")
	before := h.Git("rev-parse", "agent-mail/theo")
	assert.Contains(t, a.skippedHints()["theo"], "--fix-dates")
	assert.Equal(t, before, h.Git("rev-parse", "agent-mail/theo"), "nothing is added behind the date")

	b.fixDates()
	assert.Equal(t, []string{"after", "ahead", "waiting"}, b.subjects("theo"))
	assert.True(t, b.received("theo", "ahead").Read)
	assert.False(t, holdsObject(b.Repo, ahead))

	// The first release merges the copy with the original, and pushes both.
	require.NotEmpty(t, a.skippedHints())
	a.pushUnchecked()
	h.site().shifted(0, 2).fixDates()
	a.shifted(0, 4).fixDates()
	converge(a, b)
	assert.Equal(t, []string{"after", "ahead", "never pushed", "waiting"}, a.subjects("theo"))
	assert.Len(t, a.inbox("ines"), 1)
	h.Fsck()
}

func TestAHistoryThatWasMergedWithItsOwnCopyIsFixed(t *testing.T) {
	t.Parallel()
	h := newHub(t)
	a := h.site()
	b := h.site()
	a.shifted(11, 0).send("maya", "theo", "ahead")
	a.pushUnchecked()
	// Both fix on one day, and so make the same copy.
	now := time.Now()
	onThatDay := gitmail.WithClock(func() time.Time { return now })
	siteIn(t, b.Repo, h.Dir, onThatDay).fixDates()
	require.NotEmpty(t, a.skippedHints())
	_, err := a.box("theo").Register(t.Context(), gitmail.ProfileChange{Role: new("reviewer")})
	require.NoError(t, err)
	siteIn(t, a.Repo, h.Dir, onThatDay).fixDates()
	converge(a, b)
	assert.Equal(t, []string{"ahead"}, b.subjects("theo"))
	agent, err := b.box("theo").Agent(t.Context())
	require.NoError(t, err)
	assert.Equal(t, "reviewer", agent.Role)
}

func TestFixingDatesKeepsPositionsDeletionsAndDeadlines(t *testing.T) {
	t.Parallel()
	h := newHub(t)
	a := h.site()
	b := h.site()
	a.send("ines", "ines", "deleted")
	a.post("maya", "first")
	a.post("theo", "second")
	converge(a, b)
	wrong := a.shifted(11, 0)
	wrong.post("maya", "ahead")
	wrong.delete("ines")
	require.NoError(t, presence.Save(a.store.Repository(), &presence.Session{
		Actor: "eli", LastHeardAt: time.Now().AddDate(11, 0, 0),
	}))
	asked, err := wrong.box("maya").Ask(t.Context(), gitmail.Question{To: "eli", Body: "Which port?"})
	require.NoError(t, err)
	a.readPosts("theo")
	assert.Contains(t, a.skippedHints(), "deleted+ines")
	assert.Contains(t, mailRefsOf(h.Repo), "agent-mail/ines")

	result := a.fixDates()
	b.sync()
	assert.Empty(t, b.inbox("ines"))
	channel := b.channel("theo")
	assert.Equal(t, []int{3, 0}, []int{channel.Posts, channel.Unread})
	request, err := b.box("maya").Request(t.Context(), result.Redated[asked.Message.ID])
	require.NoError(t, err)
	assert.Equal(t, asked.Deadline.Sub(asked.Message.CreatedAt), request.Deadline.Sub(request.Message.CreatedAt))
}

func TestFixingDatesLetsNothingElseThrough(t *testing.T) {
	t.Parallel()
	h := newHub(t)
	ahead := time.Now().AddDate(11, 0, 0).Unix() - time.Now().Unix()
	names := []string{"seq", "other-owner", "body-size", "encoding", "path", "alias", "code-parent"}
	for _, name := range names {
		h.forge(name, func(f *forgery) {
			f.message.Sent += ahead
			f.message.Date += ahead
			f.entry.Date += ahead
			forgeries[name].change(f)
		})
	}
	before := mailRefsOf(h.Repo)
	a := h.site()
	result, err := a.store.Sync(t.Context(), gitmail.SyncOptions{Remote: h.Dir, FixDates: true})
	require.NoError(t, err)
	for _, name := range names {
		require.ErrorContains(t, skippedReasons(result)[name], forgeries[name].reason, name)
	}
	assert.Equal(t, before, mailRefsOf(h.Repo))
	assert.Empty(t, a.Git("cat-file", "--batch-all-objects", "--batch-check"))
}

func TestNothingThatAPullRefusesIsPushed(t *testing.T) {
	t.Parallel()
	h := newHub(t)
	a := h.site()
	gitDir := &hub{Repo: scratch.At(t, filepath.Join(a.Dir, ".git")), t: t}
	for name, forged := range forgeries {
		gitDir.forge(name, forged.change)
	}
	a.send("maya", "theo", "leaves")
	result, err := a.trySync()
	require.NoError(t, err)
	assert.Equal(t, slices.Sorted(maps.Keys(forgeries)), slices.Sorted(maps.Keys(skippedReasons(result))))
	assert.Equal(t, []string{"maya", "theo"}, strings.Fields(h.Git("for-each-ref", "--format=%(refname:lstrip=2)")))
	assert.Equal(t, 1, h.site().sync().Pulled)
}
