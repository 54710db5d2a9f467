package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"strconv"
	"time"
)

func init() {
	addGroup(90, "hook", hookRow)
	addGroup(91, "idle", idleWatchRow)
}

// hookRow measures what an agent pays on each tool call when there is no news.
func hookRow(b *bench) {
	dir := b.office(0)
	hook := func(event map[string]any) command {
		event["session_id"], event["cwd"] = "5f0c2a9e-7d1b-4c3a-9e8f-0a1b2c3d4e5f", dir
		return b.mail(dir, "hook", "claude").from(b.file(func(out *bufio.Writer) { b.ok(json.NewEncoder(out).Encode(event)) }))
	}
	b.expect(hook(map[string]any{"hook_event_name": "SessionStart", "source": "startup"}).run() != "", "the hook to greet a new session")
	quiet := hook(map[string]any{
		"hook_event_name": "PostToolUse", "tool_name": "Bash",
		"tool_input": map[string]any{"command": "ls"}, "tool_response": map[string]any{"stdout": newProse(0).text(bodySize)},
	})
	b.expect(quiet.run() == "", "the hook to have nothing to say")
	ours, git := b.compare(5*b.rounds, quiet.time, b.git(dir, "rev-parse", "--git-dir").time)
	b.report(atMost(2.5, "`hook claude` with nothing to say", ours, "`git rev-parse --git-dir`", git))
}

// idleWatchRow counts the watch's start-up too.
func idleWatchRow(b *bench) {
	const seconds = 10
	cmd := b.mail(b.office(0), "watch", "--actor", reader, "--timeout", strconv.Itoa(seconds)).cmd()
	err := cmd.Run()
	if !b.expect(cmd.ProcessState.ExitCode() == 1, "the watch to time out, not: %v", err) {
		return
	}
	used := cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	share := 100 * float64(used) / float64(seconds*time.Second)
	b.report(row{
		work: fmt.Sprintf("CPU time of a `watch` that is idle for %d s", seconds), ours: duration(used),
		result: fmt.Sprintf("%.2f %% of a core", share), target: "≤ 0.5 %", verdict: judge(share <= 0.5),
	})
}
