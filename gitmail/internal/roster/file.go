package roster

import (
	"fmt"
	"hash/crc32"
	"iter"
	"os"
	"strconv"
	"strings"

	"git-mail/gitmail/internal/ledger"
	"git-mail/refs"
)

// The file is a header, and then a line for each mailbox with tabs between its fields: the name, the tip,
// whether it is registered, whether it is hidden, and in quotes the alias and the role.
const fileName = "roster"

// headerOf gives the version of that layout, and a checksum of the lines.
func headerOf(lines []byte) string { return fmt.Sprintf("roster 1 %08x\n", crc32.ChecksumIEEE(lines)) }

// load yields nothing from a file that is missing, damaged or of another layout.
func load(l *ledger.Ledger) iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		if l.WithoutIndex {
			return
		}
		data, _ := os.ReadFile(l.Repo.StatePath(fileName))
		start := len(headerOf(nil))
		if len(data) < start || string(data[:start]) != headerOf(data[start:]) {
			return
		}
		for line := range strings.Lines(string(data[start:])) {
			if !yield(parseLine(strings.TrimSuffix(line, "\n"))) {
				return
			}
		}
	}
}

func parseLine(line string) Entry {
	next := func() (field string) {
		field, line, _ = strings.Cut(line, "\t")
		return field
	}
	var e Entry
	e.Name = next()
	e.tip = refs.ID(next())
	e.Registered = next() == "true"
	e.Hidden = next() == "true"
	e.Alias, _ = strconv.Unquote(next())
	e.Role, _ = strconv.Unquote(next())
	return e
}

// save reports no failure, which only costs the next reader time.
func save(l *ledger.Ledger, entries []Entry) {
	if l.WithoutIndex {
		return
	}
	var lines []byte
	for _, e := range entries {
		lines = fmt.Appendf(lines, "%s\t%s\t%t\t%t\t%q\t%q\n", e.Name, e.tip, e.Registered, e.Hidden, e.Alias, e.Role)
	}
	_ = l.Repo.WriteState(l.Repo.StatePath(fileName), append([]byte(headerOf(lines)), lines...))
}
