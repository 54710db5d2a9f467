package cli_test

import (
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"git-mail/testdata/scratch"
)

func TestOneOfACrowdWinsAClaim(t *testing.T) {
	repo := scratch.New(t)
	require.NoError(t, os.Mkdir(filepath.Join(repo.Dir, "src"), 0o755))
	require.NoError(t, os.Symlink("src", filepath.Join(repo.Dir, "link")))
	spellings := []string{
		"src/a.go", "./link/a.go", filepath.Join(repo.Dir, "src", "a.go"), "link/../src//a.go", "src", "**/a.go",
	}
	var processes []*mailProcess
	for i := range crowd {
		actor := "agent" + strconv.Itoa(i)
		processes = append(processes,
			newMailProcess(t, repo, "claim", "--actor", actor, actor+".txt", spellings[i%len(spellings)]).start(t))
	}
	var winners []string
	for i, process := range processes {
		if err := process.Wait(); err == nil {
			winners = append(winners, "agent"+strconv.Itoa(i))
		} else {
			assert.EqualError(t, err, "exit status 1", process.stderr.String())
		}
	}
	require.Len(t, winners, 1)
	assert.Equal(t, []string{winners[0], winners[0]}, jsonStrings(mailResult(t, repo, "claims").Get("items.#.actor")))
}

func TestACrowdLosesNoClaim(t *testing.T) {
	repo := scratch.New(t)
	granted := allAtOnce(t, "items.0.path", func(i int) *mailProcess {
		return newMailProcess(t, repo, "claim", "--actor", "agent"+strconv.Itoa(i), strconv.Itoa(i)+".go")
	})
	assert.ElementsMatch(t, granted, jsonStrings(mailResult(t, repo, "claims").Get("items.#.path")))
}
