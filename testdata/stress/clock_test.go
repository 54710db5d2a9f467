//go:build unix

package stress

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"git-mail/gitmail"
)

// sendAt sends to the team through the Go API, whose clock can be set.
func (s *store) sendAt(now time.Time) (id string) {
	mail, err := gitmail.Open(s.t.Context(), s.git.Dir, gitmail.WithClock(func() time.Time { return now }))
	require.NoError(s.t, err)
	defer mail.Close()
	box, err := mail.Mailbox(team[0])
	require.NoError(s.t, err)
	w := s.send(team...)
	subject := w.facts[0].subject
	receipt, err := box.Send(s.t.Context(), gitmail.Draft{To: team, Subject: subject, Body: body(subject)})
	require.NoError(s.t, err)
	w.want = whole
	s.writes = append(s.writes, w)
	return receipt.ID
}

// TestClockJumpsBack dates mail and every file ten years ahead, so that the
// commands that follow see a clock that has jumped back.
func TestClockJumpsBack(t *testing.T) {
	t.Parallel()
	eachKind(t, func(t *testing.T, s *store) {
		future := time.Now().AddDate(10, 0, 0)
		s.stock(20)
		ahead := s.sendAt(future)
		var seen struct {
			Items  []row
			Cursor string
		}
		require.NoError(t, json.Unmarshal(s.mail("watch", "--actor", "eli", "--include-existing"), &seen))
		require.NoError(t, filepath.Walk(s.path(""), func(path string, _ fs.FileInfo, _ error) error {
			return os.Chtimes(path, future, future)
		}))

		var receipt row
		require.NoError(t, json.Unmarshal(s.must(s.send(team...)).stdout.Bytes(), &receipt))
		// A machine with a flat battery starts in 1970.
		later := []string{receipt.ID, s.sendAt(time.Unix(60, 0))}
		s.must(s.ack())

		rows, _, err := s.inbox(s.git.Dir, "eli")
		require.NoError(t, err)
		require.Equal(t, []string{later[1], later[0], ahead}, ids(rows[:3]), "newest first, by the order of delivery")
		for _, position := range []string{seen.Cursor, ahead} {
			require.NoError(t, json.Unmarshal(s.mail("watch", "--actor", "eli", "--after", position), &seen))
			require.Equal(t, later, ids(seen.Items))
		}
		s.requireRecovers(func() { s.git.Git("gc", "--quiet", "--prune=now") })
	})
}

func ids(rows []row) (ids []string) {
	for _, r := range rows {
		ids = append(ids, r.ID)
	}
	return ids
}
