package stress

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// scenario is a write, and the state of the repository in which it begins.
type scenario struct {
	name  string
	setUp func(*store)
	write func(*store) *write
}

// scenarios begin with those of a short run.
var scenarios = []scenario{
	{"send", stockAndPack, func(s *store) *write { return s.send("maya", "theo", "eli", "new") }},
	{"ack", stockForASave, (*store).ack},
	{"first send", func(*store) {}, func(s *store) *write { return s.send("maya", "theo") }},
	{"send after a crash", crash, func(s *store) *write { return s.send("maya", "new2") }},
	{"batch", stockAndPack, func(s *store) *write { return s.batch(packedBatch) }},
	{"delete", registerTwo, func(*store) *write { return deletion("packed", "loose") }},
}

// stockAndPack leaves one mailbox only in packed-refs.
func stockAndPack(s *store) {
	s.stock(ackSize)
	s.git.Git("pack-refs", "--all")
	s.must(s.send("maya", "theo"))
}

// stockForASave leaves so much unindexed that the reader's steps include saving the index.
func stockForASave(s *store) {
	s.stock(12)
	stockAndPack(s)
	s.removeIndexes()
}

func registerTwo(s *store) {
	s.mail("register", "--actor", "packed")
	stockAndPack(s)
	s.mail("register", "--actor", "loose")
}

// crash leaves a send that has taken effect but is not finished.
func crash(s *store) {
	stockAndPack(s)
	tr := s.tracer()
	p := s.try(s.send("maya", "theo", "eli", "new1", "new2"), tr.inject(s.pastNoReturn("new2"), 1, kill)...)
	require.True(s.t, p.killed(), p)
}

// pastNoReturn is a step at which a send has moved a ref. In process, it has yet to move the box.
func (s *store) pastNoReturn(box string) step {
	if s.kind.name == files.name {
		return step{call: "?renameat,renameat2", path: s.refFile(box)}
	}
	return step{call: "fsync", path: s.refsDir()}
}

// step is a system call on a file in the git directory or, with no path, on any file.
type step struct {
	call, path string
	// times is how many of its occurrences to try.
	times int
}

// fault is what strace does at a step.
type fault struct {
	name, injection string
	// at are the beginnings of the names of the calls that it applies to.
	at []string
	// signal spares git's commands: a kill of git is git's affair.
	signal bool
}

var (
	changes   = []string{"open", "write", "pwrite", "ftruncate", "mkdir", "link", "rename"}
	allSteps  = append([]string{"fsync", "fdatasync", "unlink"}, changes...)
	kill      = fault{name: "kill", injection: "signal=KILL", at: allSteps, signal: true}
	terminate = fault{name: "terminate", injection: "signal=TERM", at: []string{"fsync", "rename"}, signal: true}
	noSpace   = fault{name: "no space", injection: "error=ENOSPC", at: changes}
	badFlush  = fault{name: "failing flush", injection: "error=EIO", at: []string{"fsync", "fdatasync"}}
)

func (f fault) scope() []string {
	if f.signal {
		return []string{ownCallsOnly}
	}
	return nil
}

// inject gives the wrapper that causes the fault the nth time a thread reaches the step.
func (tr tracer) inject(at step, n any, f fault) []string {
	options := append(f.scope(), "-e", fmt.Sprintf("inject=%s:%s:when=%v", at.call, f.injection, n))
	if at.path != "" {
		options = append(options, "-P", tr.s.path(at.path))
	}
	return tr.wrapper(at.call, options...)
}

func (tr tracer) injected() bool {
	text := tr.text()
	return strings.Contains(text, "(INJECTED)") || strings.Contains(text, "--- SIGTERM")
}

// changingName matches the files whose names differ from one run to the next.
var changingName = regexp.MustCompile(
	`^objects/(..(/|$)|pack/)|^reftable/(0x|tables_)|\.tmp$|/(location|leases|staged)\.`)

// byTheClock matches the files that a write touches only if a new period of the journal has just begun.
var byTheClock = regexp.MustCompile(`^agent-mail/journal\.(old|d)$`)

// steps runs the write once, and lists the steps at which the fault can strike.
func (s *store) steps(w *write, f fault) []step {
	tr := s.tracer()
	p := s.try(w, tr.wrapper(diskCalls, f.scope()...)...)
	require.True(s.t, p.ProcessState.Success(), p)
	var steps []step
	count := func(name, path string) {
		i := slices.IndexFunc(steps, func(at step) bool { return at.call == name && at.path == path })
		if i < 0 {
			i = len(steps)
			steps = append(steps, step{call: name, path: path})
		}
		// After the first few objects, one more is the same step again.
		steps[i].times = min(steps[i].times+1, scaled(2, 4))
	}
	for _, c := range tr.calls() {
		path := c.target()
		if c.name == "rename" || c.name == "link" {
			// Strace selects these, unlike renameat and linkat, by their first path alone.
			path = c.paths[0]
		}
		switch {
		case !c.is(f.at...) || filepath.IsAbs(path):
		case byTheClock.MatchString(path):
		case !changingName.MatchString(path):
			count(c.name, path)
		case !c.is("open", "write", "unlink"):
			// Without a path these would also hit reads and pipes. TestFullDisk fails them.
			count(c.name, "")
		}
	}
	require.NotEmpty(s.t, steps)
	return steps
}

// TestFaultAtEachStep learns a write's steps from a trace. It then repeats the
// write in a fresh copy of the repository for each step, with a fault there.
func TestFaultAtEachStep(t *testing.T) {
	t.Parallel()
	for _, scene := range scenarios[:scaled(2, len(scenarios))] {
		t.Run(scene.name, func(t *testing.T) {
			t.Parallel()
			eachKind(t, func(t *testing.T, start *store) {
				scene.setUp(start)
				faults := []fault{kill, noSpace, badFlush}
				if !testing.Short() || scene.name == scenarios[0].name {
					faults = append(faults, terminate)
				}
				for _, f := range faults {
					t.Run(f.name, func(t *testing.T) {
						t.Parallel()
						s := start.copyTo(t, t.TempDir())
						for _, at := range s.steps(scene.write(s), f) {
							strikeStep(t, start, scene, at, f)
						}
					})
				}
			})
		})
	}
}

// strikeStep must cause the fault at the step's first time. Strace counts for
// each thread, and Go changes threads, so a later time can be out of its reach.
func strikeStep(t *testing.T, start *store, scene scenario, at step, f fault) {
	for n, misses := 1, 0; n <= at.times && misses < 5; {
		struck := true
		t.Run(fmt.Sprint(at.call, " ", strings.ReplaceAll(at.path, "/", ":"), " ", n), func(t *testing.T) {
			s := start.copyTo(t, t.TempDir())
			tr := s.tracer()
			p := s.try(scene.write(s), tr.inject(at, n, f)...)
			struck = tr.injected() || p.killed()
			if !struck {
				t.Skip("not reached")
			}
			s.requireRecovers(func() {
				if random(t).IntN(3) == 0 {
					s.git.Git("gc", "--quiet", "--prune=now")
				}
			})
		})
		if struck {
			n++
		} else {
			misses++
			if n > 1 {
				return
			}
		}
		require.Less(t, misses, 5, "%v is never reached", at)
	}
}

func TestNoWriteSucceedsWithoutAFlush(t *testing.T) {
	t.Parallel()
	eachKind(t, func(t *testing.T, s *store) {
		stockAndPack(s)
		for _, w := range []*write{s.send(team...), s.ack(), s.batch(packedBatch)} {
			p := s.try(w, s.tracer().inject(step{call: "fsync"}, "1+", badFlush)...)
			require.Contains(t, strings.ToLower(p.failure().Message), "input/output error", p)
		}
		s.requireRecovers()
	})
}

func TestLastFlushFailing(t *testing.T) {
	t.Parallel()
	eachKind(t, func(t *testing.T, s *store) {
		stockAndPack(s)
		w := s.send(team...)
		w.args = append(w.args, "--key", "once")
		failing := s.tracer().inject(step{call: "fsync", path: s.refsDir()}, "1+", badFlush)
		p := s.try(w, failing...)
		require.Equal(t, "unconfirmed", p.failure().Code, p)
		require.Error(t, s.prepare(w, failing...).Run(), "a repeat vouches for what is not on disk")
		s.must(w)
		s.requireRecovers()
	})
}

// TestGitOutlivesAKill kills git-mail's whole process group while its `git
// update-ref` holds locks that would block the user.
func TestGitOutlivesAKill(t *testing.T) {
	t.Parallel()
	eachKind(t, func(t *testing.T, s *store) {
		stockAndPack(s)
		lock := s.refFile("eli") + ".lock"
		pause := fault{injection: "delay_enter=" + fmt.Sprint(eventually.Microseconds())}
		w := s.send(team...)
		p := s.prepare(w, s.tracer().inject(step{call: "fsync", path: lock}, 1, pause)...)
		p.Env = append(os.Environ(), "GIT_MAIL_BACKEND=git")
		require.NoError(t, p.Start())
		s.await("git to lock a ref", func() bool {
			info, err := os.Stat(s.path(lock))
			return err == nil && info.Size() > 0
		})
		// Strace is in the group, and its end lets git go on.
		require.NoError(t, p.killGroup())
		require.Error(t, p.Wait())
		s.enter(w, p)
		s.holdLock()()
		require.Empty(t, s.leftovers())
		s.requireRecovers()
	})
}
