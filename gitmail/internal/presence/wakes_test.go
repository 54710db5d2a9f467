package presence_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"git-mail/gitmail/internal/presence"
)

var noon = time.Date(2026, 3, 4, 12, 0, 0, 0, time.UTC)

func TestEachCauseHasItsOwnBudgetWithinTheWindow(t *testing.T) {
	repo := newRepo(t)
	now := noon
	for range presence.DefaultBudget {
		wakes := presence.LoadWakes(repo, "theo", now)
		require.False(t, wakes.Spent(repo, "maya", time.Time{}))
		require.NoError(t, wakes.Add(repo, "theo", "maya", now))
		now = now.Add(time.Minute)
	}
	assert.False(t, presence.LoadWakes(repo, "theo", now).Spent(repo, "eli", time.Time{}))
	assert.False(t, presence.LoadWakes(repo, "eli", now).Spent(repo, "maya", time.Time{}))

	firstLapses := noon.Add(presence.WakeWindow)
	assert.True(t, presence.LoadWakes(repo, "theo", firstLapses.Add(-time.Second)).Spent(repo, "maya", time.Time{}))
	assert.False(t, presence.LoadWakes(repo, "theo", firstLapses).Spent(repo, "maya", time.Time{}))
	assert.Empty(t, presence.LoadWakes(repo, "theo", now.Add(presence.WakeWindow)))
	assert.Empty(t, presence.LoadWakes(repo, "theo", noon.Add(-time.Hour)), "the clock was set back")
}

func TestOnlyTheLatestWakesAreKept(t *testing.T) {
	repo := newRepo(t)
	wakes := presence.Wakes{}
	var times []time.Time
	for i := range 10*presence.DefaultBudget + 3 {
		now := noon.Add(time.Duration(i) * time.Second)
		require.NoError(t, wakes.Add(repo, "theo", "maya", now))
		times = append(times, now)
	}
	assert.Equal(t, presence.Wakes{"maya": times[3:]}, presence.LoadWakes(repo, "theo", noon))
}

func TestDamagedWakesStartAfresh(t *testing.T) {
	repo := newRepo(t)
	require.NoError(t, presence.Wakes{}.Add(repo, "theo", "maya", noon))
	for _, content := range []string{"", "null", `{"maya":[`} {
		overwrite(t, presence.Path(repo, "theo", ".wakes"), content)
		require.NoError(t, presence.LoadWakes(repo, "theo", noon).Add(repo, "theo", "eli", noon))
		assert.Equal(t, presence.Wakes{"eli": {noon}}, presence.LoadWakes(repo, "theo", noon), content)
	}
}
