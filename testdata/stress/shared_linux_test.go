package stress

import (
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// withoutLocks is the wrapper under which every flock succeeds, as in some containers' shared folders.
func (tr tracer) withoutLocks() []string {
	return tr.wrapper("flock", ownCallsOnly, "-e", "inject=flock:retval=0")
}

// TestLocksThatDoNotExclude has agents send, ack and read where the kernel's
// locks do nothing. No command may fail, and no listing may be wrong.
func TestLocksThatDoNotExclude(t *testing.T) {
	t.Parallel()
	eachKind(t, func(t *testing.T, s *store) {
		const agents = 4
		rounds := scaled(6, 30)
		s.stock(agents * rounds * ackSize)
		var all sync.WaitGroup
		for agent := range agents {
			wrapper := s.tracer().withoutLocks()
			boxes := []string{team[agent%3], team[(agent+1)%3], "ines"}
			all.Go(func() {
				for range rounds {
					sent := s.send(boxes...)
					for _, w := range []*write{sent, s.ack()} {
						p := s.try(w, wrapper...)
						assert.True(t, p.ProcessState.Success(), p)
					}
					reader := s.command([]string{"inbox", "--all", "--actor", "ines"}, wrapper...)
					if reader.Run() != nil {
						t.Error(reader)
					}
					assert.Equal(t, 1, strings.Count(reader.stdout.String(), `"subject":"`+sent.facts[0].subject+`"`))
				}
			})
		}
		all.Wait()
		s.requireRecovers()
		s.mail("doctor")
	})
}

func TestClaimsWhereLocksDoNotExclude(t *testing.T) {
	t.Parallel()
	s := newStore(t, files)
	const agents, rounds = 6, 4
	var granted atomic.Int32
	var all sync.WaitGroup
	for agent := range agents {
		wrapper := s.tracer().withoutLocks()
		claim := func(path string) *process {
			return s.command([]string{"claim", path, "--actor", fmt.Sprint("agent", agent)}, wrapper...)
		}
		all.Go(func() {
			for round := range rounds {
				if claim(fmt.Sprint("wanted", round)).Run() == nil {
					granted.Add(1)
				}
				own := claim(fmt.Sprint("own", agent, "-", round))
				assert.NoError(t, own.Run(), own)
			}
		})
	}
	all.Wait()
	assert.EqualValues(t, rounds, granted.Load())
	var claims struct{ Items []any }
	require.NoError(t, json.Unmarshal(s.mail("claims"), &claims))
	assert.Len(t, claims.Items, rounds+agents*rounds)
}

// TestHolderFallsSilentWhereLocksDoNotExclude kills or stops a sender before and
// after its first ref has moved. The others go on without it.
func TestHolderFallsSilentWhereLocksDoNotExclude(t *testing.T) {
	t.Parallel()
	for _, signal := range []string{"KILL", "STOP"} {
		for name, at := range map[string]step{
			"before": {call: "fsync", path: intentFile},
			"after":  {call: "?renameat,renameat2", path: "refs/agent-mail/maya"},
		} {
			t.Run(signal+" "+name, func(t *testing.T) {
				t.Parallel()
				s := newStore(t, files)
				stockAndPack(s)
				tr := s.tracer()
				w := s.send(team...)
				holder := s.prepare(w, tr.inject(at, 1, fault{injection: "signal=" + signal, signal: true})...)
				require.NoError(t, holder.Start())
				s.await("the signal", func() bool { return strings.Contains(tr.text(), "by SIG"+signal) })
				for range 2 {
					p := s.try(s.send(team...), s.tracer().withoutLocks()...)
					require.True(t, p.ProcessState.Success(), p)
				}
				if signal == "STOP" {
					require.NoError(t, syscall.Kill(tr.pid(), syscall.SIGCONT))
				}
				_ = holder.Wait()
				s.enter(w, holder)
				require.NotEqual(t, nothing, w.want, holder)
				s.requireRecovers()
			})
		}
	}
}
