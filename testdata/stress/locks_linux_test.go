package stress

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// TestStoppedHolder stops a sender in the middle of its write, as ^Z would.
func TestStoppedHolder(t *testing.T) {
	t.Parallel()
	eachKind(t, func(t *testing.T, s *store) {
		stockAndPack(s)
		s.git.Git("config", "mail.lockTimeout", "0.2")
		tr := s.tracer()
		w := s.send(team...)
		holder := s.prepare(w, tr.inject(s.pastNoReturn("eli"), 1, fault{injection: "signal=STOP", signal: true})...)
		require.NoError(t, holder.Start())
		s.await("the sender to stop", func() bool { return strings.Contains(tr.text(), "stopped by SIGSTOP") })
		thread := strings.Fields(tr.text())[0]
		status, err := os.ReadFile("/proc/" + thread + "/status")
		require.NoError(t, err)
		_, rest, _ := strings.Cut(string(status), "Tgid:")
		pid, err := strconv.Atoi(strings.Fields(rest)[0])
		require.NoError(t, err)

		for _, other := range []*write{s.send(team...), s.ack()} {
			refusal := s.try(other).failure()
			require.Equal(t, "busy", refusal.Code)
			require.Contains(t, refusal.Message, fmt.Sprintf("process %d (git-mail)", pid))
		}
		w.want = whole
		s.writes = append(s.writes, w)
		s.requireLedger("beside the stopped sender", s.askGitMail())
		s.requireGitWorks()

		require.NoError(t, syscall.Kill(pid, syscall.SIGCONT))
		require.NoError(t, holder.Wait(), holder)
		s.requireRecovers()
	})
}

// TestForeignLock leaves a lock as a git that was killed would, with and
// without an unfinished write of ours beside it.
func TestForeignLock(t *testing.T) {
	t.Parallel()
	for name, setUp := range map[string]func(*store){"alone": stockAndPack, "after a crash": func(s *store) {
		stockAndPack(s)
		p := s.try(s.send(team...), s.tracer().inject(step{call: "fsync", path: intentFile}, 1, kill)...)
		require.True(s.t, p.killed(), p)
	}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			eachKind(t, func(t *testing.T, s *store) {
				setUp(s)
				lock := s.path(s.refFile("theo") + ".lock")
				text := s.git.Git("rev-parse", "refs/agent-mail/theo") + "\n"
				require.NoError(t, os.WriteFile(lock, []byte(text), 0o644))

				refusal := s.try(s.send(team...)).failure()
				require.Equal(t, "busy", refusal.Code)
				require.Contains(t, refusal.Message, lock)
				s.requireLedger("beside the lock", s.askGitMail())
				if s.kind.name != reftable.name {
					s.must(s.send("maya", "eli"))
				}
				kept, err := os.ReadFile(lock)
				require.NoError(t, err)
				require.Equal(t, text, string(kept))

				require.NoError(t, os.Remove(lock))
				s.requireRecovers()
			})
		})
	}
}
