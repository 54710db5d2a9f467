package refs

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"git-mail/testdata/scratch"
)

func TestLocalPath(t *testing.T) {
	for address, want := range map[string]string{
		"../mail.git": "../mail.git", "/a:b": "/a:b", "./a:b": "./a:b", "file:///a%20b": "/a b", "file://localhost/a": "/a",
		"host:mail.git": "", "git@host:a/b": "", "ssh://host/a": "", "https://host/a": "", "helper::/a": "",
	} {
		path, local := localPath(address)
		if assert.Equal(t, want != "", local, address) && local {
			assert.Equal(t, want, path)
		}
	}
}

func TestPushAddress(t *testing.T) {
	rewrites := map[string][]string{
		"ssh:.pushinsteadof":     {"https://"},
		"git@a.b:.pushinsteadof": {"x", "https://a.b/"},
		"read:.insteadof":        {"https://a.b/c"},
	}
	for want, remote := range map[string]map[string][]string{
		"given":       nil,
		"git@a.b:c":   {"url": {"https://a.b/c", "second"}},
		"ssh:d":       {"url": {"withdrawn", "", "https://d"}, "pushurl": {"withdrawn", ""}},
		"https://a.b": {"url": {"read"}, "pushurl": {"https://a.b"}},
	} {
		address, isFinal := pushAddress("given", remote, rewrites)
		assert.Equal(t, want, address)
		assert.Equal(t, want == "git@a.b:c" || want == "ssh:d", isFinal, want)
	}
}

func FuzzRemoteAddress(f *testing.F) {
	f.Add("me", "p@ss", "host/a@b")
	f.Add("token", "", "host")
	f.Fuzz(func(t *testing.T, user, password, rest string) {
		localPath(rest)
		localPath("file://" + rest)
		if host, _, _ := strings.Cut(rest, "/"); !strings.Contains(host, "@") && !strings.Contains(user+password, "/") {
			assert.Equal(t, "https://"+rest, (&Remote{address: "https://" + user + ":" + password + "@" + rest}).String())
		}
	})
}

func FuzzRemoteListing(f *testing.F) {
	id := strings.Repeat("a", 40)
	f.Add(id + "\trefs/ns/theo\n" + id + "\trefs/heads/refs/ns/eli\nwarning\n")
	f.Fuzz(func(t *testing.T, text string) {
		for name, id := range parseListing(text, "\t", "refs/ns/") {
			assert.True(t, id.Valid())
			assert.Contains(t, "\n"+text+"\n", "\n"+string(id)+"\trefs/ns/"+name)
		}
	})
}

func TestPushOfAMissingCommitMovesNoRef(t *testing.T) {
	f := newFixture(t, ways[0])
	hub := scratch.New(t, "--bare")
	remote, err := f.Remote(t.Context(), hub.Dir)
	require.NoError(t, err)
	tips := f.extend("a", "b")
	missing := ID(strings.Repeat("1", f.hashLength()))

	require.Error(t, remote.Push(t.Context(), []Push{{Name: "a", New: tips["a"]}, {Name: "c", New: missing}}))
	assert.Empty(t, hub.Git("for-each-ref"))
	require.NoError(t, remote.Push(t.Context(), []Push{{Name: "a", New: tips["a"]}}))
	listed, err := remote.List(t.Context())
	require.NoError(t, err)
	assert.Equal(t, map[string]ID{"a": tips["a"]}, listed)
	assert.Empty(t, f.glob(f.StatePath(exchangePrefix+"*")))
}

func TestAFolderIsListedAsAFetchWouldListIt(t *testing.T) {
	f := newFixture(t, ways[0])
	hub := scratch.New(t, "--bare")
	remote, err := f.Remote(t.Context(), hub.Dir)
	require.NoError(t, err)
	assert.Equal(t, map[string]ID{}, remote.listFolder(t.Context()))

	tips := f.extend("a", "b")
	require.NoError(t, remote.Push(t.Context(), []Push{{Name: "a", New: tips["a"]}, {Name: "b", New: tips["b"]}}))
	hub.Git("update-ref", "refs/heads/main", string(tips["a"]))
	hub.Git("update-ref", f.RefName("c/d"), string(tips["a"]))
	hub.Git("config", "uploadpack.hideRefs", f.RefName("b"))
	fetched, err := remote.listPrefix(t.Context())
	require.NoError(t, err)
	assert.Equal(t, map[string]ID{"a": tips["a"], "c/d": tips["a"]}, fetched)
	assert.Equal(t, fetched, remote.listFolder(t.Context()))

	f.git.Git("config", "protocol.file.allow", "never")
	remote, err = f.Remote(t.Context(), hub.Dir)
	require.NoError(t, err)
	_, err = remote.List(t.Context())
	assert.ErrorContains(t, err, "not allowed")
}

func TestAWorktreesOwnSettingLetsAPushReachAFolder(t *testing.T) {
	f := newFixture(t, ways[0])
	f.git.Git("config", "extensions.worktreeConfig", "true")
	f.git.Git("config", "protocol.file.allow", "never")
	f.git.Git("config", "--worktree", "protocol.file.allow", "always")
	hub := scratch.New(t, "--bare")
	remote, err := f.Remote(t.Context(), hub.Dir)
	require.NoError(t, err)
	tips := f.extend("a")
	require.NoError(t, remote.Push(t.Context(), []Push{{Name: "a", New: tips["a"]}}))
	assert.Equal(t, string(tips["a"]), hub.Git("rev-parse", f.RefName("a")))
}
