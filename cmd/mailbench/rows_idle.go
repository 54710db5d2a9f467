package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// hookRows measures what an agent pays on each tool call when there is no news.
func hookRows(b *bench) {
	b.hookRow("", b.registeredRepo(0))
	b.hookRow(", in a mailbox of "+number(largeMailbox), b.copyOf(b.readMail(largeMailbox)))
}

func (b *bench) hookRow(note, dir string) {
	hook := func(event map[string]any) command {
		event["session_id"] = "5f0c2a9e-7d1b-4c3a-9e8f-0a1b2c3d4e5f"
		event["cwd"] = dir
		input := b.file(func(out *bufio.Writer) { b.ok(json.NewEncoder(out).Encode(event)) })
		return b.mail(dir, "hook", "claude").from(input)
	}
	b.mail(dir, "login", "--worktree", "--actor", reader).run()
	greeting := hook(map[string]any{"hook_event_name": "SessionStart", "source": "startup"}).run()
	b.expect(strings.Contains(greeting, reader), "the hook to greet a new session")
	afterTool := hook(map[string]any{
		"hook_event_name": "PostToolUse", "tool_name": "Bash",
		"tool_input": map[string]any{"command": "ls"}, "tool_response": map[string]any{"stdout": sampleBody()},
	})
	b.expect(afterTool.run() == "", "the hook to have nothing to say")
	ours, git := b.compare(5*b.rounds, afterTool.time, b.git(dir, "rev-parse", "--git-dir").time)
	// A hook that fails is silent too, so check that this one works.
	id := b.send(dir, writer, "News").id()
	b.expect(strings.Contains(afterTool.run(), id), "the hook to tell of new mail")
	b.report(atMost(2.5, "`hook claude` with nothing to say"+note, ours, "`git rev-parse --git-dir`", git))
}

// idleWatchRow counts the watch's start-up too.
func idleWatchRow(b *bench) {
	const seconds = 10
	cmd := b.mail(b.registeredRepo(0), "watch", "--actor", reader, "--timeout", strconv.Itoa(seconds)).cmd()
	start := time.Now()
	err := cmd.Run()
	timedOut := cmd.ProcessState.ExitCode() == 1 && time.Since(start) >= seconds*time.Second
	if !b.expect(timedOut, "the watch to time out, not: %v", err) {
		return
	}
	used := cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	share := 100 * float64(used) / float64(seconds*time.Second)
	b.report(row{
		work: fmt.Sprintf("CPU time of a `watch` that is idle for %d s", seconds), ours: duration(used),
		result: fmt.Sprintf("%.2f %% of a core", share), target: "≤ 0.5 %", verdict: judge(share <= 0.5),
	})
}
