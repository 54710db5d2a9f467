package gitmail_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"git-mail/gitmail"
	"git-mail/testdata/scratch"
)

// faults gives the findings that are not in order.
func (f *historyFixture) faults() []gitmail.Finding {
	f.t.Helper()
	findings, err := f.store.Check(f.t.Context())
	require.NoError(f.t, err)
	return slices.DeleteFunc(findings, func(finding gitmail.Finding) bool { return finding.OK })
}

func (f *historyFixture) requireFault(check, detail string) {
	f.t.Helper()
	faults := f.faults()
	require.Len(f.t, faults, 1)
	require.Equal(f.t, check, faults[0].Check)
	require.Contains(f.t, faults[0].Detail, detail)
	require.NotEmpty(f.t, faults[0].Hint)
}

// repair gives the details of what was fixed.
func (f *historyFixture) repair() (fixed []string) {
	findings, err := f.store.Repair(f.t.Context())
	require.NoError(f.t, err)
	for _, finding := range findings {
		if finding.Fixed {
			fixed = append(fixed, finding.Detail)
		}
	}
	return fixed
}

// fillIndex sends theo enough mail for an index to be saved, and gives its path.
func (f *historyFixture) fillIndex() string {
	for range 12 {
		f.send("maya", "theo", "Filler.")
	}
	f.log(gitmail.LogQuery{Mailbox: "theo"})
	path := f.store.Repository().StatePath("index.theo.db")
	require.FileExists(f.t, path)
	return path
}

// objectPath names an object's file, for damage that the journal will not heal.
func (f *historyFixture) objectPath(name string) string {
	f.repo.ForgetRecentWrites()
	id := f.repo.Git("rev-parse", name)
	return filepath.Join(f.repo.Dir, ".git", "objects", id[:2], id[2:])
}

func TestDoctorFindsNothingInASoundStore(t *testing.T) {
	scratch.EachKind(t, func(t *testing.T, repo *scratch.Repo) {
		repo.Git("config", "mail.remote", "origin")
		f := newHistoryFixture(t, repo)
		f.fillIndex()
		first := f.sendDraft("eli", gitmail.Draft{
			To: []string{"theo"}, Body: "First.", Files: []gitmail.File{{Name: "a", Data: []byte("a")}},
		})
		f.reply("theo", first, gitmail.Draft{Body: "Second."})
		_, err := openMailbox(t, f.store, "eli").CreateChannel(t.Context(), "build", "The build")
		require.NoError(t, err)
		_, err = f.store.DeleteMailboxes(t.Context(), gitmail.DeleteQuery{Names: []string{"maya"}})
		require.NoError(t, err)
		repo.Git("gc", "--quiet")

		findings, err := f.store.Check(t.Context())
		require.NoError(t, err)
		require.Empty(t, f.faults())
		require.Equal(t, "2 mailboxes, 1 channel and 1 tombstone", findings[3].Detail)
		require.Contains(t, findings[4].Detail, "14 messages")
		require.Empty(t, f.repair())
	})
}

func TestDoctorFindsAnObjectThatHoldsAnothersContent(t *testing.T) {
	f := newHistoryFixture(t, scratch.New(t))
	m := f.sendDraft("maya", gitmail.Draft{
		To:    []string{"theo"},
		Body:  "Two.",
		Files: []gitmail.File{{Name: "a", Data: []byte("a")}, {Name: "b", Data: []byte("b")}},
	})
	require.NoError(t, os.Remove(f.objectPath(m.ID+":a")))
	require.NoError(t, os.Link(f.objectPath(m.ID+":b"), f.objectPath(m.ID+":a")))
	f.requireFault("mail", `the file "a" of message `+m.ID)
}

func TestDoctorFindsDamageThatOnlyAReplyReaches(t *testing.T) {
	f := newHistoryFixture(t, scratch.New(t))
	first := f.send("maya", "theo", "First.")
	f.reply("theo", first, gitmail.Draft{To: []string{"eli"}, Body: "Second."})
	f.drop("maya", "theo")
	require.NoError(t, os.Remove(f.objectPath(first.ID)))
	f.requireFault("mail", "message "+first.ID+" cannot be read")
}

func TestDoctorReplacesAnIndexThatIsGarbage(t *testing.T) {
	f := newHistoryFixture(t, scratch.New(t))
	require.NoError(t, os.WriteFile(f.fillIndex(), []byte(strings.Repeat("garbage", 5000)), 0o644))
	require.Len(t, f.repair(), 1)
	require.Empty(t, f.repair())
}

func TestRepairReplacesAnIndexMadeFromABadObject(t *testing.T) {
	f := newHistoryFixture(t, scratch.New(t))
	path := f.objectPath(f.send("maya", "theo", "Hidden.").ID)
	require.NoError(t, os.Rename(path, path+".good"))
	require.NoError(t, os.Link(f.objectPath("agent-mail/theo"), path))
	f.fillIndex()
	require.NoError(t, os.Rename(path+".good", path))
	f.requireFault("index", "'theo' disagrees")

	require.Len(t, f.repair(), 1)
	require.Empty(t, f.faults())
	unread, err := openMailbox(t, f.store, "theo").Inbox(t.Context(), gitmail.InboxQuery{Unread: true})
	require.NoError(t, err)
	require.Len(t, unread.Items, 13)
}

func TestRepairRemovesTheIndexOfAMailboxDeletedByHand(t *testing.T) {
	f := newHistoryFixture(t, scratch.New(t))
	path := f.fillIndex()
	f.drop("theo")
	require.Empty(t, f.faults())
	require.FileExists(t, path)
	require.Len(t, f.repair(), 1)
	require.NoFileExists(t, path)
}

func TestIndexLeadsPastALostEntry(t *testing.T) {
	f := newHistoryFixture(t, scratch.New(t))
	f.fillIndex()
	require.NoError(t, os.Remove(f.objectPath("agent-mail/theo~3")))
	f.requireFault("mail", "(held by theo)")
	require.Len(t, f.log(gitmail.LogQuery{Mailbox: "theo"}).Items, 12)
}

func TestRepairStopsCountingAMessageThatWasLostAfterItWasIndexed(t *testing.T) {
	f := newHistoryFixture(t, scratch.New(t))
	lost := f.send("maya", "theo", "Lost.")
	f.fillIndex()
	require.NoError(t, os.Remove(f.objectPath(lost.ID)))
	require.NotEmpty(t, f.repair())
	require.Empty(t, f.faults())
	status, err := openMailbox(t, f.store, "theo").Status(t.Context())
	require.NoError(t, err)
	require.Equal(t, 12, status.Unread)
}

func TestRepairSweepsUpAfterASyncUnlessItIsRunning(t *testing.T) {
	f := newHistoryFixture(t, scratch.New(t))
	lock, err := f.store.Repository().TryLock("sync.lock")
	require.NoError(t, err)
	left := f.store.Repository().StatePath("exchange.123")
	require.NoError(t, os.Mkdir(left, 0o755))
	require.Empty(t, f.repair())
	require.DirExists(t, left)
	lock.Release()
	require.Len(t, f.repair(), 1)
	require.NoDirExists(t, left)
}

func TestDoctorNamesAWriterThatHoldsTheLock(t *testing.T) {
	repo := scratch.New(t)
	repo.Git("config", "mail.lockTimeout", "50ms")
	f := newHistoryFixture(t, repo)
	lock, err := f.store.Repository().Lock(t.Context(), "write.lock")
	require.NoError(t, err)
	f.requireFault("writes", "is held by process")
	lock.Release()
	// The wait that was given up still takes the lock for a moment, which may outlast 50 ms.
	repo.Git("config", "--unset", "mail.lockTimeout")
	require.Empty(t, newHistoryFixture(t, repo).faults())
}

func TestDoctorBoundsItsReport(t *testing.T) {
	f := newHistoryFixture(t, scratch.New(t))
	f.repo.Git("commit", "--quiet", "--allow-empty", "--message", "Code")
	var script strings.Builder
	for i := range 60 {
		script.WriteString("create refs/agent-mail/x" + strings.Repeat("x", i) + " HEAD\n")
	}
	f.repo.GitWithInput(script.String(), "update-ref", "--stdin")
	faults := f.faults()
	require.Len(t, faults, 51)
	require.Equal(t, "and 10 more", faults[50].Detail)
}

// Git itself says what each set of refspecs does to the mail.
func TestDoctorFlagsJustTheRefspecsThatMoveMail(t *testing.T) {
	for _, specs := range []string{
		"+refs/*:refs/*", "*:*", "refs/heads/*:refs/heads/*",
		"refs/agent-mail/*:refs/backup/*", "refs/agent-mail/*:refs/agent-mail/*",
		"refs/*:refs/* ^refs/agent-mail/*", "refs/*:refs/* ^refs/agent-mail/theo",
		"refs/agent-*:refs/agent-*", "refs/*/main:refs/*/main",
		"refs/*:refs/copies/*", "refs/agent-mail/theo:refs/agent-mail/theo",
		"agent-mail/theo:refs/heads/theo", "refs/heads/*:refs/agent-mail/*",
	} {
		t.Run(specs, func(t *testing.T) {
			t.Parallel()
			f := newHistoryFixture(t, scratch.New(t))
			other := scratch.New(t, "--bare")
			f.repo.Git("commit", "--quiet", "--allow-empty", "--message", "Code")
			mail := f.send("maya", "theo", "Private.")
			use := func(direction string) (flagged bool) {
				f.repo.Git("config", "remote.far.away.url", other.Dir)
				for spec := range strings.FieldsSeq(specs) {
					f.repo.Git("config", "--add", "remote.far.away."+direction, spec)
				}
				return slices.ContainsFunc(f.faults(), func(f gitmail.Finding) bool { return f.Check == "remotes" })
			}
			flagged := use("push")
			f.repo.Git("push", "--quiet", "far.away")
			require.Equal(t, strings.Contains(other.Git("rev-list", "--all"), mail.Commit), flagged, "push")

			f.repo.Git("push", "--quiet", "--mirror", other.Dir)
			f.repo.Git("config", "--remove-section", "remote.far.away")
			f.drop("maya")
			f.repo.Git("update-ref", "refs/agent-mail/theo", "agent-mail/theo^")
			before := f.repo.Git("for-each-ref", "refs/agent-mail/")
			flagged = use("fetch")
			f.repo.Git("fetch", "--quiet", "--prune", "--update-head-ok", "far.away")
			require.Equal(t, before != f.repo.Git("for-each-ref", "refs/agent-mail/"), flagged, "fetch")
		})
	}
}
