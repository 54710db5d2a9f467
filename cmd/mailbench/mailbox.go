package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Every fixture's mail goes to reader.
const (
	reader = "theo"
	writer = "maya"
	// rareWord is in one message of every rareEvery.
	rareWord  = "Quarantine"
	rareEvery = 20_000
	// idsFile lists a fixture's messages, oldest first.
	idsFile = ".git/bench-ids"
)

// team take turns at sending a fixture's mail.
var team = []string{writer, "eli", "ines", "omar"}

// batchFile gives a file for `send --batch` with the messages from first up to end.
func (b *bench) batchFile(senders []string, first, end int) string {
	text := newProse(first)
	return b.file(func(out *bufio.Writer) {
		for i := first; i < end; i++ {
			body := text.text(bodySize)
			if i%rareEvery == 0 {
				body = rareWord + " " + body[len(rareWord)+1:]
			}
			b.ok(json.NewEncoder(out).Encode(map[string]any{
				"from": senders[i%len(senders)], "to": []string{reader}, "subject": text.text(40), "body": body,
			}))
		}
	})
}

// fill sends n messages to the reader, and lists them in the repository's idsFile.
func (b *bench) fill(dir string, senders []string, n int) {
	const most = 100_000
	b.mail(dir, "register", "--actor", reader).run()
	var ids []string
	for first := 0; first < n; first += most {
		var receipt struct{ IDs []string }
		b.mail(dir, "send", "--json", "--batch", b.batchFile(senders, first, min(first+most, n))).decode(&receipt)
		ids = append(ids, receipt.IDs...)
	}
	if b.expect(len(ids) == n, "%d messages to be sent, not %d", n, len(ids)) {
		b.ok(os.WriteFile(filepath.Join(dir, idsFile), []byte(strings.Join(ids, "\n")), 0o644))
	}
}

// packAndIndex leaves a repository as it is after gc and the reader's next command.
func (b *bench) packAndIndex(dir string) string {
	b.git(dir, "gc", "--quiet").run()
	b.unread(dir)
	return dir
}

// mailFixture is like fixture for a repository with mail. If another build made
// it, the index is brought up to date here rather than in a measured command.
func (b *bench) mailFixture(name string, build func() string) string {
	dir := b.fixture(name, build)
	b.unread(dir)
	return dir
}

// unreadMail gives the fixture of n messages, none of them read.
func (b *bench) unreadMail(n int) string {
	return b.mailFixture(fmt.Sprintf("mail-%d", n), func() string {
		dir := b.repo()
		b.fill(dir, team, n)
		return b.packAndIndex(dir)
	})
}

// readMail gives the fixture of n messages, all of them read.
func (b *bench) readMail(n int) string {
	return b.mailFixture(fmt.Sprintf("mail-%d-read", n), func() string {
		dir := b.copyOf(b.unreadMail(n))
		for ids := range slices.Chunk(b.ids(dir), 10_000) {
			b.mark(dir, "ack", ids...).run()
		}
		b.git(dir, "repack", "-d", "--quiet").run()
		b.git(dir, "pack-refs", "--all").run()
		b.expect(b.unread(dir) == 0, "all mail to be read")
		return dir
	})
}

// ids gives a fixture's messages, oldest first. There is always at least one item.
func (b *bench) ids(dir string) []string {
	data, err := os.ReadFile(filepath.Join(dir, idsFile))
	b.ok(err)
	return strings.Split(string(data), "\n")
}

func (b *bench) mark(dir, verb string, ids ...string) command {
	return b.mail(dir, append([]string{verb, "--actor", reader}, ids...)...)
}

func (b *bench) send(dir, from, body string) command {
	return b.mail(dir, "send", "--json", "--actor", from, "--to", reader, "--subject", "Measuring", "--body", body)
}

func (b *bench) unread(dir string) int {
	var status struct{ Unread int }
	b.mail(dir, "status", "--actor", reader, "--json").decode(&status)
	return status.Unread
}

// decode runs a command that prints JSON.
func (c command) decode(result any) { c.b.ok(json.Unmarshal([]byte(c.run()), result)) }

// id runs a command that prints a receipt.
func (c command) id() string {
	var receipt struct{ ID string }
	c.decode(&receipt)
	return receipt.ID
}

// listing fails the group unless the command lists n items, and gives the command.
func (c command) listing(n int) command {
	var list struct{ Items []json.RawMessage }
	c.decode(&list)
	c.b.expect(len(list.Items) == n, "%d items from %s, not %d", n, c.args[1], len(list.Items))
	return c
}
