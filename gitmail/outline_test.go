package gitmail_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"git-mail/gitmail"
	"git-mail/gitmail/internal/presence"
	"git-mail/testdata/scratch"
)

// crowd is a repository with enough mailboxes for the roster to be saved.
type crowd struct {
	t        *testing.T
	repo     *scratch.Repo
	store    *gitmail.Store
	warnings []error
}

func newCrowd(t *testing.T) *crowd {
	c := &crowd{t: t, repo: scratch.New(t)}
	c.store = openStore(t, c.repo, gitmail.WithWarnings(func(err error) { c.warnings = append(c.warnings, err) }))
	var names []string
	for i := range 20 {
		names = append(names, fmt.Sprint("extra", i))
	}
	_, err := openMailbox(t, c.store, "maya").Send(t.Context(), gitmail.Draft{To: names, Body: "Text"})
	require.NoError(t, err)
	return c
}

func (c *crowd) register(name string, change gitmail.ProfileChange) {
	_, err := openMailbox(c.t, c.store, name).Register(c.t.Context(), change)
	require.NoError(c.t, err)
}

func (c *crowd) session(name, branch string, ended bool) {
	record := &presence.Session{Actor: name, Branch: branch, Ended: ended, LastHeardAt: time.Now()}
	require.NoError(c.t, presence.Save(c.store.Repository(), record))
}

func (c *crowd) resolve(address string) string {
	name, err := c.store.Resolve(c.t.Context(), address)
	require.NoError(c.t, err)
	return name
}

func (c *crowd) rosterPath() string { return c.store.Repository().StatePath("roster") }

// saveRoster leaves a file that has every mailbox as it is now.
func (c *crowd) saveRoster() []byte {
	require.NoError(c.t, os.RemoveAll(c.rosterPath()))
	c.resolve("nobody")
	saved, err := os.ReadFile(c.rosterPath())
	require.NoError(c.t, err)
	return saved
}

// loseTip takes away the newest entry of a mailbox.
func (c *crowd) loseTip(name string) {
	c.repo.ForgetRecentWrites()
	tip := c.repo.Git("rev-parse", "refs/agent-mail/"+name)
	require.NoError(c.t, os.Remove(filepath.Join(c.repo.Dir, ".git", "objects", tip[:2], tip[2:])))
}

func TestAnAliasFollowsItsMailboxAfterTheRosterWasSaved(t *testing.T) {
	c := newCrowd(t)
	const odd = `Zoë "the first" one`
	for name, alias := range map[string]string{"ada": "boss", "theo": odd, "iris": "gone", "omar": "away"} {
		c.register(name, gitmail.ProfileChange{Alias: &alias})
	}
	saved := c.saveRoster()
	assert.Equal(t, "ada", c.resolve("BOSS"))
	assert.Equal(t, "theo", c.resolve(odd))

	c.register("ada", gitmail.ProfileChange{Alias: new("")})
	c.register("extra3", gitmail.ProfileChange{Alias: new("boss")})
	c.register("lena", gitmail.ProfileChange{Alias: new("newcomer")})
	c.repo.Git("update-ref", "-d", "refs/agent-mail/iris")
	_, err := c.store.RetireMailboxes(t.Context(), gitmail.RetireQuery{Names: []string{"omar"}})
	require.NoError(t, err)
	for address, want := range map[string]string{"boss": "extra3", "newcomer": "lena", "gone": "gone", "away": "away"} {
		assert.Equal(t, want, c.resolve(address))
	}
	c.session("omar", "", false)
	assert.Equal(t, "omar", c.resolve("away"), "a retired mailbox that is live")
	now, err := os.ReadFile(c.rosterPath())
	require.NoError(t, err)
	assert.Equal(t, saved, now, "a few changes are not worth saving")
}

func TestADamagedRosterChangesNoAnswer(t *testing.T) {
	c := newCrowd(t)
	c.register("ada", gitmail.ProfileChange{Alias: new("boss")})
	saved := c.saveRoster()
	altered := bytes.Replace(saved, []byte("boss"), []byte("bass"), 1)
	for _, damaged := range [][]byte{nil, saved[:5], saved[:len(saved)/2], altered} {
		require.NoError(t, os.WriteFile(c.rosterPath(), damaged, 0o644))
		assert.Equal(t, "ada", c.resolve("boss"))
		mended, err := os.ReadFile(c.rosterPath())
		require.NoError(t, err)
		assert.Equal(t, saved, mended)
	}
}

func TestOnlyTheOfflineMailboxesThatAnAddressMeansAreRead(t *testing.T) {
	c := newCrowd(t)
	c.register("ada", gitmail.ProfileChange{Alias: new("boss")})
	c.register("theo", gitmail.ProfileChange{Role: new("docs")})
	c.session("theo", "fix", false)
	c.saveRoster()
	c.loseTip("ada")

	ctx := t.Context()
	assert.Equal(t, "theo", c.resolve("role:docs"))
	assert.Equal(t, "theo", c.resolve("branch:fix"))
	live, err := c.store.Agents(ctx, gitmail.AgentQuery{Live: true})
	require.NoError(t, err)
	require.Len(t, live, 1)
	receipt, err := openMailbox(t, c.store, "maya").
		Broadcast(ctx, gitmail.AgentQuery{Live: true}, gitmail.Draft{Body: "Text"})
	require.NoError(t, err)
	assert.Equal(t, []string{"theo"}, receipt.To)
	assert.Empty(t, c.warnings)

	assert.Equal(t, "boss", c.resolve("boss"), "as without the roster, a damaged mailbox has no alias")
	require.Len(t, c.warnings, 1)
	assert.ErrorIs(t, c.warnings[0], gitmail.ErrDamaged)
}

func TestOfflineMailboxesAreSuggestedFromTheRoster(t *testing.T) {
	c := newCrowd(t)
	c.register("felix-api", gitmail.ProfileChange{Role: new("Reviewer")})
	c.register("quartz", gitmail.ProfileChange{Discoverable: new(false)})
	c.saveRoster()
	// A session makes a mailbox count as registered, and moves no ref.
	c.session("extra17", "old", true)
	for name, want := range map[string]string{
		"felix": "felix-api", "reviewer": "felix-api", "felix-pai": "felix-api", "fel": "felix-api",
		"quarts": "", "extra1x": "extra17",
	} {
		receipt, err := openMailbox(t, c.store, "maya").Send(t.Context(), gitmail.Draft{To: []string{name}, Body: "Text"})
		require.NoError(t, err)
		assert.Equal(t, []gitmail.Stranger{{Name: name, Nearest: want}}, receipt.Unregistered)
	}
	for address, want := range map[string]string{"role:reviewer": "'felix-api'", "branch:old": "'extra17'"} {
		_, err := c.store.Resolve(t.Context(), address)
		var failure *gitmail.Error
		require.ErrorAs(t, err, &failure)
		assert.Contains(t, failure.Hint, "is reached by its name: "+want)
	}
}

func TestABriefAgentLacksOnlyWhatItsMailWouldTell(t *testing.T) {
	c := newCrowd(t)
	c.register("theo", gitmail.ProfileChange{Alias: new("boss")})
	c.session("theo", "fix", false)
	theo := openMailbox(t, c.store, "theo")
	_, err := theo.Send(t.Context(), gitmail.Draft{To: []string{"maya"}, Body: "Ready?", Wake: gitmail.Trigger})
	require.NoError(t, err)
	whole, err := theo.Agent(t.Context())
	require.NoError(t, err)
	require.Equal(t, "maya", whole.WaitingFor.Name)

	brief, err := theo.BriefAgent(t.Context())
	require.NoError(t, err)
	whole.WaitingFor = gitmail.Waiting{}
	assert.Equal(t, whole, brief)
}
