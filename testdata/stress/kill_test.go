//go:build unix

package stress

import (
	"bytes"
	"math/rand/v2"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// TestRandomKills kills writers at random moments. Only a kill that finds its
// process still running counts.
func TestRandomKills(t *testing.T) {
	t.Parallel()
	boxes := append([]string{"ines", "omar"}, team...)
	eachKind(t, func(t *testing.T, s *store) {
		rng := random(t)
		wanted := scaled(100, 500)
		// Sends and acks take different times.
		var sends, acks killer
		kills := 0
		midWrite := 0
		// Fewer kills land inside the write protocol on a busy machine, so they go on until enough have.
		for kills < wanted || midWrite <= wanted/20 {
			require.Less(t, kills, 50*wanted, "the kills miss the write protocol")
			w := s.send(boxes...)
			k := &sends
			keyed := false
			switch rng.IntN(4) {
			case 0:
				w = s.ack()
				k = &acks
			case 1:
				w.args = append(w.args, "--key", s.newName("key"))
				keyed = true
			}
			before := s.intent()
			if !k.run(s, w, rng) {
				continue
			}
			if after := s.intent(); bytes.HasPrefix(after, []byte("pending")) && !bytes.Equal(before, after) {
				midWrite++
			}
			if keyed {
				s.must(w)
			}
			kills++
			if kills%50 == 0 {
				s.requireRecovers(func() { s.git.Git("gc", "--quiet", "--prune=now") })
			}
		}
		t.Logf("%d kills among %d writes; %d left a write unfinished", kills, len(s.writes), midWrite)
	})
}

func (s *store) intent() []byte {
	record, _ := os.ReadFile(s.path("agent-mail/intent.record"))
	return record
}

// killer keeps its kills spread over the whole life of a process, however busy the machine is.
type killer struct{ span time.Duration }

// run reports whether the write was killed. If not, it must have succeeded.
func (k *killer) run(s *store, w *write, rng *rand.Rand) bool {
	if k.span == 0 {
		began := time.Now()
		s.must(w)
		k.span = time.Since(began)
		return false
	}
	p := s.prepare(w)
	require.NoError(s.t, p.Start())
	// The first part of its life is only the start of a program.
	time.Sleep(time.Duration((0.2 + 0.8*rng.Float64()) * float64(k.span)))
	// Until Wait, the id is still this process's, even if it has ended.
	_ = p.killGroup()
	err := p.Wait()
	s.enter(w, p)
	// These two steps balance where a third of the writes finish first.
	if p.killed() {
		k.span += k.span / 20
		return true
	}
	require.NoError(s.t, err, p)
	k.span -= k.span / 11
	return false
}
