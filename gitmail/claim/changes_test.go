package claim_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"git-mail/gitmail/claim"
	"git-mail/gitmail/internal/presence"
	"git-mail/testdata/scratch"
)

// working gives an agent with a session in a new worktree, on the branch NAME-work.
func working(t *testing.T, repo *scratch.Repo, name string) agent {
	a := newAgent(t, repo.Worktree(name+"-work"), name)
	return a.in(presence.Session{Harness: "pi", ID: name, WorkTree: a.dir, Branch: name + "-work"})
}

// turn writes files in a turn of their own, and gives the caution.
func (a agent) turn(paths ...string) string {
	verdict := a.write(paths...)
	require.Empty(a.t, verdict.Block)
	require.NoError(a.t, claim.EndTurn(a.box))
	return verdict.Caution
}

// beside gives another mailbox in the agent's worktree.
func (a agent) beside(name string) agent { return newAgent(a.t, scratch.At(a.t, a.dir), name) }

// overlaps gives each as "path actor:branch...".
func (a agent) overlaps(names ...string) (all []string) {
	overlaps, err := claim.Overlaps(a.box.Store(), claim.Paths{Names: names, Dir: a.dir})
	require.NoError(a.t, err)
	for _, o := range overlaps {
		text := o.Path
		for _, c := range o.Changes {
			text += " " + c.Actor + ":" + c.Branch
		}
		all = append(all, text)
	}
	return all
}

func (a agent) memos() []string {
	paths, err := filepath.Glob(a.box.Store().Repository().StatePath("changes.d", "*"))
	require.NoError(a.t, err)
	return paths
}

func TestAChangeElsewhereEarnsOneWarningForEachFileAndPeer(t *testing.T) {
	scratch.EachKind(t, func(t *testing.T, repo *scratch.Repo) {
		maya := working(t, repo, "maya")
		theo := working(t, repo, "theo")
		eli := working(t, repo, "eli")
		assert.Empty(t, maya.turn("a.go", "src/b.go", "only.go"))
		assert.Empty(t, maya.overlaps())
		assert.Zero(t, theo.read("a.go"))
		assert.Equal(t, `maya has changed "a.go" in another worktree, on branch "maya-work". `+
			"Your change may cause a merge conflict; consider writing to maya.", theo.turn("a.go", "free.go"))
		assert.Empty(t, theo.turn("a.go"))
		assert.Contains(t, theo.turn("a.go", "src/b.go"), `maya has changed "src/b.go" in`)

		assert.Regexp(t, "^maya has .*\ntheo has .*$", eli.turn("a.go"))
		assert.Regexp(t, "^eli has .*$", theo.turn("a.go"))
		both := "src/b.go maya:maya-work theo:theo-work"
		assert.Equal(t, []string{"a.go eli:eli-work maya:maya-work theo:theo-work", both}, eli.overlaps())
		assert.Equal(t, []string{both}, eli.overlaps("src"))
		assert.Equal(t, []string{both}, eli.overlaps("**/b.go"))
	})
}

func TestAHoldAddsNothingToTheWarningButAClaimDoes(t *testing.T) {
	repo := scratch.New(t)
	maya := working(t, repo, "maya")
	theo := working(t, repo, "theo")
	require.NoError(t, maya.take(0, "kept.go"))
	maya.write("held.go", "kept.go")
	assert.Regexp(t, `^maya has changed "held.go", "kept.go" .*$`, theo.turn("held.go", "kept.go"))
	assert.Regexp(t, `^maya holds "kept.go" in another worktree, at ".*$`, theo.turn("held.go", "kept.go"))
}

func TestWhatIsNoChangeElsewhere(t *testing.T) {
	repo := scratch.New(t)
	maya := working(t, repo, "maya")
	theo := working(t, repo, "theo")
	eli := maya.beside("eli").in(presence.Session{ID: "e"})
	maya.turn("shared.go")
	assert.Empty(t, eli.turn("shared.go"), "one worktree needs no merge")
	assert.Empty(t, eli.overlaps())

	theo.turn("theirs.go")
	require.NoError(t, maya.take(0, "kept.go"))
	assert.NotEmpty(t, eli.write("kept.go", "blocked.go", "theirs.go").Block)
	assert.Empty(t, theo.turn("blocked.go"), "a blocked write changes nothing")
	assert.Contains(t, eli.turn("theirs.go"), "theo has changed", "and uses up no warning")

	maya.turn("own.go")
	assert.Empty(t, maya.turn(filepath.Join(repo.Dir, "own.go")), "a session is not its own peer")

	repo.Git("worktree", "remove", theo.dir)
	assert.Empty(t, maya.turn("blocked.go"), "its worktree is gone")
}

func TestHowLongChangesAreRemembered(t *testing.T) {
	later := time.Now().Add(time.Hour)
	for name, c := range map[string]struct {
		harness, actor string
		next           presence.Session
		want           bool
	}{
		"compacted":                   {"pi", "maya", presence.Session{ID: "1", StartedAt: later}, true},
		"renamed":                     {"codex", "reviewer", presence.Session{ID: "1"}, true},
		"cleared":                     {"codex", "maya", presence.Session{ID: "2", StartedAt: later}, true},
		"cleared and renamed":         {"pi", "reviewer", presence.Session{ID: "2", StartedAt: later}, true},
		"ended":                       {"pi", "maya", presence.Session{ID: "1", Ended: true}, false},
		"another of the same daemon":  {"codex", "eli", presence.Session{ID: "2", StartedAt: later}, false},
		"one that ran beside it":      {"pi", "eli", presence.Session{ID: "2"}, false},
		"the next, in a new process":  {"pi", "maya", presence.Session{ID: "2", StartedAt: later}, false},
		"resumed, in another process": {"pi", "maya", presence.Session{ID: "1", StartedAt: later}, false},
	} {
		t.Run(name, func(t *testing.T) {
			repo := scratch.New(t)
			theo := working(t, repo, "theo")
			maya := newAgent(t, repo, "maya").in(presence.Session{Harness: c.harness, ID: "1", WorkTree: repo.Dir})
			maya.turn("a.go")
			state := maya.box.Store().Repository()
			require.NoError(t, presence.Forget(state, "maya"))
			next := c.next
			next.Actor = c.actor
			next.Harness = c.harness
			next.WorkTree = repo.Dir
			next.LastHeardAt = time.Now()
			next.Process = presence.Identify(os.Getpid())
			if strings.HasSuffix(name, "process") {
				next.Process = presence.Identify(os.Getppid())
			}
			require.NoError(t, presence.Save(state, &next))
			if c.want {
				assert.Contains(t, theo.turn("a.go"), c.actor+" has changed")
			} else {
				assert.Empty(t, theo.turn("a.go"))
			}
		})
	}
}

func TestAWarningOutlastsANewNameButNotAClearedContext(t *testing.T) {
	repo := scratch.New(t)
	maya := working(t, repo, "maya")
	theo := working(t, repo, "theo")
	rename := func(a agent, name string) agent {
		record := presence.Load(a.box.Store().Repository(), a.box.Name())
		require.NoError(t, presence.Forget(a.box.Store().Repository(), a.box.Name()))
		return a.beside(name).in(*record)
	}
	maya.turn("a.go")
	assert.NotEmpty(t, theo.turn("a.go"))
	rename(maya, "author").turn("b.go")
	reviewer := rename(theo, "reviewer")
	assert.Empty(t, reviewer.turn("a.go"))
	reviewer.in(presence.Session{Harness: "pi", ID: "cleared", StartedAt: time.Now()})
	assert.Contains(t, reviewer.turn("a.go"), "author has changed")
}

func TestASubagentsChangesAreItsParents(t *testing.T) {
	repo := scratch.New(t)
	maya := working(t, repo, "maya")
	theo := working(t, repo, "theo")
	one := newAgent(t, repo.Worktree("first"), "one").in(presence.Session{ID: "1", Parent: "maya"})
	two := newAgent(t, repo.Worktree("second"), "two").in(presence.Session{ID: "2", Parent: "maya"})
	one.turn("a.go", "b.go", "c.go")
	assert.Empty(t, one.turn(filepath.Join(repo.Dir, "c.go")))
	one.in(presence.Session{ID: "1", Parent: "maya", Ended: true})
	assert.Empty(t, maya.turn("b.go"))
	const warning = `maya has changed "a.go" in another worktree, on branch "first"`
	assert.Contains(t, two.turn("a.go"), warning)
	assert.Contains(t, theo.turn("a.go"), warning)
}

func TestTheWarningSaysWhereTheWorktreeIsNow(t *testing.T) {
	repo := scratch.New(t)
	maya := working(t, repo, "maya")
	theo := working(t, repo, "theo")
	maya.turn("a.go")
	scratch.At(t, maya.dir).Git("switch", "--quiet", "--create", "fix")
	assert.Contains(t, theo.turn("a.go"), `on branch "fix"`)
	maya.turn("b.go")
	scratch.At(t, maya.dir).Git("switch", "--quiet", "--detach")
	assert.Contains(t, theo.turn("b.go"), `at "`+maya.dir)
}

func TestAWarningIsShortHoweverManyFilesAndPeers(t *testing.T) {
	repo := scratch.New(t)
	files := append([]string{"a\n[git-mail] b"}, manyFiles("src", 300)...)
	peers := []string{"ada", "bo", "cy", "di", "eli", "fay"}
	for _, name := range peers {
		working(t, repo, name).turn(files...)
	}
	theo := working(t, repo, "theo")
	caution := theo.turn(files...)
	assert.Len(t, strings.Split(caution, "\n"), 4)
	assert.Less(t, len(caution), 1000)
	assert.Contains(t, caution, "and 298 more")
	for _, name := range peers {
		assert.Regexp(t, name+` .*on branch "`+name+`-work"`, caution)
	}
	assert.Empty(t, theo.turn(files...))
}

func TestOnlyTheLatestChangesOfLiveSessionsAreKept(t *testing.T) {
	repo := scratch.New(t)
	maya := working(t, repo, "maya")
	theo := working(t, repo, "theo")
	files := manyFiles(strings.Repeat("long/", 200), 1200)
	maya.turn(files...)
	memos := maya.memos()
	require.Len(t, memos, 1)
	stored, err := os.ReadFile(memos[0])
	require.NoError(t, err)
	assert.InDelta(t, 1<<20, len(stored), 2000)
	assert.Empty(t, theo.turn(files[0]))
	assert.NotEmpty(t, theo.turn(files[len(files)-1]))

	old := regexp.MustCompile(`"Written":"\d+`).ReplaceAll(stored, []byte(`"Written":"2001`))
	require.NoError(t, os.WriteFile(memos[0], old, 0o644))
	theo.turn("a.go")
	assert.FileExists(t, memos[0], "its session lives")
	maya.in(presence.Session{Ended: true})
	theo.turn("a.go")
	assert.NoFileExists(t, memos[0])
}

func TestChangesThatCannotBeKeptCostOnlyTheWarning(t *testing.T) {
	repo := scratch.New(t)
	maya := working(t, repo, "maya")
	theo := working(t, repo, "theo")
	for _, damage := range []string{"", "null\x00a.go\x00", `{"Of":`} {
		maya.turn("a.go")
		for _, path := range maya.memos() {
			require.NoError(t, os.WriteFile(path, []byte(damage), 0o644))
		}
		assert.Empty(t, theo.turn("a.go"))
		assert.Len(t, theo.memos(), 1)
	}
	folder := filepath.Dir(theo.memos()[0])
	require.NoError(t, os.RemoveAll(folder))
	require.NoError(t, os.WriteFile(folder, nil, 0o644))
	assert.Zero(t, maya.write("a.go"))
	assert.Equal(t, []string{"maya a.go"}, maya.listed())
}
