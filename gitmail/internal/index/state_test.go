package index

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"git-mail/gitmail/internal/chain"
	"git-mail/refs"
)

// eachState runs test on a mailbox of 40 messages, once for each state of its index.
func eachState(t *testing.T, test func(t *testing.T, b *box)) {
	for _, state := range []string{"absent", "stale", "saved"} {
		t.Run(state, func(t *testing.T) {
			b := newBox(t, 20)
			if state != "absent" {
				b.check()
				require.FileExists(t, b.path)
			}
			b.grow(20)
			if state == "saved" {
				b.check()
				require.Zero(t, b.check())
			}
			test(t, b)
		})
	}
}

// lose removes an object's file, and gives its hash and a function that puts it back.
func (b *box) lose(revision string) (id refs.ID, restore func()) {
	b.git.ForgetRecentWrites()
	hash := b.git.Git("rev-parse", revision)
	path := filepath.Join(b.git.Dir, ".git", "objects", hash[:2], hash[2:])
	require.NoError(b.t, os.Rename(path, path+".lost"))
	return refs.ID(hash), func() { require.NoError(b.t, os.Rename(path+".lost", path)) }
}

func TestALostNewestEntryIsRefusedInEveryStateOfTheIndex(t *testing.T) {
	eachState(t, func(t *testing.T, b *box) {
		lost, restore := b.lose("agent-mail/theo")
		err := Read(t.Context(), Source{Repo: b.repo, Name: "theo"}, func(*View) error { return nil })
		var damage *chain.Damage
		require.ErrorAs(t, err, &damage)
		require.Equal(t, lost, damage.ID)
		restore()
		b.check()
	})
}

func TestOlderDamageGivesOneAnswerInEveryStateOfTheIndex(t *testing.T) {
	// The mailbox gains five deliveries and a mark, and then loses one of their objects.
	for name, damage := range map[string]struct {
		revision string
		mailLeft int
	}{
		"a message": {"agent-mail/theo~2^2", 44},
		"an entry":  {"agent-mail/theo~3", 2},
		"the marks": {"agent-mail/theo:marks", 45},
	} {
		t.Run(name, func(t *testing.T) {
			eachState(t, func(t *testing.T, b *box) {
				b.grow(5)
				lost, restore := b.lose(damage.revision)
				want, _ := b.read(true)
				require.Equal(t, damage.mailLeft, want.Summary.Counts[Mail])
				require.Equal(t, map[refs.ID]string{lost: refs.ErrMissing.Error()}, want.Summary.Damaged)
				// The second reader finds whatever the first one saved.
				for range 2 {
					got, _ := b.read(false)
					require.Equal(t, want, got)
				}
				restore()
				b.check()
			})
		})
	}
}
