package gitmail_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"git-mail/gitmail"
	"git-mail/testdata/scratch"
)

// examine gives the details of the faults that remain, and of those that were fixed.
func (s *site) examine(repair bool) (faults, fixed string) {
	s.t.Helper()
	examine := s.store.Check
	if repair {
		examine = s.store.Repair
	}
	findings, err := examine(s.t.Context())
	require.NoError(s.t, err)
	for _, finding := range findings {
		if finding.Fixed {
			fixed += finding.Detail + "\n"
		} else if !finding.OK {
			faults += finding.Detail + "\n"
		}
	}
	return faults, fixed
}

func (s *site) faults() string {
	faults, _ := s.examine(false)
	return faults
}

// mend must leave no fault, to us or to git.
func (s *site) mend() (fixed string) {
	s.t.Helper()
	faults, fixed := s.examine(true)
	require.Empty(s.t, faults)
	require.Empty(s.t, s.faults())
	s.Fsck()
	return fixed
}

func (s *site) lose(revisions ...string) {
	for id := range strings.FieldsSeq(s.Git(append([]string{"rev-parse"}, revisions...)...)) {
		loseObject(s.t, filepath.Join(s.Dir, ".git"), id)
	}
}

// stockForARewrite gives theo three messages, of which he has read the first, and eli one.
func (s *site) stockForARewrite() {
	require.NoError(s.t, os.WriteFile(filepath.Join(s.Dir, "code"), nil, 0o644))
	s.Git("add", "code")
	s.Git("commit", "--quiet", "--message", "Code")
	s.mark("theo", gitmail.MarkRead, s.send("maya", "theo", "1"))
	_, err := s.box("maya").Send(s.t.Context(), gitmail.Draft{
		To: []string{"theo", "eli"}, Subject: "2", Body: "A key.",
		Files: []gitmail.File{{Name: "secret", Data: []byte("x")}},
	})
	require.NoError(s.t, err)
	s.send("maya", "theo", "3")
}

func (s *site) filterBranch(options ...string) {
	args := []string{"filter-branch", "--index-filter", "git rm -q --cached --ignore-unmatch secret"}
	cmd := exec.Command("git", slices.Concat(args, options, []string{"--", "--all"})...)
	cmd.Dir = s.Dir
	cmd.Env = append(os.Environ(), "FILTER_BRANCH_SQUELCH_WARNING=1")
	out, err := cmd.CombinedOutput()
	require.NoError(s.t, err, "%s", out)
}

// dropOriginals leaves nothing of the old history in the repository.
func (s *site) dropOriginals() {
	s.GitWithInput(s.Git("for-each-ref", "--format=delete %(refname)", "refs/original/")+"\n", "update-ref", "--stdin")
	s.ForgetRecentWrites()
	collectGarbage(s.Repo)
}

func (s *site) requireStock(later ...string) {
	s.t.Helper()
	require.Equal(s.t, append([]string{"1", "2", "3"}, later...), s.subjects("theo"))
	require.Equal(s.t, []string{"2"}, s.subjects("eli"))
	for _, message := range s.inbox("theo") {
		assert.Equal(s.t, message.Subject == "1", message.Read, message.Subject)
		assert.Equal(s.t, message.Subject == "2", len(message.Attachments) == 1, message.Subject)
	}
}

func TestRewriteIsNamedAndUndone(t *testing.T) {
	for _, options := range [][]string{nil, {"--prune-empty"}} {
		t.Run(strings.Join(options, ""), func(t *testing.T) {
			t.Parallel()
			var warnings []string
			s := newHub(t).site(gitmail.WithWarnings(func(err error) { warnings = append(warnings, err.Error()) }))
			s.stockForARewrite()
			s.filterBranch(options...)
			_, _ = s.box("theo").Inbox(t.Context(), gitmail.InboxQuery{})
			assert.Contains(t, strings.Join(warnings, "\n"), "'theo' was rewritten")
			for _, name := range []string{"theo", "maya", "eli"} {
				assert.Contains(t, s.faults(), "'"+name+"' was rewritten")
			}

			assert.NotContains(t, s.mend(), "Lost")
			s.requireStock()
			s.Git("update-ref", "-d", "refs/agent-mail/eli")
			assert.Empty(t, s.mend(), "a deletion by hand stands")
		})
	}
}

func TestRewriteDoesNotSpreadAndIsUndoneFromTheRemote(t *testing.T) {
	t.Parallel()
	h := newHub(t)
	a := h.site()
	b := h.site()
	a.stockForARewrite()
	converge(a, b)
	shared := mailRefsOf(h.Repo)
	a.filterBranch()
	a.dropOriginals()
	a.send("maya", "theo", "4")
	result, err := a.trySync()
	require.NoError(t, err)
	assert.Len(t, result.Skipped, 3)
	require.Equal(t, shared, mailRefsOf(h.Repo))

	assert.NotContains(t, a.mend(), "Lost")
	converge(a, b)
	b.requireStock("4")
}

func TestRewrittenRemoteDoublesNoMail(t *testing.T) {
	t.Parallel()
	h := newHub(t)
	a := h.site()
	a.stockForARewrite()
	a.sync()
	other := h.site()
	other.sync()
	other.Git("pull", "--quiet", a.Dir, "main")
	other.filterBranch()
	other.Git("push", "--quiet", "--force", h.Dir, "refs/agent-mail/*:refs/agent-mail/*")

	result, err := a.trySync()
	require.NoError(t, err)
	require.Len(t, result.Skipped, 3)
	require.ErrorContains(t, result.Skipped[0].Err, "are the same mail")
	a.requireStock()
}

func TestRewriteThatNothingSurvivesIsAcceptedAndSaysSo(t *testing.T) {
	t.Parallel()
	s := newHub(t).site()
	s.stockForARewrite()
	s.filterBranch()
	s.dropOriginals()
	assert.Contains(t, s.mend(), "Lost: whatever only entry")
	assert.Equal(t, []string{"1", "2", "3"}, s.subjects("theo"))
}

func TestRewoundMailboxGetsBackItsMailAndKeepsWhatCameSince(t *testing.T) {
	scratch.EachKind(t, func(t *testing.T, repo *scratch.Repo) {
		s := siteIn(t, repo, "")
		s.stockForARewrite()
		s.Git("update-ref", "refs/agent-mail/theo", "refs/agent-mail/theo~3")
		s.send("maya", "theo", "4")
		assert.Contains(t, s.faults(), "'theo' was rewritten or rewound")
		s.mend()
		s.requireStock("4")
	})
}

func TestRewoundMailboxCatchesUpInASync(t *testing.T) {
	t.Parallel()
	s := newHub(t).site()
	s.stockForARewrite()
	s.sync()
	s.Git("update-ref", "refs/agent-mail/theo", "refs/agent-mail/theo~3")
	s.sync()
	s.requireStock()
	assert.Empty(t, s.faults())
}

func TestLostObjectsComeBackFromTheRemote(t *testing.T) {
	for _, kind := range [][]string{nil, {"--object-format=sha256"}} {
		h := newHub(t, kind...)
		s := h.site()
		s.stockForARewrite()
		s.sync()
		before := mailRefsOf(s.Repo)
		s.lose("agent-mail/theo", "agent-mail/theo~2", "agent-mail/eli^2:secret")
		result, err := s.trySync()
		require.NoError(t, err)
		require.NotEmpty(t, result.Skipped, "it is not up to date")

		require.NoError(t, os.Rename(h.Dir, h.Dir+".away"))
		faults, fixed := s.examine(true)
		assert.Contains(t, faults, "nothing was given up")
		assert.Empty(t, fixed)
		require.NoError(t, os.Rename(h.Dir+".away", h.Dir))

		assert.Contains(t, s.mend(), "which a remote had")
		assert.Equal(t, before, mailRefsOf(s.Repo))
		s.requireStock()
	}
}

func TestWhatIsGoneIsGivenUpAndNamed(t *testing.T) {
	for name, c := range map[string]struct {
		lose, subjects []string
		says           string
	}{
		"the last send": {
			[]string{"agent-mail/theo", "agent-mail/theo^2", "agent-mail/maya"}, []string{"1", "2"}, "entry",
		},
		"one entry":      {[]string{"agent-mail/theo~1"}, []string{"1", "2", "3"}, "entry"},
		"the last entry": {[]string{"agent-mail/theo"}, []string{"1", "2", "3"}, "entry"},
		"a message":      {[]string{"agent-mail/eli^2"}, []string{"1", "3"}, "Lost: message"},
		"an attachment":  {[]string{"agent-mail/eli^2:secret"}, []string{"1", "3"}, "from maya, whose text is in"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newHub(t).site()
			s.stockForARewrite()
			s.lose(c.lose...)
			assert.Contains(t, s.mend(), c.says)
			assert.Equal(t, c.subjects, s.subjects("theo"))
			for _, message := range s.inbox("theo") {
				assert.Equal(t, message.Subject == "1", message.Read, message.Subject)
			}
			s.send("maya", "theo", "4")
			assert.Empty(t, s.faults())
		})
	}
}

func TestSyncedMailOutlivesItsLender(t *testing.T) {
	for _, kind := range [][]string{nil, {"--object-format=sha256"}} {
		h := newHub(t, kind...)
		lender := h.site()
		lender.stockForARewrite()
		lender.sync()
		dir := filepath.Join(t.TempDir(), "borrower")
		lender.Git("clone", "--quiet", "--shared", lender.Dir, dir)
		borrower := siteIn(t, scratch.At(t, dir), h.Dir)
		borrower.sync()
		for _, name := range []string{"theo", "maya", "eli"} {
			lender.Git("update-ref", "-d", "refs/agent-mail/"+name)
		}
		collectGarbage(lender.Repo)
		borrower.Fsck()
		borrower.requireStock()

		// What the user's own gc leaves to the lender is missed, and comes back from the remote.
		borrower.send("maya", "theo", "4")
		borrower.lose("agent-mail/theo~2")
		result, err := borrower.trySync()
		require.NoError(t, err)
		require.Len(t, result.Skipped, 1)
		borrower.mend()
		borrower.requireStock("4")
	}
}

func TestSyncedMailIsPutBackAfterAPrune(t *testing.T) {
	t.Parallel()
	h := newHub(t)
	a := h.site()
	id := a.send("maya", "theo", "1")
	a.sync()
	b := h.site()
	b.sync()
	require.NoError(t, os.Remove(filepath.Join(b.Dir, ".git", "objects", id[:2], id[2:])))
	assert.Equal(t, []string{"1"}, b.subjects("theo"))
	b.Fsck()
}

// forgetTheLastMove leaves the record of theo's tip as a killed command, or the first release, would.
func (s *site) forgetTheLastMove(move func()) {
	path := s.store.Repository().StatePath("sessions.d", "theo.tips")
	before, err := os.ReadFile(path)
	require.NoError(s.t, err)
	move()
	require.NoError(s.t, os.WriteFile(path, before, 0o644))
}

func TestDeletionsAndTheirUndoingAreNoRewrite(t *testing.T) {
	t.Parallel()
	h := newHub(t)
	a := h.site()
	b := h.site(gitmail.WithClock(func() time.Time { return time.Now().Add(time.Hour) }))
	// Both open theo, so what the deletion leaves shares an epoch with what was there.
	b.send("eli", "theo", "unseen")
	a.send("maya", "theo", "deleted")
	a.sync()
	h.hook("pre-receive", "exit 1")
	_, err := b.trySync()
	require.Error(t, err)
	h.hook("pre-receive", "exit 0")
	a.delete("theo")
	a.sync()

	whole := b.Git("rev-parse", "agent-mail/theo")
	b.forgetTheLastMove(func() { b.sync() })
	require.Equal(t, []string{"unseen"}, b.subjects("theo"))
	assert.Empty(t, b.faults())

	b.send("eli", "theo", "later")
	b.sync()
	b.Git("update-ref", "refs/agent-mail/theo", whole)
	assert.Empty(t, b.faults())
	converge(b, a)
	assert.Equal(t, []string{"deleted", "later", "unseen"}, a.subjects("theo"))
	assert.Empty(t, b.faults())
}

func TestAnotherMailboxOfTheSameNameIsNoRewrite(t *testing.T) {
	t.Parallel()
	s := newHub(t).site()
	s.send("maya", "theo", "old")
	s.forgetTheLastMove(func() {
		s.Git("update-ref", "-d", "refs/agent-mail/theo")
		s.send("maya", "theo", "new")
	})
	assert.Empty(t, s.mend())
	assert.Equal(t, []string{"new"}, s.subjects("theo"))
}

func TestRewriteIsNoticedAfterAnUndoAndStopsADeletion(t *testing.T) {
	t.Parallel()
	s := newHub(t).site()
	s.stockForARewrite()
	s.sync()
	s.Git("update-ref", "refs/agent-mail/theo", s.delete("theo").Mailboxes[0].Tip)
	s.send("maya", "theo", "4")
	s.filterBranch()
	assert.Contains(t, s.faults(), "'theo' was rewritten")
	_, err := s.store.DeleteMailboxes(t.Context(), gitmail.DeleteQuery{Names: []string{"theo"}})
	require.ErrorIs(t, err, gitmail.ErrDamaged)

	copied := s.inbox("eli")[0]
	s.mark("eli", gitmail.MarkRead, copied.ID)
	s.mend()
	assert.Equal(t, []string{"1", "2", "3", "4"}, s.subjects("theo"))
	restored := s.inbox("eli")[0]
	assert.NotEqual(t, copied.ID, restored.ID)
	assert.True(t, restored.Read, "a mark on the copy is kept")
}

func TestRepairDoesNotBringBackADeletedMailboxOfTheSameName(t *testing.T) {
	t.Parallel()
	s := newHub(t).site()
	s.send("maya", "theo", "deleted")
	s.sync()
	s.delete("theo", "maya")
	s.sync()
	s.send("eli", "theo", "new")
	s.lose("agent-mail/theo", "agent-mail/theo^")
	s.mend()
	assert.NotContains(t, s.subjects("theo"), "deleted")
}
