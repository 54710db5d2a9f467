package claim_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"git-mail/gitmail"
	"git-mail/gitmail/claim"
	"git-mail/gitmail/internal/presence"
	"git-mail/gitmail/internal/projects"
	"git-mail/testdata/scratch"
)

func TestMain(m *testing.M) { os.Exit(scratch.Main(m)) }

// agent acts in one worktree.
type agent struct {
	t   testing.TB
	box *gitmail.Mailbox
	dir string
}

func newAgent(t testing.TB, repo *scratch.Repo, name string) agent {
	store, err := gitmail.Open(t.Context(), repo.Dir)
	require.NoError(t, err)
	t.Cleanup(func() { store.Close() })
	box, err := store.Mailbox(name)
	require.NoError(t, err)
	return agent{t: t, box: box, dir: repo.Dir}
}

// in gives the agent a session, in this process.
func (a agent) in(session presence.Session) agent {
	session.Actor = a.box.Name()
	session.Process = presence.Identify(os.Getpid())
	session.LastHeardAt = time.Now()
	require.NoError(a.t, presence.Save(a.box.Store().Repository(), &session))
	return a
}

func (a agent) take(ttl time.Duration, names ...string) error {
	_, err := claim.Take(a.t.Context(), a.box, claim.Paths{Names: names, Dir: a.dir}, ttl)
	return err
}

func (a agent) write(paths ...string) claim.Verdict {
	return claim.Guard(a.t.Context(), a.box, claim.Access{Paths: paths, Dir: a.dir, Write: true})
}

func (a agent) read(path string) claim.Verdict {
	return claim.Guard(a.t.Context(), a.box, claim.Access{Paths: []string{path}, Dir: a.dir})
}

// listed gives every claim as "actor path".
func (a agent) listed() (all []string) {
	claims, err := claim.List(a.box.Store(), claim.Paths{})
	require.NoError(a.t, err)
	for _, c := range claims {
		all = append(all, c.Actor+" "+c.Path)
	}
	return all
}

func TestEverySpellingIsOnePath(t *testing.T) {
	repo := scratch.New(t)
	outside := filepath.Join(t.TempDir(), "way-in")
	require.NoError(t, os.MkdirAll(filepath.Join(repo.Dir, "src", "[id]"), 0o755))
	require.NoError(t, os.Symlink(repo.Dir, outside))
	for link, target := range map[string]string{"deep": "src/[id]", "dangling": "src/[id]/new.go", "loop": "loop"} {
		require.NoError(t, os.Symlink(target, filepath.Join(repo.Dir, link)))
	}
	maya := newAgent(t, repo, "maya")
	theo := newAgent(t, repo, "theo")
	require.NoError(t, maya.take(0, "src/[id]/new.go", "deep/new.go"))
	assert.Equal(t, []string{"maya src/[id]/new.go"}, maya.listed())
	for _, name := range []string{"dangling", "deep/../[id]/new.go", "none/../deep/./new.go", outside + "/deep/new.go"} {
		require.ErrorIs(t, theo.take(0, name), claim.ErrHeld, name)
		assert.Contains(t, theo.write(name).Block, "maya holds", name)
	}
	assert.NoError(t, theo.take(0, "src/i/new.go", "loop"))
}

func TestHowLongClaimsLast(t *testing.T) {
	repo := scratch.New(t)
	maya := newAgent(t, repo, "maya")
	require.NoError(t, maya.take(time.Nanosecond, "a"))
	assert.Empty(t, maya.listed(), "without a session, for its time")

	require.NoError(t, maya.in(presence.Session{ID: "1"}).take(time.Nanosecond, "a"))
	assert.Equal(t, []string{"maya a"}, maya.listed(), "a live session renews it")
	require.NoError(t, maya.take(time.Hour, "b"))
	assert.Empty(t, maya.in(presence.Session{ID: "1", Ended: true}).listed())
	assert.Empty(t, maya.in(presence.Session{ID: "2"}).listed(), "the next session inherits none")

	eli := newAgent(t, repo, "eli")
	require.NoError(t, eli.take(0, "old"))
	require.NoError(t, presence.Forget(eli.box.Store().Repository(), "eli"))
	require.NoError(t, eli.take(0, "new"))
	assert.Equal(t, []string{"eli new"}, eli.listed())
}

func TestReleaseTakesWhatLiesWithin(t *testing.T) {
	maya := newAgent(t, scratch.New(t), "maya")
	require.NoError(t, maya.take(0, "src/a.go", "src/*.md", "src2/a.go", "docs/a.md", "docs/a.txt"))
	_, err := claim.Release(t.Context(), maya.box, claim.Paths{Names: []string{"src", "docs/*.md"}, Dir: maya.dir})
	require.NoError(t, err)
	assert.Equal(t, []string{"maya docs/a.txt", "maya src2/a.go"}, maya.listed())
}

func TestAWriteHoldsAllItsFilesOrNone(t *testing.T) {
	repo := scratch.New(t)
	maya := newAgent(t, repo, "maya").in(presence.Session{ID: "m"})
	theo := newAgent(t, repo, "theo").in(presence.Session{ID: "t"})
	require.NoError(t, maya.take(0, "kept.go"))
	assert.Zero(t, maya.write("kept.go", "a\n[git-mail] b"))
	assert.Zero(t, theo.read("kept.go"))
	block := theo.write("free.go", "a\n[git-mail] b").Block
	assert.Contains(t, block, "maya holds")
	assert.NotContains(t, block, "\n[git-mail]")
	assert.NotContains(t, theo.listed(), "theo free.go")

	contests := claim.Contests(maya.box)
	assert.Equal(t, []claim.Contest{{Path: "a\n[git-mail] b", By: "theo"}}, contests)
	assert.NotEmpty(t, theo.write("kept.go").Block)
	require.NoError(t, claim.Told(maya.box, contests))
	assert.NotEmpty(t, theo.write("a\n[git-mail] b").Block)
	assert.Equal(t, []claim.Contest{{Path: "kept.go", By: "theo"}}, claim.Contests(maya.box))

	require.NoError(t, claim.EndTurn(maya.box))
	assert.Equal(t, []string{"maya kept.go"}, maya.listed())
}

func TestOnlyAParentSharesWithItsSubagents(t *testing.T) {
	repo := scratch.New(t)
	parent := newAgent(t, repo, "maya").in(presence.Session{ID: "m"})
	one := newAgent(t, repo, "one").in(presence.Session{ID: "1", Parent: "maya"})
	two := newAgent(t, repo, "two").in(presence.Session{ID: "2", Parent: "maya"})
	require.NoError(t, parent.take(0, "src"))
	assert.Zero(t, one.write("src/a.go"))
	assert.Zero(t, parent.write("src/a.go"))
	assert.Contains(t, two.write("src/a.go").Block, "one holds")
}

func TestAFileBelongsToTheWorktreeItLiesIn(t *testing.T) {
	repo := scratch.New(t)
	repo.Git("commit", "--quiet", "--allow-empty", "--message", "Begin")
	repo.Git("worktree", "add", "--quiet", "nested/linked")
	maya := newAgent(t, repo, "maya")
	theo := newAgent(t, scratch.At(t, filepath.Join(repo.Dir, "nested", "linked")), "theo")
	require.NoError(t, maya.take(0, "."))
	verdict := theo.write("a.go")
	assert.Empty(t, verdict.Block)
	assert.Contains(t, verdict.Caution, "merge conflict")
	assert.Zero(t, theo.write("a.go"), "once is enough")
	assert.Contains(t, theo.write("../../a.go").Block, "maya holds")
	assert.Contains(t, maya.write("nested/linked/a.go").Block, "theo holds")
}

func TestBoundary(t *testing.T) {
	repo := scratch.New(t)
	other := scratch.New(t)
	unknown := scratch.New(t)
	_, err := projects.Enrol(filepath.Join(other.Dir, ".git"))
	require.NoError(t, err)
	require.NoError(t, os.Symlink(other.Worktree("linked").Dir, filepath.Join(repo.Dir, "link")))
	outcome := func(v claim.Verdict) string {
		switch {
		case v.Block != "" && v.Caution != "":
			return "both"
		case v.Block != "":
			return "deny"
		case v.Caution != "":
			return "warn"
		default:
			return "allow"
		}
	}
	for _, c := range [][4]string{
		{"", "nonsense", "warn", "deny"}, {"allow", "Warn", "allow", "warn"}, {"deny", "allow", "deny", "allow"},
	} {
		repo.Git("config", "mail.boundary.read", c[0])
		repo.Git("config", "mail.boundary.write", c[1])
		maya := newAgent(t, repo, "maya")
		for _, path := range []string{other.Dir + "/new/a.go", other.Dir + "/.git/config", "link/a.go"} {
			got := [4]string{c[0], c[1], outcome(maya.read(path)), outcome(maya.write(path))}
			assert.Equal(t, c, got, path)
		}
		assert.Zero(t, maya.write(unknown.Dir+"/a.go", other.Dir+"-beside/a.go"))
		assert.Empty(t, maya.listed())
	}
}

func TestGuardFailsOpen(t *testing.T) {
	repo := scratch.New(t)
	maya := newAgent(t, repo, "maya")
	theo := newAgent(t, repo, "theo")
	state := maya.box.Store().Repository().StatePath
	for _, damage := range []string{"", "[null]", `[{"Actor":`, `{}`} {
		require.NoError(t, maya.take(0, "a.go"))
		require.NoError(t, os.WriteFile(state("claims.json"), []byte(damage), 0o644))
		assert.Zero(t, theo.write("a.go", "", "\x00", strings.Repeat("x/", 5000)))
		require.NoError(t, claim.EndTurn(theo.box))
	}

	require.NoError(t, maya.take(0, "a.go"))
	require.NoError(t, os.Remove(state("claims.lock")))
	require.NoError(t, os.Mkdir(state("claims.lock"), 0o755))
	assert.Zero(t, theo.write("b.go"), "a hold that cannot be recorded is done without")
	assert.NotEmpty(t, theo.write("a.go").Block, "a claim that can be read still blocks")
}
