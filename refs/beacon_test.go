package refs_test

import (
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"git-mail/refs"
	"git-mail/testdata/scratch"
)

func beaconState(path string) string {
	switch lit, found := refs.BeaconIsLit(path); {
	case !found:
		return "absent"
	case lit:
		return "lit"
	default:
		return "out"
	}
}

func TestABeaconShowsItsProcess(t *testing.T) {
	repo, err := refs.Open(t.Context(), scratch.New(t).Dir, refs.Options{Namespace: "space"})
	require.NoError(t, err)
	defer repo.Close()
	path := repo.StatePath("beacons.d", "one.beacon")
	assert.Equal(t, "absent", beaconState(path))

	first, err := repo.LightBeacon(path)
	require.NoError(t, err)
	longAgo := time.Now().Add(-time.Hour)
	require.NoError(t, os.Chtimes(path, longAgo, longAgo))
	assert.Equal(t, "lit", beaconState(path), "the lock counts for more than the time")

	second, err := repo.LightBeacon(path)
	require.NoError(t, err)
	assert.False(t, first.Renew())
	first.Remove()
	assert.True(t, second.Renew())
	second.PutOut()
	require.NoError(t, os.Chtimes(path, time.Now(), time.Now()))
	assert.Equal(t, "out", beaconState(path), "the lock counts for more than the time")

	require.NoError(t, os.WriteFile(path, []byte("another kernel's"), 0o644))
	assert.Equal(t, "lit", beaconState(path))
	require.NoError(t, os.Chtimes(path, longAgo, time.Now().Add(-4*time.Minute)))
	assert.Equal(t, "out", beaconState(path))

	third, err := repo.LightBeacon(path)
	require.NoError(t, err)
	third.Remove()
	assert.Equal(t, "absent", beaconState(path))
}
