package stress

import (
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// TestSendsDuringAPrune stops the real `git prune` between its walk and its removals.
func TestSendsDuringAPrune(t *testing.T) {
	t.Parallel()
	eachKind(t, func(t *testing.T, s *store) {
		stockAndPack(s)
		// Prune walks when it meets its first loose object, and this is the first that it removes.
		s.git.GitWithInput(firstOfAll(s), "hash-object", "-w", "--stdin")
		tr := s.tracer()
		line := append(tr.wrapper("?unlink,unlinkat", "-e", "inject=?unlink,unlinkat:signal=STOP:when=1"),
			"git", "-C", s.git.Dir, "prune", "--expire=now")
		prune := exec.CommandContext(t.Context(), line[0], line[1:]...)
		require.NoError(t, prune.Start())
		s.await("the prune to stop", func() bool { return strings.Contains(tr.text(), "stopped by SIGSTOP") })
		for _, w := range []*write{s.send(team...), s.ack(), s.send("maya", "new"), s.batch(packedBatch)} {
			s.must(w)
		}
		require.NoError(t, syscall.Kill(tr.pid(), syscall.SIGCONT))
		require.NoError(t, prune.Wait())
		require.Error(t, exec.Command("git", "-C", s.git.Dir, "fsck").Run(), "the prune has done no harm")

		s.mail("status", "--actor", "user")
		s.requireGitWorks()
		s.requireRecovers()
	})
}

// firstOfAll gives the text of a blob whose hash starts with 00.
func firstOfAll(s *store) string {
	if s.kind.name == sha256.name {
		return "115"
	}
	return "125"
}

// TestSendsBesideLoopingPrunes lets the two race as they will.
func TestSendsBesideLoopingPrunes(t *testing.T) {
	t.Parallel()
	eachKind(t, func(_ *testing.T, s *store) {
		s.stock(packedBatch)
		var done atomic.Bool
		var pruning sync.WaitGroup
		pruning.Go(func() { s.loopGit([][]string{{"prune", "--expire=now"}, {"gc", "--quiet", "--prune=now"}}, &done) })
		for range scaled(60, 400) {
			s.try(s.send(team...))
		}
		s.mail("status", "--actor", "user")
		done.Store(true)
		pruning.Wait()
		s.mail("status", "--actor", "user")
		s.requireRecovers()
	})
}
