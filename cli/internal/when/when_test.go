package when

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestDuration(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"90": 90 * time.Second, "0.5": 500 * time.Millisecond, " 5m\n": 5 * time.Minute, "1h30m": 90 * time.Minute,
		"3d": 72 * time.Hour, "1.5d": 36 * time.Hour, "0": time.Nanosecond,
	} {
		got, err := Duration(text)
		require.NoError(t, err, text)
		assert.Equal(t, want, got, text)
	}
	for _, text := range []string{
		"", "d", "-1", "-5m", "soon", "1e3", "NaN", "Inf", "0x10", "1,5", "36501d", "99999999999999999999",
	} {
		_, err := Duration(text)
		assert.Error(t, err, text)
	}
}

func TestADateIsAWholeLocalDay(t *testing.T) {
	start, err := Time("2026-01-31")
	require.NoError(t, err)
	assert.Equal(t, time.Date(2026, 1, 31, 0, 0, 0, 0, time.Local), start)
	end, err := End("2026-01-31")
	require.NoError(t, err)
	assert.Equal(t, time.Date(2026, 1, 31, 23, 59, 59, 0, time.Local), end)
}

func TestTime(t *testing.T) {
	exact, err := Time("2026-01-31T09:00:00+02:00")
	require.NoError(t, err)
	assert.Equal(t, time.Date(2026, 1, 31, 7, 0, 0, 0, time.UTC), exact.UTC())

	before := time.Now()
	ago, err := Time("2h")
	require.NoError(t, err)
	assert.WithinRange(t, ago.Add(2*time.Hour), before, time.Now())

	for _, text := range []string{"", "yesterday", "2026-02-30", "01/02/2026"} {
		_, err := Time(text)
		assert.Error(t, err, text)
	}
}

func FuzzDuration(f *testing.F) {
	for _, seed := range []string{"90", "1.5d", "1h30m", "0", "-1", "36500d", "1e400"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		d, err := Duration(text)
		if err != nil {
			return
		}
		require.True(t, d > 0 && d <= longest, d)
		again, err := Duration(d.String())
		require.NoError(t, err)
		require.Equal(t, d, again)
	})
}

func FuzzTime(f *testing.F) {
	for _, seed := range []string{"2026-01-31", "2026-01-31T09:00:00.5-07:00", "9999-12-31", "2h", "never"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		start, err := Time(text)
		end, endErr := End(text)
		require.Equal(t, err, endErr)
		require.False(t, end.Before(start), "%s ends before it starts", text)
	})
}
