package stress

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/stretchr/testify/require"
)

// The system calls that change the disk. With "?", strace passes over those
// that this processor lacks.
const diskCalls = "openat,?open,?creat,write,pwrite64,ftruncate,fsync,fdatasync,?mkdir,mkdirat," +
	"?link,linkat,?rename,?renameat,renameat2,?unlink,unlinkat,?rmdir,?utime,utimensat"

// tracer runs a command under strace.
type tracer struct {
	s   *store
	log string
}

func (s *store) tracer() tracer {
	_, err := exec.LookPath("strace")
	require.NoError(s.t, err, "these tests need strace")
	return tracer{s: s, log: filepath.Join(s.t.TempDir(), "trace")}
}

func (tr tracer) wrapper(calls string, options ...string) []string {
	return append([]string{"strace", "-f", "-qq", "-y", "-o", tr.log, "-e", "trace=" + calls}, options...)
}

// ownCallsOnly has strace let go of the git commands that git-mail starts.
const ownCallsOnly = "--detach-on=execve"

func (tr tracer) text() string {
	text, _ := os.ReadFile(tr.log)
	return string(text)
}

// pid gives the id of the traced process, which must still be there.
func (tr tracer) pid() int {
	thread := strings.Fields(tr.text())[0]
	status, err := os.ReadFile("/proc/" + thread + "/status")
	require.NoError(tr.s.t, err)
	_, rest, _ := strings.Cut(string(status), "Tgid:")
	pid, err := strconv.Atoi(strings.Fields(rest)[0])
	require.NoError(tr.s.t, err)
	return pid
}

// call is a system call that succeeded.
type call struct {
	name, args string
	// paths are the files that it names, relative to the git directory if they are in it.
	paths []string
	// began and ended are lines of the trace. They differ where calls overlap.
	began, ended int
}

// target is the file that the call makes or changes.
func (c call) target() string { return c.paths[len(c.paths)-1] }

func (c call) is(prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(c.name, prefix) })
}

var (
	tracedCall  = regexp.MustCompile(`^(\w+)\((.*)\)\s+= \d`)
	tracedFile  = regexp.MustCompile(`^\d+<([^>]*)>`)
	tracedName  = regexp.MustCompile(`"([^"]*)"`)
	resumedCall = regexp.MustCompile(`^<\.\.\. \w+ resumed>`)
)

// calls lists what was traced in the order in which it ended, less the opening of files to read.
func (tr tracer) calls() []call {
	var calls []call
	unfinished := map[string]call{}
	for i, line := range strings.Split(tr.text(), "\n") {
		thread, text, _ := strings.Cut(line, " ")
		c := call{began: i, args: strings.TrimSpace(text)}
		if start, ok := strings.CutSuffix(c.args, " <unfinished ...>"); ok {
			unfinished[thread] = call{began: i, args: start}
			continue
		}
		if resumedCall.MatchString(c.args) {
			c = call{began: unfinished[thread].began, args: unfinished[thread].args + resumedCall.ReplaceAllString(c.args, "")}
		}
		parts := tracedCall.FindStringSubmatch(c.args)
		if parts == nil {
			continue
		}
		c.name = parts[1]
		c.args = parts[2]
		c.ended = i
		c.paths = tr.paths(c.args)
		if len(c.paths) > 0 && (!c.is("open") || !strings.Contains(c.args, "O_RDONLY")) {
			calls = append(calls, c)
		}
	}
	return calls
}

// paths relies on git-mail naming files in full, and running git in the git directory.
func (tr tracer) paths(args string) []string {
	matches := tracedFile.FindAllStringSubmatch(args, 1)
	if matches == nil {
		matches = tracedName.FindAllStringSubmatch(args, -1)
	}
	var paths []string
	for _, match := range matches {
		path := filepath.Clean(match[1])
		if strings.Contains(path, ":[") {
			path = "/dev/" + path
		} else if inside, err := filepath.Rel(tr.s.path(""), path); err == nil && filepath.IsLocal(inside) {
			path = inside
		}
		paths = append(paths, path)
	}
	return paths
}
