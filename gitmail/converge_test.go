package gitmail_test

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"git-mail/gitmail"
)

var syncSeeds = flag.Int("sync.seeds", 2, "the number of seeds for TestClonesConverge")

// swarm is five clones with skewed clocks and two remotes, and what must be true of them in the end.
type swarm struct {
	t      *testing.T
	random *rand.Rand
	hubs   []*hub
	sites  []*site
	// owed lists, for each mailbox, the messages sent to it. One is struck off when
	// a clone that holds it there deletes the mailbox.
	owed map[string]map[string]bool
	// marked holds each mark that any clone set, by mailbox and message.
	marked map[[2]string][]gitmail.Mark
	posts  int
}

var swarmNames = []string{"maya", "theo", "eli", "ines"}

func pickFrom[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }

func TestClonesConverge(t *testing.T) {
	for seed := range *syncSeeds {
		t.Run(strconv.Itoa(seed), func(t *testing.T) {
			t.Parallel()
			w := &swarm{
				t: t, random: rand.New(rand.NewPCG(uint64(seed), 8)), hubs: []*hub{newHub(t), newHub(t)},
				owed: map[string]map[string]bool{}, marked: map[[2]string][]gitmail.Mark{},
			}
			for _, name := range swarmNames {
				w.owed[name] = map[string]bool{}
			}
			for _, days := range []time.Duration{0, -400, 400, -1, 3} {
				w.sites = append(w.sites, w.hubs[0].site(gitmail.WithClock(func() time.Time {
					return time.Now().Add(days * 24 * time.Hour)
				})))
			}
			for range 120 {
				w.step(pickFrom(w.random, w.sites), pickFrom(w.random, swarmNames))
			}
			w.syncUntilStable()
			w.check()
		})
	}
}

func (w *swarm) step(s *site, name string) {
	t := w.t
	ctx := t.Context()
	inbox := s.inbox(name)
	switch roll := w.random.IntN(100); {
	case roll < 30:
		s.remote = pickFrom(w.random, w.hubs).Dir
		s.sync()
	case roll < 36 && len(inbox) > 0:
		s.delete(name)
		for _, m := range inbox {
			delete(w.owed[name], m.Body)
		}
	case roll < 55 && len(inbox) > 0:
		m := w.anyOf(inbox)
		mark := pickFrom(w.random, []gitmail.Mark{
			gitmail.MarkRead, gitmail.MarkRead, gitmail.MarkUnread, gitmail.MarkArchived,
		})
		s.mark(name, mark, m.ID)
		key := [2]string{name, m.Commit}
		w.marked[key] = append(w.marked[key], mark)
	case roll < 62:
		if _, err := s.box(name).CreateChannel(ctx, "build", "by "+name); !errors.Is(err, gitmail.ErrExists) {
			require.NoError(t, err)
		}
		_, err := s.box(name).Send(ctx, gitmail.Draft{Channel: "build", Body: "a post"})
		require.NoError(t, err)
		w.posts++
	case roll < 75 && len(inbox) > 0:
		w.owe(s.box(name).Reply(ctx, w.anyOf(inbox).ID, gitmail.ReplyAll, w.draft("")))
	default:
		w.owe(s.box(name).Send(ctx, w.draft("topic")))
	}
}

// anyOf goes by the text, since hashes, and so the order of a merged inbox, differ from run to run.
func (w *swarm) anyOf(messages []gitmail.Message) gitmail.Message {
	return pickFrom(w.random, slices.SortedFunc(slices.Values(messages), func(a, b gitmail.Message) int {
		return strings.Compare(a.Body, b.Body)
	}))
}

func (w *swarm) draft(subject string) gitmail.Draft {
	return gitmail.Draft{
		To:      []string{pickFrom(w.random, swarmNames)},
		Cc:      []string{pickFrom(w.random, swarmNames)},
		Subject: subject,
		Body:    fmt.Sprint(w.random.Uint64()),
	}
}

func (w *swarm) owe(receipt gitmail.Receipt, err error) {
	require.NoError(w.t, err)
	for _, name := range slices.Concat(receipt.To, receipt.Cc) {
		w.owed[name][receipt.Body] = true
	}
}

func (w *swarm) syncUntilStable() {
	w.random.Shuffle(len(w.sites), reflect.Swapper(w.sites))
	for _, s := range w.sites {
		s.remote = w.hubs[0].Dir
	}
	converge(w.sites...)
	first := w.sites[0]
	first.remote = w.hubs[1].Dir
	first.sync()
	first.remote = w.hubs[0].Dir
	if first.sync().Moved() {
		converge(w.sites...)
	}
	for _, h := range w.hubs {
		require.Equal(w.t, mailRefsOf(first.Repo), mailRefsOf(h.Repo))
		h.Fsck()
	}
}

func (w *swarm) check() {
	t := w.t
	unindexed := siteIn(t, w.sites[0].Repo, "", gitmail.WithoutIndex())
	for _, name := range swarmNames {
		var got []string
		for _, m := range unindexed.inbox(name) {
			got = append(got, m.Body)
			// Where marks disagree any may win, so long as every clone says the same.
			marks := w.marked[[2]string{name, m.Commit}]
			assert.Equal(t, slices.Contains(marks, gitmail.MarkArchived), m.Archived)
			if !slices.Contains(marks, gitmail.MarkUnread) {
				assert.Equal(t, slices.Contains(marks, gitmail.MarkRead), m.Read)
			}
		}
		assert.ElementsMatch(t, slices.Collect(maps.Keys(w.owed[name])), got, name)
		for _, s := range w.sites {
			assert.Equal(t, unindexed.states(name), s.states(name))
		}
	}
	for _, s := range w.sites {
		channels, err := s.box(gitmail.User).Channels(t.Context(), "")
		require.NoError(t, err)
		require.Len(t, channels, 1)
		assert.Equal(t, w.posts, channels[0].Posts)
		s.Fsck()
	}
}

func (s *site) states(name string) (states []string) {
	for _, m := range s.inbox(name) {
		states = append(states, fmt.Sprint(m.ID, m.Read, m.Archived))
	}
	return states
}
