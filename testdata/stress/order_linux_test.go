package stress

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const intentFile = "agent-mail/intent.record"

var (
	objectFile = regexp.MustCompile(`^objects/(../[0-9a-f]+|pack/pack-.*\.(pack|idx))$`)
	refFile    = regexp.MustCompile(`^(refs/agent-mail/[^.]+|reftable/tables\.list|packed-refs)$`)
	// lasting matches the other names that mail depends on.
	lasting      = regexp.MustCompile(`^(objects/..|refs/agent-mail|agent-mail(/intent\.record|/seal\.key)?)$`)
	receipt      = regexp.MustCompile(`^1<.*>, "\{\\"(id|ids|deleted)\\"`)
	threeFolders = regexp.MustCompile(`^(objects|refs/agent-mail|reftable|agent-mail|/dev)(/|$)`)
)

// powerCut follows a trace, and knows at each call what a power cut could take.
// Both maps give the line at which a file last changed.
type powerCut struct {
	// content and names hold what has not been flushed since.
	content, names map[string]int

	moved, retired, printed bool
	faults                  []string
}

// checkOrder lists the ways in which a write's calls break the protocol.
func checkOrder(calls []call) []string {
	// A flush counts from its end, and any other call from its start.
	moment := func(c call) int {
		if c.is("fsync", "fdatasync") {
			return c.ended
		}
		return c.began
	}
	p := &powerCut{content: map[string]int{}, names: map[string]int{}}
	for _, c := range slices.SortedFunc(slices.Values(calls), func(a, b call) int { return moment(a) - moment(b) }) {
		p.follow(c)
	}
	p.expect(p.moved && p.retired && p.printed, "no write is in the trace")
	return p.faults
}

func (p *powerCut) expect(ok bool, fault string, args ...any) {
	if !ok {
		p.faults = append(p.faults, fmt.Sprintf(fault, args...))
	}
}

func (p *powerCut) follow(c call) {
	switch path := c.target(); {
	case c.is("fsync", "fdatasync"):
		p.flush(path, c.began)
	case c.is("pwrite") && path == intentFile && strings.Contains(c.args, `"retired`):
		p.retired = true
		p.expectSafe("the intent is retired", objectFile, lasting, refFile)
	case c.is("write") && receipt.MatchString(c.args):
		p.printed = true
		p.expect(p.retired, "the receipt is printed before the write is over")
	case c.is("write", "pwrite", "ftruncate"):
		p.expect(!objectFile.MatchString(path) && !refFile.MatchString(path), "%s is written in place", path)
		p.content[path] = c.ended
		p.retired = p.retired && path != intentFile
	case c.is("utime") && objectFile.MatchString(path) && !strings.Contains(path, "pack"):
		// An object that is used again may have come from a git that flushed nothing.
		p.content[path] = c.ended
		p.names[path] = c.ended
	case c.is("rename", "link"):
		p.giveName(c.paths[0], path, c.ended)
	case c.is("unlink") && refFile.MatchString(path):
		p.moved = true
		p.names[path] = c.ended
	case c.is("mkdir"), c.is("open") && strings.Contains(c.args, "O_CREAT"):
		p.names[path] = c.ended
	}
}

// flush covers what had changed by the time that it began.
func (p *powerCut) flush(path string, began int) {
	if p.content[path] < began {
		delete(p.content, path)
	}
	for name, changed := range p.names {
		if filepath.Dir(name) == path && changed < began {
			delete(p.names, name)
		}
	}
}

func (p *powerCut) giveName(from, to string, line int) {
	if changed, torn := p.content[from]; torn {
		p.expect(!objectFile.MatchString(to) && !refFile.MatchString(to) && !lasting.MatchString(to),
			"%s gets its name before its content is flushed", to)
		p.content[to] = changed
	}
	if refFile.MatchString(to) {
		for path := range p.content {
			p.expect(path != intentFile && !objectFile.MatchString(path), "%s moves before %s is flushed", to, path)
		}
		p.expectSafe(to+" moves", objectFile, lasting)
		p.moved = true
	}
	p.names[to] = line
}

func (p *powerCut) expectSafe(event string, kinds ...*regexp.Regexp) {
	for name := range p.names {
		needed := slices.ContainsFunc(kinds, func(kind *regexp.Regexp) bool { return kind.MatchString(name) })
		p.expect(!needed, "%s before the name %s is flushed", event, name)
	}
}

func (s *store) traceWrite(w *write) []call {
	tr := s.tracer()
	p := s.try(w, tr.wrapper(diskCalls)...)
	require.True(s.t, p.ProcessState.Success(), p)
	return tr.calls()
}

func TestOrderOfFlushesAndRenames(t *testing.T) {
	t.Parallel()
	for _, scene := range scenarios {
		t.Run(scene.name, func(t *testing.T) {
			t.Parallel()
			eachKind(t, func(t *testing.T, s *store) {
				scene.setUp(s)
				calls := s.traceWrite(scene.write(s))
				assert.Empty(t, checkOrder(calls))
				for _, c := range calls {
					if !c.is("fsync") && scene.name != "delete" {
						assert.Regexp(t, threeFolders, c.target(), "%s(%s)", c.name, c.args)
					}
				}
			})
		})
	}
}

// TestEveryFlushIsNeeded shows that checkOrder misses the loss of no flush.
func TestEveryFlushIsNeeded(t *testing.T) {
	t.Parallel()
	s := newStore(t, files)
	stockAndPack(s)
	calls := s.traceWrite(s.send(team...))
	flushes := 0
	for i, c := range calls {
		if c.is("fsync") {
			flushes++
			assert.NotEmpty(t, checkOrder(slices.Delete(slices.Clone(calls), i, i+1)), "fsync(%s)", c.args)
		}
	}
	assert.Greater(t, flushes, len(team))
}
