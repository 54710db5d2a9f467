package compat

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"git-mail/testdata/scratch"
)

// With "?", strace passes over a system call that this processor lacks.
const renames = "?rename,?renameat,renameat2"

// TestKilledBetweenRefs kills a send as it is about to move each mailbox's ref.
// The other version then comes upon the write, once as a reader and once as a writer.
func TestKilledBetweenRefs(t *testing.T) {
	t.Parallel()
	eachWay(t, func(t *testing.T, victim, survivor *version) {
		c := newCrashSite(t, scratch.New(t), victim, survivor)
		halfDone := 0
		for _, name := range team {
			for _, readsFirst := range []bool{true, false} {
				ref := filepath.Join(c.repo.Dir, ".git", "refs", "agent-mail", name)
				subject, killed := c.sendAndKill(renames, 1, "-P", ref)
				require.True(t, killed, "the send did not rename a file onto %s", ref)
				if !allOrNone(c.holders(subject, c.stored)) {
					halfDone++
				}
				if readsFirst {
					c.requireWholeOrAbsent(subject, c.shown)
				}
				c.carryOn(subject)
			}
		}
		require.Positive(t, halfDone, "no kill left a write half done")
		requireDelivered(t, c.repo, c.subjects)
	})
}

// TestKilledAtEachStep kills a send at its first flush, then one at its second,
// and so on until one gets through. It does the same for other calls that change the disk.
func TestKilledAtEachStep(t *testing.T) {
	t.Parallel()
	eachWay(t, func(t *testing.T, victim, survivor *version) {
		scratch.EachKind(t, func(t *testing.T, repo *scratch.Repo) {
			c := newCrashSite(t, repo, victim, survivor)
			kills := 0
			for _, calls := range []string{"fsync,fdatasync", "pwrite64", "?link,linkat", renames, "?unlink,unlinkat"} {
				for nth := 1; ; nth++ {
					subject, killed := c.sendAndKill(calls, nth)
					c.carryOn(subject)
					if !killed {
						break
					}
					kills++
				}
			}
			t.Logf("%d kills", kills)
			require.Positive(t, kills)
			requireDelivered(t, repo, c.subjects)
		})
	})
}

// crashSite is a repository in which one version is killed and the other carries on.
type crashSite struct {
	t                *testing.T
	repo             *scratch.Repo
	victim, survivor *version
	// subjects are those of all the mail that the team must have in the end.
	subjects []string
}

func newCrashSite(t *testing.T, repo *scratch.Repo, victim, survivor *version) *crashSite {
	c := &crashSite{t: t, repo: withPatientWriters(repo), victim: victim, survivor: survivor}
	survivor.must(t, repo, sendToTeam("maya", c.newSubject())...)
	return c
}

func (c *crashSite) newSubject() string {
	subject := fmt.Sprint("message-", len(c.subjects))
	c.subjects = append(c.subjects, subject)
	return subject
}

// sendAndKill kills the victim when one of its threads makes one of the calls for the nth time.
// Any git that it has started lives on.
func (c *crashSite) sendAndKill(calls string, nth int, straceOptions ...string) (subject string, killed bool) {
	strace, err := exec.LookPath("strace")
	require.NoError(c.t, err, "this test needs strace")
	subject = c.newSubject()
	cmd := c.victim.command(c.t, c.repo, sendToTeam("maya", subject)...)
	inject := fmt.Sprintf("inject=%s:signal=KILL:when=%d", calls, nth)
	wrapper := []string{strace, "-f", "-qq", "--detach-on=execve", "-e", "trace=" + calls, "-e", inject}
	cmd.Path = strace
	cmd.Args = slices.Concat(wrapper, straceOptions, cmd.Args)
	ended := finish(c.t, cmd)
	require.LessOrEqual(c.t, ended.exit, 0, ended.stderr)
	return subject, ended.exit != 0
}

// carryOn has the survivor write, and then repeat the victim's send with the same key.
func (c *crashSite) carryOn(subject string) {
	c.survivor.must(c.t, c.repo, sendToTeam("omar", c.newSubject())...)
	c.requireWholeOrAbsent(subject, c.stored)
	require.Empty(c.t, refLocks(c.t, c.repo))
	c.survivor.must(c.t, c.repo, sendToTeam("maya", subject)...)
}

func (c *crashSite) stored(mailbox string) []string { return storedSubjects(c.repo, mailbox) }

func (c *crashSite) shown(mailbox string) []string { return c.survivor.subjects(c.t, c.repo, mailbox) }

// holders lists those of the team who have the subject, according to list.
func (c *crashSite) holders(subject string, list func(mailbox string) []string) []string {
	return slices.DeleteFunc(slices.Clone(team), func(name string) bool { return !slices.Contains(list(name), subject) })
}

func allOrNone(holders []string) bool { return len(holders) == 0 || len(holders) == len(team) }

func (c *crashSite) requireWholeOrAbsent(subject string, list func(mailbox string) []string) {
	holders := c.holders(subject, list)
	require.True(c.t, allOrNone(holders), "%s reached only %q", subject, holders)
}
