//go:build unix

package cli_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"git-mail/testdata/scratch"
)

// goRecipe matches the README's program and the commands that build it.
var goRecipe = regexp.MustCompile("(?s)\n## From Go\n.*?```go\n(.*?)```.*?```sh\n(.*?)```")

func TestReadmeGoRecipeWorksOutsideTheCheckout(t *testing.T) {
	checkout, err := filepath.Abs("..")
	require.NoError(t, err)
	readme, err := os.ReadFile(filepath.Join(checkout, "README.md"))
	require.NoError(t, err)
	recipe := goRecipe.FindStringSubmatch(string(readme))
	require.NotNil(t, recipe)

	parent := t.TempDir()
	module := filepath.Join(parent, "notify")
	require.NoError(t, os.Symlink(checkout, filepath.Join(parent, "git-mail")))
	require.NoError(t, os.Mkdir(module, 0o755))
	require.NoError(t, os.WriteFile(filepath.Join(module, "main.go"), []byte(recipe[1]), 0o644))
	build := exec.CommandContext(t.Context(), "sh", "-ec", recipe[2])
	build.Dir = module
	build.Env = goEnv(t)
	out, err := build.CombinedOutput()
	require.NoError(t, err, "%s", out)

	repo := scratch.New(t)
	notify := exec.CommandContext(t.Context(), filepath.Join(module, "notify"))
	notify.Dir = repo.Dir
	id, err := notify.Output()
	require.NoError(t, err)
	message := mailResult(t, repo, "read", strings.TrimSpace(string(id)), "--actor", "user", "--peek")
	assert.Equal(t, "The build passed.", message.Get("body").Str)
}

// Only a clone from a path copies mail, and it copies no mailbox.
func TestReadmeOnWhatACloneCarries(t *testing.T) {
	repo := scratch.New(t)
	repo.Git("commit", "--quiet", "--allow-empty", "--message", "Begin")
	commit := mailResult(t, repo, "send", "--actor", "maya", "--to", "theo", "--body", "Private").Get("commit").Str
	for _, way := range []struct {
		source    []string
		hasObject bool
	}{
		{[]string{repo.Dir}, true},
		{[]string{"--no-local", repo.Dir}, false},
		{[]string{"file://" + repo.Dir}, false},
	} {
		clone := scratch.At(t, t.TempDir())
		clone.Git(append(append([]string{"clone", "--quiet"}, way.source...), ".")...)
		assert.Empty(t, clone.Git("for-each-ref", "refs/agent-mail"), way.source)
		objects := clone.Git("cat-file", "--batch-all-objects", "--batch-check")
		assert.Equal(t, way.hasObject, strings.Contains(objects, commit), way.source)
	}
}

// goEnv lets the go tool run in the scratch HOME. It takes modules from the
// user's cache, and asks their proxy only for one that is not there: a new
// module reads some go.mod files that building this checkout does not.
func goEnv(t *testing.T) []string {
	ask := exec.CommandContext(t.Context(), "sh", "-c", "go env GOROOT GOCACHE GOMODCACHE GOPROXY")
	outer := []string{"PATH", "HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "GOPATH", "GOCACHE", "GOMODCACHE", "GOPROXY"}
	for _, name := range outer {
		ask.Env = append(ask.Env, name+"="+scratch.Outer(name))
	}
	out, err := ask.Output()
	require.NoError(t, err)
	values := strings.Split(strings.TrimSpace(string(out)), "\n")
	require.Len(t, values, 4)
	env := append(os.Environ(),
		"PATH="+filepath.Join(values[0], "bin")+":"+os.Getenv("PATH"),
		"GOCACHE="+values[1],
		"GOMODCACHE="+values[2],
		"GOPROXY=file://"+filepath.Join(values[2], "cache", "download")+","+values[3],
		"GOSUMDB=off",
	)
	for _, name := range []string{"HTTPS_PROXY", "NO_PROXY", "SSL_CERT_FILE", "SSL_CERT_DIR"} {
		env = append(env, name+"="+scratch.Outer(name))
	}
	return env
}
