//go:build unix

package stress

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"
)

// team are the mailboxes that most mail goes to. The first sends, and the second acks.
var team = []string{"maya", "theo", "eli"}

// fact is one thing that a write makes true.
type fact struct{ box, verb, subject string }

// The verbs of facts.
const (
	holds   = "holds"
	hasRead = "has read"
	isGone  = "is gone"
)

// facts counts how often each fact is found in a repository.
type facts map[fact]int

// outcome is what must be found of a write.
type outcome string

const (
	whole   outcome = "whole"
	nothing outcome = "nothing"
	either  outcome = "whole or nothing"
)

// write is a command, with the facts that it makes true: all of them or none.
type write struct {
	args  []string
	input string
	facts []fact
	want  outcome
	// ended says how the command ended, for the report of a failure.
	ended string
}

func body(subject string) string { return "The body of " + subject }

func (s *store) newName(prefix string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.serial++
	return fmt.Sprint(prefix, s.serial)
}

// send is a message from the first mailbox to all of them, so that each copy is in an inbox.
func (s *store) send(boxes ...string) *write {
	subject := s.newName("m")
	w := &write{
		args: []string{
			"send", "--actor", boxes[0], "--to", strings.Join(boxes, ","),
			"--subject", subject, "--body", body(subject),
		},
	}
	for _, box := range boxes {
		w.facts = append(w.facts, fact{box, holds, subject})
	}
	return w
}

// packedBatch is a number of messages to the team that is stored as a pack.
const packedBatch = 55

func (s *store) batch(count int) *write {
	w := &write{args: []string{"send", "--batch", "-"}}
	for range count {
		one := s.send(team...)
		subject := one.facts[0].subject
		line, err := json.Marshal(map[string]any{"from": team[0], "to": team, "subject": subject, "body": body(subject)})
		require.NoError(s.t, err)
		w.input += string(line) + "\n"
		w.facts = append(w.facts, one.facts...)
	}
	return w
}

// stock sends mail for [store.ack] to use.
func (s *store) stock(count int) {
	w := s.batch(count)
	var receipt struct{ IDs []string }
	require.NoError(s.t, json.Unmarshal(s.must(w).stdout.Bytes(), &receipt))
	for i, id := range receipt.IDs {
		s.unread = append(s.unread, row{ID: id, Subject: w.facts[i*len(team)].subject})
	}
}

// ackSize is the number of messages in an ack.
const ackSize = 3

// ack is of mail that no other ack names. It sends more if the stock has run out.
func (s *store) ack() *write {
	if s.unreadCount() < ackSize {
		s.stock(5 * ackSize)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	w := &write{args: []string{"ack", "--actor", team[1]}}
	for _, message := range s.unread[:ackSize] {
		w.args = append(w.args, message.ID)
		w.facts = append(w.facts, fact{team[1], hasRead, message.Subject})
	}
	s.unread = s.unread[ackSize:]
	return w
}

func (s *store) unreadCount() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.unread)
}

// deletion is of mailboxes that hold no mail.
func deletion(boxes ...string) *write {
	w := &write{args: append([]string{"mailbox", "delete", "--force"}, boxes...)}
	for _, box := range boxes {
		w.facts = append(w.facts, fact{box: box, verb: isGone})
	}
	return w
}

func (s *store) prepare(w *write, wrapper ...string) *process {
	p := s.command(w.args, wrapper...)
	if w.input != "" {
		p.Stdin = strings.NewReader(w.input)
	}
	return p
}

// try runs a write, which may fail, and enters it in the ledger.
func (s *store) try(w *write, wrapper ...string) *process {
	p := s.prepare(w, wrapper...)
	_ = p.Run()
	s.enter(w, p)
	return p
}

func (s *store) must(w *write) *process {
	s.t.Helper()
	p := s.try(w)
	require.True(s.t, p.ProcessState.Success(), p)
	return p
}

// enter holds a write to what its process said of it. A write may be tried again.
func (s *store) enter(w *write, p *process) {
	const interrupted = 130
	s.mu.Lock()
	defer s.mu.Unlock()
	if w.want == "" {
		s.writes = append(s.writes, w)
	}
	w.ended = p.String()
	switch code := p.failure().Code; {
	case p.ProcessState.Success(), code == "unconfirmed":
		w.want = whole
	case p.killed():
		w.want = either
	case code != "", p.ProcessState.ExitCode() == interrupted:
		w.want = nothing
	default:
		s.t.Errorf("failed without saying why: %s", p)
	}
	for _, f := range w.facts {
		if !slices.Contains(s.boxes, f.box) {
			s.boxes = append(s.boxes, f.box)
		}
	}
}

// requireLedger compares what was found with the ledger. A write that could
// have gone either way must from then on stay as it was found.
func (s *store) requireLedger(source string, found facts) {
	s.t.Helper()
	strays := maps.Clone(found)
	for _, w := range s.writes {
		if w.want == either {
			w.want = map[bool]outcome{true: whole, false: nothing}[found[w.facts[0]] > 0]
		}
		want := map[outcome]int{whole: 1}[w.want]
		for _, f := range w.facts {
			if found[f] != want {
				s.t.Fatalf("%s: %v is found %d times, not %d, after %s", source, f, found[f], want, w.ended)
			}
			delete(strays, f)
		}
	}
	maps.DeleteFunc(strays, func(f fact, _ int) bool { return f.verb == isGone })
	require.Empty(s.t, strays, "%s: nobody wrote these", source)
}

type row struct {
	ID, Subject, Preview string
	To                   []string
	Read                 bool
}

// inbox lists a mailbox, newest first. It must do so without a word of damage.
func (s *store) inbox(dir, box string) (rows []row, exists bool, err error) {
	p := s.command([]string{"inbox", "--all", "--actor", box})
	p.Dir = dir
	var list struct{ Items []row }
	err = p.Run()
	if strings.Contains(p.stderr.String(), "no mailbox") {
		return nil, false, nil
	}
	if err != nil || p.stderr.Len() > 0 || json.Unmarshal(p.stdout.Bytes(), &list) != nil {
		return nil, false, fmt.Errorf("cannot list: %s", p)
	}
	return list.Items, true, nil
}

func (s *store) askGitMail() facts {
	s.t.Helper()
	found := facts{}
	for _, box := range s.boxes {
		rows, exists, err := s.inbox(s.git.Dir, box)
		require.NoError(s.t, err)
		if !exists {
			found[fact{box: box, verb: isGone}]++
		}
		for _, message := range rows {
			require.Equal(s.t, body(message.Subject), message.Preview)
			found[fact{box, holds, message.Subject}]++
			if message.Read {
				found[fact{box, hasRead, message.Subject}]++
			}
		}
	}
	return found
}

// askGit reads the mailboxes with git alone. Unlike a listing, it shows an
// entry that was made twice.
func (s *store) askGit() facts {
	found := facts{}
	subjects := map[string]string{}
	var entries [][]string
	const format = "--format=%H|%s|%P|" +
		"%(trailers:key=Entry,valueonly,separator=)|%(trailers:key=Mailbox,valueonly,separator=)"
	for line := range strings.Lines(s.git.Git("log", format, "--glob=refs/agent-mail/*")) {
		fields := strings.Split(strings.TrimSpace(line), "|")
		subjects[fields[0]] = fields[1]
		entries = append(entries, fields)
	}
	for _, box := range s.boxes {
		found[fact{box: box, verb: isGone}] = 1
	}
	marks := map[string]string{}
	for _, entry := range entries {
		id := entry[0]
		parents := strings.Fields(entry[2])
		box := entry[4]
		switch entry[3] {
		case "open":
			delete(found, fact{box: box, verb: isGone})
		case "deliver":
			found[fact{box, holds, subjects[parents[1]]}]++
		case "mark":
			marks[box] += id + ":marks\n"
		}
	}
	for box, blobs := range marks {
		for line := range strings.Lines(s.git.GitWithInput(blobs, "cat-file", "--batch")) {
			if id, ok := strings.CutPrefix(strings.TrimSpace(line), "read "); ok {
				found[fact{box, hasRead, subjects[id]}]++
			}
		}
	}
	return found
}
