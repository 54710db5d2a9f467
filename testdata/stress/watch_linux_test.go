package stress

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// TestWatchWithoutInotify fails the calls as they fail at the user's limits.
func TestWatchWithoutInotify(t *testing.T) {
	t.Parallel()
	for name, limit := range map[string]string{"inotify_init1": "error=EMFILE", "inotify_add_watch": "error=ENOSPC"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			eachKind(t, func(t *testing.T, s *store) {
				s.must(s.send(team...))
				out, err := os.Create(filepath.Join(t.TempDir(), "out"))
				require.NoError(t, err)
				defer out.Close()
				tr := s.tracer()
				watcher := s.command([]string{"watch", "--actor", "theo", "--include-existing", "--follow"},
					tr.inject(step{call: name}, "1+", fault{injection: limit})...)
				watcher.Stdout = out
				require.NoError(t, watcher.Start())

				var lines []string
				for count := 1; count <= 3; count++ {
					s.await("the watcher", func() bool {
						text, _ := os.ReadFile(out.Name())
						lines = strings.Split(string(text), "\n")
						return len(lines) > count
					})
					require.Contains(t, lines[count-1], body(s.writes[count-1].facts[0].subject))
					s.must(s.send(team...))
				}
				require.NoError(t, watcher.killGroup())
				require.Error(t, watcher.Wait())
				require.True(t, tr.injected())
				require.Empty(t, watcher.stderr.String())
			})
		})
	}
}
