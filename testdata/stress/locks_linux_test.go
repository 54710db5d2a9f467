package stress

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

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
		pid := tr.pid()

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

// TestTerminatedWhileWaitingForARef holds a ref's lock for longer than an
// interrupted command is otherwise given to end.
func TestTerminatedWhileWaitingForARef(t *testing.T) {
	t.Parallel()
	for _, k := range []kind{files, sha256} {
		t.Run(k.name, func(t *testing.T) {
			t.Parallel()
			s := newStore(t, k)
			stockAndPack(s)
			lock := s.path(s.refFile("theo") + ".lock")
			require.NoError(t, os.WriteFile(lock, nil, 0o644))
			w := s.send(team...)
			p := s.prepare(w)
			require.NoError(t, p.Start())
			ended := make(chan bool, 1)
			go func() { ended <- p.Wait() == nil }()
			s.await("the first ref's lock", func() bool {
				_, err := os.Stat(s.path(s.refFile("eli") + ".lock"))
				return err == nil || len(ended) > 0
			})
			_ = p.Process.Signal(syscall.SIGTERM)
			select {
			case <-ended:
				require.NoError(t, os.Remove(lock))
			case <-time.After(1500 * time.Millisecond):
				require.NoError(t, os.Remove(lock))
				<-ended
			}
			s.enter(w, p)
			s.requireRecovers()
		})
	}
}
