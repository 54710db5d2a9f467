//go:build unix

package stress

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// TestCrowd has 64 agents in four worktrees send, ack and read while git
// repacks and commits beside them. No command of git-mail may fail.
func TestCrowd(t *testing.T) {
	const agents = 64
	boxes := append([]string{"ines", "omar", "yuki"}, team...)
	eachKind(t, func(t *testing.T, s *store) {
		rounds := scaled(2, 8)
		s.stock(agents * ackSize)
		dirs := []string{s.git.Dir, s.git.Worktree("a").Dir, s.git.Worktree("b").Dir, s.git.Worktree("c").Dir}
		indexLock := s.path("worktrees/a/index.lock")
		require.NoError(t, os.WriteFile(indexLock, nil, 0o644))
		s.must(s.send(boxes...))

		var agentsAtWork, gitAtWork sync.WaitGroup
		var done atomic.Bool
		for _, commands := range [][][]string{
			// Git does not promise that these can run beside each other.
			{{"gc", "--quiet"}, {"repack", "-adq"}, {"maintenance", "run", "--quiet"}},
			{{"pack-refs", "--all"}},
			{{"commit", "--quiet", "--allow-empty", "--message", "Work"}},
		} {
			gitAtWork.Go(func() { s.loopGit(commands, &done) })
		}
		seeds := random(t)
		for agent := range agents {
			order := seeds.Perm(len(boxes))
			some := []string{boxes[order[0]], boxes[order[1]], boxes[order[2]]}
			dir := dirs[agent%len(dirs)]
			agentsAtWork.Go(func() {
				for round := range rounds {
					s.workIn(dir, s.send(some...))
					if round == agent%rounds {
						s.workIn(dir, s.ack())
						assert.NoError(t, s.checkSeenWhole(dir, some[1], some[2]))
					}
				}
			})
		}
		agentsAtWork.Wait()
		done.Store(true)
		gitAtWork.Wait()

		require.NoError(t, os.Remove(indexLock), "the leftover lock is left alone")
		s.requireRecovers()
	})
}

func (s *store) workIn(dir string, w *write) {
	p := s.prepare(w)
	p.Dir = dir
	if p.Run() != nil {
		s.t.Error(p)
	}
	s.enter(w, p)
}

// loopGit runs the commands in turn until done. One may lose a race with
// another for a lock, but each must succeed at some time.
func (s *store) loopGit(commands [][]string, done *atomic.Bool) {
	succeeded := make([]int, len(commands))
	var lastRefusal []byte
	for lastRounds := 3; lastRounds > 0 && (!done.Load() || slices.Contains(succeeded, 0)); {
		if done.Load() {
			lastRounds--
		}
		for i, args := range commands {
			cmd := exec.Command("git", args...)
			cmd.Dir = s.git.Dir
			if out, err := cmd.CombinedOutput(); err == nil {
				succeeded[i]++
			} else {
				lastRefusal = out
			}
			time.Sleep(20 * time.Millisecond)
		}
	}
	s.t.Logf("%v succeeded %v times", commands, succeeded)
	assert.NotContains(s.t, succeeded, 0, "%v: %s", commands, lastRefusal)
}

// checkSeenWhole lists one inbox and then another, which must by then hold all
// that the first says went to both.
func (s *store) checkSeenWhole(dir, first, second string) error {
	earlier, _, err := s.inbox(dir, first)
	if err != nil {
		return err
	}
	later, _, err := s.inbox(dir, second)
	if err != nil {
		return err
	}
	for _, message := range earlier {
		if slices.Contains(message.To, second) && !slices.ContainsFunc(later, func(r row) bool {
			return r.ID == message.ID
		}) {
			return fmt.Errorf("%s had %s while %s did not", first, message.Subject, second)
		}
	}
	return nil
}
