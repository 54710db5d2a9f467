package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"

	"git-mail/refs"
)

// holderCommand is the argument with which mailbench takes sessionsLock in the
// current repository, prints a line, and holds the lock until its input ends.
const (
	holderCommand = "hold"
	sessionsLock  = "sessions.lock"
)

func runHolder() error {
	ctx := context.Background()
	repo, err := refs.Open(ctx, ".", refs.Options{Namespace: "agent-mail", ConfigSection: "mail"})
	if err != nil {
		return err
	}
	defer repo.Close()
	lock, err := repo.Lock(ctx, sessionsLock)
	if err != nil {
		return err
	}
	defer lock.Release()
	fmt.Println("{}")
	_, err = io.Copy(io.Discard, os.Stdin)
	return err
}

// stoppedHolderRow times the first tool hook after a turn's end, which has to change its session's record.
func stoppedHolderRow(b *bench) {
	dir := b.registeredRepo(0)
	session := b.liveAs(dir, reader)
	self, err := os.Executable()
	b.ok(err)
	var slowest time.Duration
	for range b.fewer(13) {
		session.hook("Stop", nil).run()
		id := b.send(dir, writer, "News").id()
		hook := session.afterTool()
		holder := b.command(dir, self, holderCommand).start()
		if holder.read(&struct{}{}) {
			b.command(dir, "sh", "-c", "kill -STOP "+strconv.Itoa(holder.cmd.Process.Pid)).run()
		}
		var said string
		slowest = max(slowest, timed(func() { said = hook.run() }))
		holder.kill()
		b.expect(strings.Contains(said+hook.run(), id), "that hook or the next to tell of new mail")
		b.mark(dir, "ack", id).run()
	}
	session.end().run()
	b.report(row{
		work: "the slowest tool hook beside a stopped holder of `" + sessionsLock + "`", ours: duration(slowest),
		target: "≤ 1 s", verdict: judge(slowest <= time.Second),
	})
}
