package compat

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"golang.org/x/tools/go/packages"

	"git-mail/testdata/scratch"
)

// releaseCommit is the baseline: the last release, in this repository's history.
const releaseCommit = "1d80b2220c9a3d60ad2c97d86438da9f32f2e39e"

// version is one side of the comparison.
type version struct {
	name   string
	source string
	binary string
	// commands is what listcommands printed.
	commands []byte
	packages []*packages.Package
}

var (
	released = &version{name: "released"}
	current  = &version{name: "current"}
)

func TestMain(m *testing.M) { os.Exit(run(m)) }

// run builds both versions first, since the go tool needs the environment that
// scratch.Main takes away.
func run(m *testing.M) int {
	built, err := os.MkdirTemp("", "git-mail-compat")
	if err == nil {
		defer os.RemoveAll(built)
		err = prepare(built)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "cannot compare with the release:", err)
		return 1
	}
	return scratch.Main(m)
}

func prepare(built string) error {
	checkout, err := filepath.Abs(filepath.Join("..", ".."))
	if err != nil {
		return err
	}
	current.source = checkout
	current.binary = filepath.Join(built, "git-mail")

	// Tools that walk the checkout for Go files pass over a folder whose name starts with a dot.
	cache := filepath.Join(checkout, ".tools", "release", releaseCommit)
	released.source = filepath.Join(cache, "source")
	released.binary = filepath.Join(cache, "git-mail")
	if err := unpackRelease(); err != nil {
		return err
	}
	if err := released.build(); err != nil {
		return err
	}
	return current.build()
}

// unpackRelease fills released.source, unless an earlier run has.
func unpackRelease() error {
	if _, err := os.Stat(released.source); err == nil {
		return nil
	}
	if _, err := output(current.source, "git", "cat-file", "-e", releaseCommit); err != nil {
		return errors.New("this clone lacks commit " + releaseCommit + "; if it is shallow, run 'git fetch --unshallow'")
	}
	// An interrupted run must not leave half a tree under the final name.
	partial := released.source + ".partial"
	if err := os.MkdirAll(partial, 0o755); err != nil {
		return err
	}
	archive := partial + ".tar"
	defer os.Remove(archive)
	if _, err := output(current.source, "git", "archive", "--output", archive, releaseCommit); err != nil {
		return err
	}
	if _, err := output(partial, "tar", "-xf", archive); err != nil {
		return err
	}
	return os.Rename(partial, released.source)
}

// build leaves it to the go tool to skip a binary that is up to date.
func (v *version) build() error {
	_, err := output(v.source, "go", "build", "-buildvcs=false", "-o", v.binary, "./cmd/git-mail")
	if err != nil {
		return err
	}
	lister := filepath.Join(current.source, "testdata", "compat", "listcommands", "main.go")
	v.commands, err = output(v.source, "go", "run", lister)
	if err != nil {
		return err
	}
	v.packages, err = loadPackages(v.source)
	return err
}

func loadPackages(dir string) ([]*packages.Package, error) {
	config := &packages.Config{Dir: dir, Mode: packages.LoadSyntax}
	loaded, err := packages.Load(config, "./...")
	if err != nil {
		return nil, err
	}
	if packages.PrintErrors(loaded) > 0 {
		return nil, fmt.Errorf("the packages in %s do not compile", dir)
	}
	adoptAliasedPackages(loaded)
	return loaded, nil
}

func output(dir, program string, args ...string) ([]byte, error) {
	var stderr bytes.Buffer
	cmd := exec.Command(program, args...)
	cmd.Dir = dir
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s in %s: %w: %s", cmd, dir, err, &stderr)
	}
	return out, nil
}
