package refs

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// writeSampled stores commits of the kind from which git estimates the number of loose objects.
func (f *fixture) writeSampled(count int) {
	f.t.Helper()
	require.NoError(f.t, f.Update(f.t.Context(), func(tx *Tx) error {
		tip, err := tx.Get(f.t.Context(), "a")
		for i := 0; count > 0; i++ {
			if strings.HasPrefix(string(putCommit(newTx(f.Repo), strconv.Itoa(i), nil, tip)), "17") {
				tip = putCommit(tx, strconv.Itoa(i), nil, tip)
				count--
			}
		}
		tx.Set("a", tip)
		return err
	}))
}

// traceMaintenance gives a count of the runs of `git maintenance` that have ended.
func (f *fixture) traceMaintenance() func() int {
	dir := f.t.TempDir()
	f.t.Setenv("GIT_TRACE2", dir)
	f.git.Git("config", "gc.autoDetach", "false")
	return func() (ended int) {
		for _, path := range f.glob(dir, "*") {
			text, _ := os.ReadFile(path)
			if strings.Contains(string(text), "maintenance run --auto") && strings.Contains(string(text), "atexit") {
				ended++
			}
		}
		return ended
	}
}

func TestMaintenancePacksLooseObjects(t *testing.T) {
	for _, w := range ways {
		t.Run(w.name, func(t *testing.T) {
			f := newFixture(t, w)
			ended := f.traceMaintenance()
			f.configure("maintenance.auto", "true")
			f.writeSampled(30)
			require.Eventually(t, func() bool { return ended() == 1 }, eventually, 10*time.Millisecond)
			assert.Empty(t, f.glob(f.objectsDir(), "17", "*"))
			f.requireSettled(f.list())
		})
	}
}

func TestMaintenanceHonoursTheUsersSettings(t *testing.T) {
	f := newFixture(t, ways[0])
	ended := f.traceMaintenance()
	global := filepath.Join(t.TempDir(), "config")
	t.Setenv("GIT_CONFIG_GLOBAL", global)
	for _, text := range []string{
		"[maintenance]\nauto = false", "[maintenance]\nauto = Off", "[maintenance]\nauto =", "[gc]\nauto = 0",
	} {
		f.writeFile(global, text+"\n")
		f.reopen()
		assert.False(t, f.wantsMaintenance(), text)
		f.writeSampled(1)
	}
	f.writeFile(global, "[gc]\nauto = 1k\n")
	f.reopen()
	f.writeSampled(1)
	require.Eventually(t, func() bool { return ended() > 0 }, eventually, 10*time.Millisecond)
	assert.Equal(t, 1, ended())
}

func TestMaintenanceNeitherDelaysNorFailsAWrite(t *testing.T) {
	f := newFixture(t, ways[0])
	ended := f.traceMaintenance()
	signs := t.TempDir()
	// The user's hook holds maintenance up until it is told to fail.
	f.writeFile(filepath.Join(f.CommonDir(), "hooks", "pre-auto-gc"),
		"#!/bin/sh\ncd '"+signs+"'; touch began; while test -e began; do sleep 0.05; done; exit 1\n")
	f.git.Git("config", "maintenance.strategy", "gc")
	f.configure("maintenance.auto", "true")
	f.writeSampled(30)
	began := filepath.Join(signs, "began")
	require.Eventually(t, func() bool { return exists(began) }, eventually, 10*time.Millisecond)

	f.configure("maintenance.auto", "false")
	want := f.extend("a", "b")
	assert.Zero(t, ended())
	require.NoError(t, os.Remove(began))
	require.Eventually(t, func() bool { return ended() == 1 }, eventually, 10*time.Millisecond)
	f.requireSettled(want)
}

func TestMaintenanceSparesWhatMayBeAboutToBeUsed(t *testing.T) {
	for expiry, prunesOld := range map[string]bool{"now": true, "1.second.ago": true, "never": false} {
		t.Run(expiry, func(t *testing.T) {
			f := newFixture(t, ways[0])
			ended := f.traceMaintenance()
			unused := func(age time.Duration) ID {
				id := ID(f.git.GitWithInput(age.String(), "hash-object", "-w", "--stdin"))
				require.NoError(t, os.Chtimes(f.loosePath(id), time.Time{}, time.Now().Add(-age)))
				return id
			}
			recent := unused(time.Minute)
			old := unused(1000 * time.Hour)
			unseen := f.git.Worktree("unseen").Dir
			require.NoError(t, os.RemoveAll(unseen))
			f.git.Git("config", "gc.pruneExpire", expiry)
			f.git.Git("config", "gc.worktreePruneExpire", "now")
			f.git.Git("config", "maintenance.strategy", "gc")
			f.configure("maintenance.auto", "true")
			f.writeSampled(30)
			require.Eventually(t, func() bool { return ended() == 1 }, eventually, 10*time.Millisecond)
			assert.True(t, f.gitHas(recent))
			assert.Equal(t, prunesOld, !f.gitHas(old))
			assert.Contains(t, f.git.Git("worktree", "list"), unseen)
		})
	}
}

func TestCommandsThatWeRunStartNoMaintenance(t *testing.T) {
	f := newFixture(t, ways[0])
	ended := f.traceMaintenance()
	f.configure("maintenance.auto", "true")
	require.NoError(t, f.Porcelain(t.Context(), "commit", "--quiet", "--allow-empty", "--message", "Ours").Run())
	assert.Zero(t, ended())
	f.commitCode()
	require.Eventually(t, func() bool { return ended() > 0 }, eventually, 10*time.Millisecond)
}
