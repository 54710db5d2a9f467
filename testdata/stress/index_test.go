//go:build unix

package stress

import (
	"encoding/binary"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

func (s *store) removeIndexes() {
	paths, err := filepath.Glob(s.path("agent-mail/index.*"))
	require.NoError(s.t, err)
	for _, path := range paths {
		require.NoError(s.t, os.Remove(path))
	}
}

// questions are commands that the index answers.
func (s *store) questions() [][]string {
	return [][]string{
		{"status"}, {"inbox", "--all"}, {"inbox", "--unread", "--limit", "5"}, {"threads"},
		{"search", "--text", "m7"}, {"read", "--peek", s.unread[0].ID},
	}
}

func (s *store) ask(question []string) string {
	return string(s.mail(append([]string{"--actor", team[1]}, question...)...))
}

func noise(rng *rand.Rand, size int) []byte {
	var data []byte
	for len(data) < size {
		data = binary.LittleEndian.AppendUint64(data, rng.Uint64())
	}
	return data[:size]
}

// TestDamagedIndex puts each damaged file before each question, and wants the
// answer that a sound index gives.
func TestDamagedIndex(t *testing.T) {
	t.Parallel()
	eachKind(t, func(t *testing.T, s *store) {
		rng := random(t)
		path := s.path("agent-mail/index.theo.db")
		saved := func(box string) []byte {
			s.mail("status", "--actor", box)
			data, err := os.ReadFile(s.path("agent-mail/index." + box + ".db"))
			require.NoError(t, err)
			return data
		}
		s.stock(30)
		behind := saved("theo")
		s.must(s.ack())
		s.stock(30)
		s.must(s.ack())
		sound := saved("theo")
		tip := s.git.Git("rev-parse", "refs/agent-mail/theo")
		var want []string
		for _, question := range s.questions() {
			want = append(want, s.ask(question))
		}
		another := saved("eli")
		s.must(s.batch(20))
		ahead := saved("theo")
		s.git.Git("update-ref", "refs/agent-mail/theo", tip)

		check := func(damage string, data []byte, i int) {
			require.NoError(t, os.RemoveAll(path))
			if data != nil {
				require.NoError(t, os.WriteFile(path, data, 0o644))
			}
			require.Equal(t, want[i], s.ask(s.questions()[i]), "%s index, %v", damage, s.questions()[i])
		}
		page := os.Getpagesize()
		for damage, data := range map[string][]byte{
			"deleted": nil, "empty": {}, "cut in its header": sound[:100], "cut after its header": sound[:3*page],
			"noise": noise(rng, len(sound)), "zeroed": make([]byte, len(sound)),
			"left behind": behind, "ahead of the mailbox": ahead, "another mailbox's": another,
		} {
			for i := range want {
				check(damage, data, i)
			}
		}
		// Blocks are lost whole, and the file ends in pages that are not in use.
		used := len(sound)
		for sound[used-1] == 0 {
			used--
		}
		for range scaled(30, 200) {
			data := slices.Clone(sound)
			size := []int{512, page}[rng.IntN(2)]
			copy(data[rng.IntN(used)/size*size:], [][]byte{noise(rng, size), make([]byte, size)}[rng.IntN(2)])
			check("partly overwritten", data, rng.IntN(len(want)))
		}

		file, err := os.Open(path)
		require.NoError(t, err)
		defer file.Close()
		require.NoError(t, syscall.Flock(int(file.Fd()), syscall.LOCK_EX))
		require.Equal(t, want[0], s.ask(s.questions()[0]), "locked index")
	})
}
