package presence_test

import (
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"git-mail/gitmail/internal/presence"
	"git-mail/refs"
)

func save(t *testing.T, repo *refs.Repo, sessions ...presence.Session) {
	t.Helper()
	for _, session := range sessions {
		require.NoError(t, presence.Save(repo, &session))
	}
}

func actors(sessions map[string]*presence.Session) []string {
	return slices.Sorted(maps.Keys(sessions))
}

// An MCP server or a bridge outlives an upgrade, so two versions read each other's records.
func TestARecordKeepsItsPlaceAndItsFieldNames(t *testing.T) {
	const stored = `{
		"Actor": "theo", "Harness": "claude", "ID": "s1", "Parent": "maya", "Title": "Parser", "Auto": true,
		"Cwd": "/w/src", "WorkTree": "/w", "Branch": "main", "Process": {"PID": 7, "Start": "b 1", "Space": "h"},
		"Working": true, "Ended": true, "Cleared": true, "Launcher": "helper",
		"Answering": "a", "Relay": true, "Retried": "r", "Said": {"Size": 3, "Sum": 9}, "Continued": 2,
		"Cautions": ["careful"], "CanCompact": true, "Greeted": true, "ContextPercent": 0,
		"ProjectReminder": "off", "GlobalReminder": "5",
		"StartedAt": "2026-03-04T05:06:07Z", "LastHeardAt": "2026-03-04T06:06:07Z"
	}`
	repo := newRepo(t)
	path := repo.StatePath("live.d", "theo.session")
	require.NoError(t, repo.WriteState(path, []byte(stored)))
	session := presence.Load(repo, "theo")
	require.NotNil(t, session)

	require.NoError(t, os.Remove(path))
	save(t, repo, *session)
	written, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.JSONEq(t, stored, string(written))
}

func TestAMailboxHasOnlyItsLatestSession(t *testing.T) {
	repo := newRepo(t)
	assert.Nil(t, presence.Load(repo, "theo"))
	for _, step := range []struct {
		session presence.Session
		unended []string
	}{
		{presence.Session{Actor: "theo", ID: "first"}, []string{"theo"}},
		{presence.Session{Actor: "theo", ID: "first", Ended: true}, nil},
		{presence.Session{Actor: "theo", ID: "second"}, []string{"theo"}},
		{presence.Session{Actor: "theo", ID: "second", Ended: true, Cleared: true}, []string{"theo"}},
	} {
		save(t, repo, step.session)
		assert.EqualExportedValues(t, map[string]*presence.Session{"theo": &step.session}, presence.List(repo))
		assert.Equal(t, step.unended, actors(presence.Unended(repo)))
	}
	require.NoError(t, os.Remove(repo.StatePath("live.d", "theo.session")))
	assert.Nil(t, presence.Load(repo, "theo"), "the ended session does not come back")
}

func TestListsTellLiveSessionsFromTheRest(t *testing.T) {
	repo := newRepo(t)
	assert.Empty(t, presence.List(repo))
	now := time.Now()
	save(t, repo,
		presence.Session{Actor: "theo", LastHeardAt: now},
		presence.Session{Actor: "maya", LastHeardAt: now},
		presence.Session{Actor: "eli", LastHeardAt: now},
		presence.Session{Actor: "silent", LastHeardAt: now.Add(-24 * time.Hour)},
		presence.Session{Actor: "cleared", LastHeardAt: now, Ended: true, Cleared: true},
		presence.Session{Actor: "ended", LastHeardAt: now, Ended: true},
	)
	require.NoError(t, presence.SaveTold(repo, "sessionless", presence.Told{Position: "p"}))

	assert.Equal(t, []string{"cleared", "eli", "ended", "maya", "silent", "theo"}, actors(presence.List(repo)))
	assert.Equal(t, []string{"cleared", "eli", "maya", "silent", "theo"}, actors(presence.Unended(repo)))
	var live []string
	for _, session := range presence.Live(repo) {
		live = append(live, session.Actor)
	}
	assert.Equal(t, []string{"eli", "maya", "theo"}, live)
}

func TestASessionWithoutAKnownProcessIsLiveUntilItFallsSilent(t *testing.T) {
	assert.False(t, (*presence.Session)(nil).Live())
	for _, c := range []struct {
		parent  string
		silence time.Duration
		live    bool
	}{
		{"", 100 * time.Minute, true},
		{"", 2 * time.Hour, false},
		{"maya", 10 * time.Minute, true},
		{"maya", 31 * time.Minute, false},
	} {
		session := presence.Session{Parent: c.parent, LastHeardAt: time.Now().Add(-c.silence)}
		assert.Equal(t, c.live, session.Live(), "%+v", c)
	}
}

func TestADamagedRecordHidesNoOther(t *testing.T) {
	repo := newRepo(t)
	for _, content := range []string{"", "null", `{"Actor":"theo"`, `{"Actor":"theo","Ended":3}`, `{"Actor":"maya"}`} {
		save(t, repo, presence.Session{Actor: "theo"}, presence.Session{Actor: "maya"})
		overwrite(t, repo.StatePath("live.d", "theo.session"), content)
		assert.Nil(t, presence.Load(repo, "theo"), content)
		assert.Equal(t, []string{"maya"}, actors(presence.List(repo)), content)
	}
}

func TestAReaderNeverSeesHalfARecord(t *testing.T) {
	repo := newRepo(t)
	record := func(i int) presence.Session {
		id := strconv.Itoa(i)
		return presence.Session{Actor: "theo", ID: id, Title: strings.Repeat(id, 5000)}
	}
	save(t, repo, record(0))
	done := make(chan struct{})
	go func() {
		defer close(done)
		for i := range 100 {
			assert.NoError(t, presence.Save(repo, new(record(i))))
		}
	}()
	defer func() { <-done }()
	for {
		session := presence.Load(repo, "theo")
		require.NotNil(t, session)
		require.Equal(t, strings.Repeat(session.ID, 5000), session.Title)
		select {
		case <-done:
			return
		default:
		}
	}
}

func TestSaveReportsAFolderThatCannotBeWritten(t *testing.T) {
	repo := newRepo(t)
	require.NoError(t, repo.WriteState(repo.StatePath("live.d"), []byte("a file in the folder's place")))
	require.Error(t, presence.Save(repo, &presence.Session{Actor: "theo"}))
}

func TestForgetRemovesAllOfOneMailboxAndNothingOfAnother(t *testing.T) {
	repo := newRepo(t)
	require.NoError(t, presence.Forget(repo, "theo"), "there is nothing to forget yet")
	now := time.Now()
	// One name starts with the other.
	names := []string{"theo", "theo-2", "ended"}
	for _, name := range names {
		save(t, repo, presence.Session{Actor: name, Ended: name == "ended"})
		require.NoError(t, presence.SaveTold(repo, name, presence.Told{Position: "p"}))
		require.NoError(t, presence.Wakes{}.Add(repo, name, "maya", now))
		require.NoError(t, presence.Bind(repo, presence.SessionKey("claude", name), name))
	}

	require.NoError(t, presence.Forget(repo, "theo"))
	require.NoError(t, presence.Forget(repo, "ended"))
	for _, name := range names {
		kept := name == "theo-2"
		assert.Equal(t, kept, presence.Load(repo, name) != nil, name)
		assert.Equal(t, kept, presence.LoadTold(repo, name).Position == "p", name)
		assert.Equal(t, kept, len(presence.LoadWakes(repo, name, now)) > 0, name)
		assert.Equal(t, kept, presence.Bound(repo, presence.SessionKey("claude", name)) == name, name)
	}
}
