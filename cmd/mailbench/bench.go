package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// gitConfig turns automatic maintenance off, since it would run detached beside
// whatever is measured next. Flushing is left as git and git-mail have it.
const gitConfig = `[user]
	name = Bench
	email = bench@example.com
[init]
	defaultBranch = main
[maintenance]
	auto = false
[gc]
	auto = 0
`

// bench runs commands in a scratch HOME and a scrubbed environment. It keeps its
// first error, after which it runs nothing and reports no row, so a group reads
// as a plain list of steps.
type bench struct {
	options
	ctx  context.Context
	root string
	env  []string

	mu             sync.Mutex
	err            error
	passed, missed int
}

func newBench(ctx context.Context, o options) (*bench, error) {
	b := &bench{options: o, ctx: ctx}
	if err := b.makeRoot(); err != nil {
		return nil, err
	}
	b.env = []string{
		"HOME=" + b.root, "PATH=" + os.Getenv("PATH"), "LC_ALL=C", "TZ=UTC",
		"GIT_CONFIG_NOSYSTEM=1", "AMQ_NO_UPDATE_CHECK=1",
	}
	err := errors.Join(
		b.install(&b.binary),
		b.install(&b.peer),
		os.WriteFile(filepath.Join(b.root, ".gitconfig"), []byte(gitConfig), 0o644),
	)
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(b.root))
	}
	return b, nil
}

// makeRoot makes the scratch HOME. It lies on the same file system as the
// fixtures, so that their packs can be linked rather than copied.
func (b *bench) makeRoot() (err error) {
	if b.fixtures == "" {
		b.root, err = os.MkdirTemp("", "mailbench-")
		b.fixtures = b.root
		return err
	}
	b.fixtures, err = filepath.Abs(b.fixtures)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(b.fixtures, 0o755); err != nil {
		return err
	}
	b.root, err = os.MkdirTemp(b.fixtures, "mailbench-")
	return err
}

// install replaces a program's path with that of a copy, made as `make install`
// makes it. A file fresh from the linker lies in the page cache in smaller
// pieces, and starts measurably slower.
func (b *bench) install(program *string) error {
	if *program == "" {
		return nil
	}
	source, err := exec.LookPath(*program)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp(b.root, "bin")
	if err != nil {
		return err
	}
	*program = filepath.Join(dir, filepath.Base(source))
	if out, err := exec.CommandContext(b.ctx, "install", "-m", "755", source, *program).CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, out)
	}
	return nil
}

// ok keeps err if it is the first, and reports whether all is still well.
func (b *bench) ok(err error) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.err == nil {
		b.err = err
	}
	return b.err == nil
}

// expect fails the group unless a measured command did what it is measured for.
func (b *bench) expect(condition bool, what string, args ...any) bool {
	if !condition {
		return b.ok(errors.New("expected " + fmt.Sprintf(what, args...)))
	}
	return b.ok(nil)
}

func (b *bench) logf(format string, args ...any) {
	fmt.Fprintf(os.Stderr, "mailbench: "+format+"\n", args...)
}

// folder gives a new folder, which lasts until the end of the group.
func (b *bench) folder() string {
	work := filepath.Join(b.root, "work")
	b.ok(os.MkdirAll(work, 0o755))
	dir, err := os.MkdirTemp(work, "")
	if !b.ok(err) {
		return work
	}
	return dir
}

func (b *bench) clear() { b.ok(os.RemoveAll(filepath.Join(b.root, "work"))) }

// repo gives a new repository with one commit. The flags are for `git init`.
func (b *bench) repo(flags ...string) string {
	dir := b.folder()
	b.git(dir, append([]string{"init", "--quiet"}, flags...)...).run()
	b.git(dir, "commit", "--quiet", "--allow-empty", "--message", "Begin").run()
	return dir
}

// command is a program that can be run any number of times.
type command struct {
	b    *bench
	dir  string
	args []string
	// stdin is the path of the file to feed it, if any.
	stdin string
	// env is added to the bench's own.
	env []string
}

func (b *bench) command(dir, program string, args ...string) command {
	return command{b: b, dir: dir, args: append([]string{program}, args...)}
}

func (b *bench) git(dir string, args ...string) command { return b.command(dir, "git", args...) }

// mail runs the binary itself, as hooks do and as the peer is run, not through `git mail`.
func (b *bench) mail(dir string, args ...string) command { return b.command(dir, b.binary, args...) }

// from gives the command with a file on its input.
func (c command) from(path string) command {
	c.stdin = path
	return c
}

func (c command) cmd() *exec.Cmd {
	cmd := exec.CommandContext(c.b.ctx, c.args[0], c.args[1:]...)
	cmd.Dir = c.dir
	cmd.Env = slices.Concat(c.b.env, c.env)
	return cmd
}

// run runs the command, which must succeed, and gives its output less the last line end.
func (c command) run() string {
	var out bytes.Buffer
	c.runTo(&out)
	return strings.TrimSuffix(out.String(), "\n")
}

func (c command) runTo(out io.Writer) {
	if !c.b.ok(nil) {
		return
	}
	var stderr bytes.Buffer
	cmd := c.cmd()
	cmd.Stdout = out
	cmd.Stderr = &stderr
	if c.stdin != "" {
		file, err := os.Open(c.stdin)
		if !c.b.ok(err) {
			return
		}
		defer file.Close()
		cmd.Stdin = file
	}
	if err := cmd.Run(); err != nil {
		c.b.ok(fmt.Errorf("%.200s: %w: %s", strings.Join(c.args, " "), err, bytes.TrimSpace(stderr.Bytes())))
	}
}
