package cli_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"git-mail/cli"
	"git-mail/testdata/scratch"
	"git-mail/testdata/script"
)

type isolated struct{ *testing.M }

func (m isolated) Run() int { return scratch.Main(m.M) }

func TestMain(m *testing.M) {
	testscript.Main(isolated{m}, map[string]func(){"git-mail": func() { os.Exit(cli.Main()) }})
}

func TestScripts(t *testing.T) {
	script.RunOnEachBackend(t, script.Options{Dir: filepath.Join("..", "testdata", "scripts")})
}
