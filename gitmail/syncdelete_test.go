package gitmail_test

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"git-mail/gitmail"
	"git-mail/gitmail/internal/format"
	"git-mail/refs"
	"git-mail/testdata/scratch"
)

// sharedPair gives two clones that both hold one message which only theo owns.
func sharedPair(t *testing.T) (h *hub, a, b *site, private string) {
	t.Parallel()
	h = newHub(t)
	a = h.site()
	b = h.site()
	private = a.send("theo", "theo", "private")
	a.sync()
	b.sync()
	return h, a, b, private
}

func (s *site) undo(deletion gitmail.Deletion) {
	s.t.Helper()
	s.shell(deletion.Mailboxes[0].Undo)
}

func (s *site) shell(command string) {
	s.t.Helper()
	cmd := exec.Command("sh", "-c", command)
	cmd.Dir = s.Dir
	require.NoError(s.t, cmd.Run())
}

func TestADeletionSpreadsAndFreesTheMailEverywhere(t *testing.T) {
	h, a, b, private := sharedPair(t)
	assert.True(t, a.delete("theo").Spreads)
	converge(b, a)
	for _, repo := range []*scratch.Repo{h.Repo, a.Repo, b.Repo} {
		assert.Equal(t, "refs/agent-mail/deleted+theo", repo.Git("for-each-ref", "--format=%(refname)"))
		collectGarbage(repo)
		assert.False(t, holdsObject(repo, private))
		repo.Fsck()
	}
	b.send("maya", "theo", "afresh")
	converge(b, a)
	assert.Equal(t, []string{"afresh"}, a.subjects("theo"))
}

func TestMailThatTheDeleterNeverSawIsKeptWithItsReadState(t *testing.T) {
	for name, pushedFirst := range map[string]bool{"on the remote": true, "in a clone": false} {
		t.Run(name, func(t *testing.T) {
			_, a, b, private := sharedPair(t)
			_, err := b.box("theo").Register(t.Context(), gitmail.ProfileChange{Role: new("old")})
			require.NoError(t, err)
			b.mark("theo", gitmail.MarkRead, b.send("maya", "theo", "unseen"))
			if pushedFirst {
				b.sync()
			}
			a.delete("theo")
			converge(a, b)
			for _, s := range []*site{a, b} {
				require.Equal(t, []string{"unseen"}, s.subjects("theo"))
				assert.True(t, s.inbox("theo")[0].Read)
				agent, err := s.box("theo").Agent(t.Context())
				require.NoError(t, err)
				assert.Empty(t, agent.Role)
				collectGarbage(s.Repo)
				assert.False(t, holdsObject(s.Repo, private))
			}
		})
	}
}

func TestMarksAndReactionsBringNoMailboxBack(t *testing.T) {
	_, a, b, private := sharedPair(t)
	b.mark("theo", gitmail.MarkArchived, private)
	_, err := b.box("theo").React(t.Context(), private, "+1")
	require.NoError(t, err)
	a.delete("theo")
	converge(a, b)
	assert.NotContains(t, mailRefsOf(b.Repo), "agent-mail/theo")
}

func TestAMailboxOpenedElsewhereOutlivesTheDeletionOfItsNamesake(t *testing.T) {
	h, a, _, _ := sharedPair(t)
	c := h.site()
	_, err := c.box("theo").Register(t.Context(), gitmail.ProfileChange{Role: new("newcomer")})
	require.NoError(t, err)
	c.sync()
	a.delete("theo")
	converge(a, c)
	assert.Empty(t, c.subjects("theo"))
	agent, err := a.box("theo").Agent(t.Context())
	require.NoError(t, err)
	assert.Equal(t, "newcomer", agent.Role)
}

func TestAnUndoSpreadsToo(t *testing.T) {
	for name, spread := range map[string]bool{"before the next sync": false, "after it": true} {
		t.Run(name, func(t *testing.T) {
			_, a, b, _ := sharedPair(t)
			deletion := a.delete("theo")
			if spread {
				a.sync()
				b.sync()
				collectGarbage(b.Repo)
			}
			a.undo(deletion)
			converge(a, b)
			assert.Equal(t, []string{"private"}, b.subjects("theo"))
			b.delete("theo")
			converge(b, a)
			assert.Empty(t, a.subjects("theo"))
		})
	}
}

func TestAnUndoDoesNotUndoAnotherClonesDeletionThatItNeverSaw(t *testing.T) {
	_, a, b, _ := sharedPair(t)
	b.delete("theo")
	a.undo(a.delete("theo"))
	converge(a, b)
	assert.Empty(t, a.subjects("theo"))
}

// Each clone that rescues a message opens a chain of its own for it, so a second
// deletion knows the message but not every epoch.
func TestARescuedMessageStaysDeletedWhenItIsDeletedInTurn(t *testing.T) {
	h, a, b, _ := sharedPair(t)
	b.send("maya", "theo", "unseen")
	b.sync()
	c := h.site()
	c.sync()
	a.delete("theo")
	a.sync()
	// The tombstone alone reaches c, through another remote.
	other := newHub(t)
	a.Git("push", "--quiet", other.Dir, "refs/agent-mail/deleted+theo")
	c.remote = other.Dir
	c.sync()
	require.Equal(t, []string{"unseen"}, c.subjects("theo"))
	a.delete("theo")
	a.sync()
	c.remote = h.Dir
	converge(c, a, b)
	assert.NotContains(t, mailRefsOf(c.Repo), "agent-mail/theo")
}

func TestARescueIsNotRepeatedWhileThePushIsRefused(t *testing.T) {
	h, a, b, _ := sharedPair(t)
	b.send("maya", "theo", "unseen")
	b.sync()
	a.delete("theo")
	h.hook("pre-receive", "exit 1")
	_, err := a.trySync()
	require.ErrorIs(t, err, gitmail.ErrPushRefused)
	before := mailRefsOf(a.Repo)
	_, err = a.trySync()
	require.ErrorIs(t, err, gitmail.ErrPushRefused)
	assert.Equal(t, before, mailRefsOf(a.Repo))
	assert.Equal(t, []string{"unseen"}, a.subjects("theo"))
}

func TestARescuedProfileStaysDeletedWhenItIsDeletedInTurn(t *testing.T) {
	for name, reopened := range map[string]bool{"in a new chain": false, "in a living one": true} {
		t.Run(name, func(t *testing.T) {
			h, a, b, _ := sharedPair(t)
			c := h.site()
			_, err := c.box("theo").Register(t.Context(), gitmail.ProfileChange{Role: new("newcomer")})
			require.NoError(t, err)
			c.sync()
			a.delete("theo")
			if reopened {
				a.send("maya", "theo", "afresh")
			}
			a.sync()
			b.sync()
			a.delete("theo")
			converge(a, c, b)
			assert.NotContains(t, mailRefsOf(a.Repo), "agent-mail/theo")
		})
	}
}

func TestACloneIsToldOfADeletionAndHowToUndoIt(t *testing.T) {
	for name, want := range map[string][]string{"whole": {"private"}, "in part": {"private", "unseen"}} {
		t.Run(name, func(t *testing.T) {
			_, a, b, _ := sharedPair(t)
			var warnings []error
			for _, s := range []*site{a, b} {
				s.store = openStore(t, s.Repo, gitmail.WithWarnings(func(err error) { warnings = append(warnings, err) }))
			}
			if len(want) > 1 {
				b.send("maya", "theo", "unseen")
			}
			a.delete("theo")
			converge(a, b)
			require.Len(t, warnings, 1)
			require.ErrorContains(t, warnings[0], "another clone deleted the mailbox 'theo'")
			var warning *gitmail.Error
			require.ErrorAs(t, warnings[0], &warning)
			_, undo, _ := strings.Cut(warning.Hint, "the mail: ")
			b.shell(undo)
			converge(b, a)
			assert.Equal(t, want, a.subjects("theo"))
		})
	}
}

func TestDeletingAnUnreadableMailboxSaysThatItDoesNotSpread(t *testing.T) {
	_, a, _, _ := sharedPair(t)
	loseObject(t, filepath.Join(a.Dir, ".git"), a.Git("rev-parse", "agent-mail/theo"))
	var warnings string
	a.store = openStore(t, a.Repo, gitmail.WithWarnings(func(err error) { warnings += err.Error() }))
	deletion, err := a.store.DeleteMailboxes(t.Context(), gitmail.DeleteQuery{Names: []string{"theo"}, Force: true})
	require.NoError(t, err)
	assert.False(t, deletion.Spreads)
	assert.Contains(t, warnings, "this clone alone")
	a.sync()
	assert.Equal(t, []string{"private"}, a.subjects("theo"))
}

func TestARescuedMarkOfAnyBytesLeavesTheChainSound(t *testing.T) {
	t.Parallel()
	h := newHub(t)
	h.forge("theo", func(*forgery) {})
	a := h.site()
	b := h.site()
	a.sync()
	a.delete("theo")
	unseen := h.forge("theo", func(f *forgery) { f.message.Subject = "unseen" })
	mark := h.tipEntry("theo")
	mark.Kind = format.Mark
	mark.Seq++
	mark.Previous = []refs.ID{mark.ID}
	mark.Message = ""
	mark.Tree = h.tree(refs.FileMode, []byte("\x00\xff "+unseen+"\n"), format.MarksFile)
	h.setRef("theo", h.putEntry(*mark))
	converge(a, b)
	assert.Equal(t, []string{"unseen"}, b.subjects("theo"))
	a.Fsck()
}
