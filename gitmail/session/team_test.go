package session_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"git-mail/gitmail"
	"git-mail/gitmail/session"
)

// team is a simulation of agents that write to each other, idle, crash, restart and change their names.
type team struct {
	*world
	random  *rand.Rand
	members []*member
	// names are all that anyone has had, and one that nobody takes.
	names []string
	// expectations are the messages that expect something.
	expectations []gitmail.Message
	// shown and reported hold the ids that any session has been told of.
	shown, reported map[string]bool
	wakes           int
}

// member is one seat in the team, which a series of sessions fills.
type member struct {
	*agent
	live, working bool
	// deaf says that the harness cannot be woken.
	deaf bool
	// owed are the messages that it has been shown and may answer.
	owed []gitmail.Message
	// formerName is the mailbox that its last session held.
	formerName string
}

func TestATeamLeavesNothingStalledInSilence(t *testing.T) {
	for seed := range uint64(5) {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			m := &team{
				world: newWorld(t), random: rand.New(rand.NewPCG(seed, 13)), names: []string{"ghost"},
				shown: map[string]bool{}, reported: map[string]bool{},
			}
			for i := range 4 {
				m.members = append(m.members, &member{agent: m.named(m.newName()), live: true, deaf: i == 3})
			}
			for range 250 {
				m.step(m.members[m.random.IntN(len(m.members))])
			}
			m.settle()
			require.Greater(t, len(m.expectations), 10)
			require.NotEmpty(t, m.reported)
			for _, message := range m.expectations {
				assert.True(t, m.shown[message.ID] || m.reported[message.ID],
					"%s from %s to %s stalled in silence", message.ID, message.From, message.To)
			}
			// Each may wake its recipient, and its sender with an answer, a delay and a failure.
			assert.LessOrEqual(t, m.wakes, 4*len(m.expectations))
			t.Logf("%d expected something, %d reported, %d wakes", len(m.expectations), len(m.reported), m.wakes)
		})
	}
}

func (m *team) newName() string {
	m.names = append(m.names, fmt.Sprint("agent", len(m.names)))
	return m.names[len(m.names)-1]
}

func (m *team) step(a *member) {
	roll := m.random.IntN(100)
	switch {
	case !a.live:
		m.restart(a)
	case roll < 4:
		a.formerName = a.name()
		a.harness.crash()
		a.live = false
	case roll < 7:
		a.formerName = a.name()
		a.end()
		a.live = false
	case roll < 11:
		require.NoError(m, a.rename(m.newName()))
	case roll < 16:
		m.pass(time.Duration(m.random.IntN(12)) * time.Minute)
	case !a.working && roll < 50:
		a.update(session.Activity{State: gitmail.Working, Prompted: true})
		a.working = true
		m.take(a, a.hears(session.Prompting))
	case !a.working:
		m.wake(a)
	case roll < 55:
		m.write(a)
		m.take(a, a.hears(session.AfterTool))
	case roll < 75 && len(a.owed) > 0:
		a.reply(a.owed[0].ID, "done")
		a.owed = a.owed[1:]
	default:
		m.finish(a)
	}
}

func (m *team) write(a *member) {
	to := m.names[m.random.IntN(len(m.names))]
	if successor, _ := m.store.Successor(m.Context(), to); successor == a.name() {
		return
	}
	exists, err := m.box(to).Exists(m.Context())
	require.NoError(m, err)
	switch roll := m.random.IntN(5); {
	case roll == 0:
		m.send(a.name(), to, "for your information", gitmail.Quiet)
	case roll == 1 && exists:
		// A request that is refused is reported by its result.
		if request := m.request(a.name(), to); request.Open() {
			m.expectations = append(m.expectations, request.Message)
		}
	case roll == 2:
		m.expect(m.await(a.name(), false, to))
	case roll == 3:
		m.expect(m.send(a.name(), to, "task", gitmail.Trigger))
	default:
		m.expect(m.send(a.name(), to, "stop", gitmail.Notify))
	}
}

// expect leaves out mail that the budget made quiet, which its receipt reports.
func (m *team) expect(receipt gitmail.Receipt) {
	if receipt.Wake != gitmail.Quiet {
		m.expectations = append(m.expectations, receipt.Message)
	}
}

func (m *team) take(a *member, notice session.Notice) {
	for _, message := range append(notice.Waking, notice.Quiet...) {
		m.shown[message.ID] = true
		if message.Awaits(a.name()) && !message.IsRequest() && m.canAnswer(a, message) {
			a.owed = append(a.owed, message)
		}
	}
	if notice.More > 0 {
		page, err := a.box().Inbox(m.Context(), gitmail.InboxQuery{Unread: true})
		require.NoError(m, err)
		for _, message := range page.Items {
			m.shown[message.ID] = true
		}
	}
	if notice.Request != nil {
		m.shown[notice.Request.Message.ID] = true
	}
	for _, report := range notice.Reports {
		m.reported[report.ID] = true
	}
}

func (m *team) canAnswer(a *member, message gitmail.Message) bool {
	sender, err := m.store.Successor(m.Context(), message.From)
	require.NoError(m, err)
	return sender != a.name()
}

// wake reports whether an idle member starts a turn.
func (m *team) wake(a *member) bool {
	if a.deaf {
		return false
	}
	notice := a.hears(session.Idle)
	if assert.ObjectsAreEqual(session.Notice{}, notice) {
		return false
	}
	m.wakes++
	a.working = true
	m.take(a, notice)
	return true
}

func (m *team) finish(a *member) {
	a.endTurn(session.Outcome{Text: "finished"})
	a.working = false
}

// restart resumes the session, starts another under its name, or starts one that adopts it.
func (m *team) restart(a *member) {
	a.live = true
	a.working = false
	a.owed = nil
	id := fmt.Sprint("session", m.random.Uint64())
	exists, err := m.box(a.formerName).Exists(m.Context())
	require.NoError(m, err)
	switch roll := m.random.IntN(3); {
	case roll == 0 && exists:
		a.agent = m.start(a.ref.ID, session.Resume)
	case roll == 1 && exists:
		m.Setenv("GIT_MAIL_ACTOR", m.newName())
		a.agent = m.start(id, session.Startup)
		a.adopt(a.formerName)
	default:
		m.Setenv("GIT_MAIL_ACTOR", a.formerName)
		a.agent = m.start(id, session.Startup)
	}
	m.Setenv("GIT_MAIL_ACTOR", "")
	m.take(a, a.hears(session.Starting))
}

// settle lets time pass until nobody is woken any more. Only a member that cannot be woken is prompted, once.
func (m *team) settle() {
	for _, a := range m.members {
		if !a.live {
			m.restart(a)
		}
		m.finish(a)
	}
	for range 4 {
		m.pass(11 * time.Minute)
		for _, a := range m.members {
			for turns := 0; m.wake(a); turns++ {
				require.Less(m, turns, 50)
				m.finish(a)
			}
		}
	}
	for _, a := range m.members {
		assert.False(m, m.wake(a))
		if a.deaf {
			m.take(a, a.hears(session.Starting))
		}
	}
}
