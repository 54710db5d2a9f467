package gitmail_test

import (
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"git-mail/gitmail"
	"git-mail/gitmail/internal/presence"
	"git-mail/gitmail/session"
	"git-mail/testdata/scratch"
)

// monitored is a store whose clock the test moves.
type monitored struct {
	*gitmail.Monitor
	t     *testing.T
	store *gitmail.Store
	now   time.Time
}

func newMonitored(t *testing.T) *monitored {
	m := &monitored{t: t, now: time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)}
	m.store = openStore(t, scratch.New(t), gitmail.WithClock(func() time.Time { return m.now }))
	m.Monitor = m.store.Monitor()
	return m
}

// send writes a message, then lets time pass.
func (m *monitored) send(from, to string, wait time.Duration, cc ...string) string {
	receipt, err := openMailbox(m.t, m.store, from).Send(m.t.Context(),
		gitmail.Draft{To: []string{to}, Cc: cc, Body: "Text"})
	require.NoError(m.t, err)
	m.now = m.now.Add(wait)
	return receipt.ID
}

func (m *monitored) backlogs() (lines []string) {
	backlogs, err := m.Backlogs(m.t.Context())
	require.NoError(m.t, err)
	for _, b := range backlogs {
		lines = append(lines,
			fmt.Sprintf("%s to=%d cc=%d stalled=%t forUser=%d", b.Name, b.UnreadTo, b.UnreadCc, b.Stalled, b.ForUser))
	}
	return lines
}

func (m *monitored) flows(stretch time.Duration) (lines []string) {
	traffic, err := m.Traffic(m.t.Context(), stretch)
	require.NoError(m.t, err)
	for _, f := range traffic.Flows {
		first := traffic.Start.Add(traffic.Step * time.Duration(slices.IndexFunc(f.Counts, func(n int) bool {
			return n > 0
		})))
		lines = append(lines, fmt.Sprintf("%s>%s %d from %s", f.From, f.To, f.Total, first.Format("15:04")))
	}
	return lines
}

func TestMonitorPutsTheLongestStalledFirst(t *testing.T) {
	m := newMonitored(t)
	m.send("maya", "user", 0, "eli")
	oldest := m.send("maya", "theo", time.Minute)
	m.send("maya", "nora", 5*time.Minute)
	m.send("maya", "eli", 5*time.Minute)
	assert.Equal(t, []string{
		"theo to=1 cc=0 stalled=true forUser=0",
		"nora to=1 cc=0 stalled=true forUser=0",
		// Old mail in Cc stalls nobody, and the person never stalls.
		"eli to=1 cc=1 stalled=false forUser=0",
		"maya to=0 cc=0 stalled=false forUser=1",
		"user to=1 cc=0 stalled=false forUser=0",
	}, m.backlogs())

	_, err := openMailbox(t, m.store, "theo").Mark(t.Context(), gitmail.MarkRead, oldest)
	require.NoError(t, err)
	m.now = m.now.Add(5 * time.Minute)
	assert.Subset(t, m.backlogs(),
		[]string{"theo to=0 cc=0 stalled=false forUser=0", "eli to=1 cc=1 stalled=true forUser=0"})
}

func TestMonitorDoesNotCallTheLongGoneStalled(t *testing.T) {
	m := newMonitored(t)
	m.now = time.Now()
	start := func(name string) *session.Session {
		t.Setenv("GIT_MAIL_ACTOR", name)
		s, err := session.Start(t.Context(), m.store, session.Info{
			Ref: session.Ref{Harness: session.Claude, ID: name}, PID: os.Getpid(),
		})
		require.NoError(t, err)
		return s
	}
	start("zoe")
	start("theo")
	ended := start("ended")
	m.send("zoe", "theo", 0)
	m.send("zoe", "absent", 11*time.Hour)
	m.send("zoe", "ended", 30*time.Minute)
	require.NoError(t, ended.End(t.Context(), ""))
	assert.Equal(t, []string{
		"theo to=1 cc=0 stalled=true forUser=0",
		"absent to=1 cc=0 stalled=true forUser=0",
		"ended to=1 cc=0 stalled=true forUser=0",
		"zoe to=0 cc=0 stalled=false forUser=0",
	}, m.backlogs())

	m.send("zoe", "absent", time.Hour)
	assert.Equal(t, []string{
		"theo to=1 cc=0 stalled=true forUser=0",
		"zoe to=0 cc=0 stalled=false forUser=0",
		"absent to=2 cc=0 stalled=false forUser=0",
		"ended to=1 cc=0 stalled=false forUser=0",
	}, m.backlogs())
}

func TestMonitorKeepsTrafficUpToDate(t *testing.T) {
	m := newMonitored(t)
	assert.Empty(t, m.flows(0))
	m.send("maya", "theo", 90*time.Minute)
	m.send("maya", "theo", 10*time.Minute, "eli")
	assert.Equal(t, []string{"maya>eli 1 from 13:30", "maya>theo 1 from 13:30"}, m.flows(time.Hour))
	m.send("maya", "theo", 0)
	assert.Equal(t, []string{"maya>theo 3 from 11:59", "maya>eli 1 from 13:29"}, m.flows(0))

	// The mail to a deleted mailbox counts for as long as another holds it, even if the name begins again.
	_, err := m.store.DeleteMailboxes(t.Context(), gitmail.DeleteQuery{Names: []string{"eli", "theo"}})
	require.NoError(t, err)
	m.send("nora", "eli", 0)
	assert.Equal(t,
		[]string{"maya>theo 2 from 13:30", "maya>eli 1 from 13:30", "nora>eli 1 from 13:40"}, m.flows(time.Hour))
	_, err = m.store.DeleteMailboxes(t.Context(), gitmail.DeleteQuery{Names: []string{"maya"}})
	require.NoError(t, err)
	assert.Equal(t, []string{"nora>eli 1 from 13:40"}, m.flows(time.Hour))
}

func TestAnAgentInAnotherCloneIsLiveInEitherOverview(t *testing.T) {
	m := newMonitored(t)
	m.send("theo", "ada", 0)
	elsewhere := &presence.Elsewhere{Clone: "laptop"}
	require.NoError(t, presence.SaveClones(m.store.Repository(), []presence.Clone{{Sessions: []presence.Session{
		{Actor: "theo", LastHeardAt: time.Now(), Elsewhere: elsewhere},
		{Actor: "unwritten", LastHeardAt: time.Now(), Elsewhere: elsewhere},
	}}}))
	for _, offline := range []bool{false, true} {
		overview, err := m.Overview(t.Context(), gitmail.OverviewQuery{Offline: offline})
		require.NoError(t, err)
		var live []string
		for _, agent := range overview.Agents {
			if agent.Online() {
				live = append(live, agent.Name+" in "+agent.Clone)
			}
		}
		assert.Equal(t, []string{"theo in laptop", "unwritten in laptop"}, live)
		assert.Equal(t, 1, overview.Offline)
	}
}
