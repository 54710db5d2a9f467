package main

import (
	"bufio"
	"crypto/rand"
	"encoding/json"
	"maps"
	"strings"
)

// hooked is a session of Claude Code as its hooks see it. The benchmark is the harness.
type hooked struct {
	b       *bench
	dir, id string
}

func (b *bench) newHooked(dir string) hooked { return hooked{b: b, dir: dir, id: rand.Text()} }

// liveAs starts a session that holds a mailbox.
func (b *bench) liveAs(dir, actor string) hooked {
	s := b.newHooked(dir)
	b.expect(strings.Contains(s.start().as(actor).run(), "You are "+actor), "the hook to greet %s", actor)
	return s
}

// hook gives the command that tells of one of the session's events.
func (s hooked) hook(name string, fields map[string]any) command {
	event := map[string]any{"hook_event_name": name, "session_id": s.id, "cwd": s.dir}
	maps.Copy(event, fields)
	input := s.b.file(func(out *bufio.Writer) { s.b.ok(json.NewEncoder(out).Encode(event)) })
	return s.b.mail(s.dir, "hook", "claude").from(input)
}

func (s hooked) start() command { return s.hook("SessionStart", map[string]any{"source": "startup"}) }

func (s hooked) end() command { return s.hook("SessionEnd", map[string]any{"reason": "other"}) }

func (s hooked) afterTool() command {
	return s.hook("PostToolUse", map[string]any{
		"tool_name":  "Bash",
		"tool_input": map[string]any{"command": "ls"}, "tool_response": map[string]any{"stdout": sampleBody()},
	})
}

// server is a process that runs a session's tools.
type server struct {
	*process
	// mail calls the tool of that name, which must succeed, and gives its text.
	mail func(input map[string]any) string
}

func (s server) send(to, body string) {
	text := s.mail(map[string]any{"action": "send", "to": []string{to}, "subject": "Measuring", "body": body})
	s.b.expect(strings.HasPrefix(text, "sent "), "the tool to send, not: %s", text)
}

// bridge starts a session as Pi's extension does. Without an actor, it gets an automatic name.
func (b *bench) bridge(dir, actor string) server {
	p := b.mail(dir, "bridge").as(actor).start()
	start := map[string]any{"protocol": 1, "sessionId": rand.Text(), "reason": "startup", "mode": "rpc"}
	p.ask(map[string]any{"method": "start", "start": start}, &struct{}{})
	return server{p, func(input map[string]any) string {
		var result struct {
			Text    string
			IsError bool
		}
		p.ask(map[string]any{"method": "tool", "name": "mail", "input": input}, &result)
		b.expect(!result.IsError, "the bridge's tool to work, not: %s", result.Text)
		return result.Text
	}}
}

// mcpServer starts the MCP server for the named client. If no hook has started a session for it, the server does.
func (b *bench) mcpServer(dir, actor, client string) server {
	p := b.mail(dir, "mcp").as(actor).start()
	message := func(method string, params map[string]any) map[string]any {
		return map[string]any{"jsonrpc": "2.0", "method": method, "params": params}
	}
	p.ask(message("initialize", map[string]any{
		"protocolVersion": "2025-06-18", "capabilities": map[string]any{},
		"clientInfo": map[string]any{"name": client, "version": "1"},
	}), &struct{}{})
	p.write(message("notifications/initialized", map[string]any{}))
	return server{p, func(input map[string]any) string {
		var result struct {
			Content []struct{ Text string }
			IsError bool
		}
		p.ask(message("tools/call", map[string]any{"name": "mail", "arguments": input}), &result)
		if !b.expect(!result.IsError && len(result.Content) > 0, "the MCP tool to work, not: %v", result.Content) {
			return ""
		}
		return result.Content[0].Text
	}}
}

// as gives the command with the variable that names its session's mailbox.
func (c command) as(actor string) command {
	c.env = []string{"GIT_MAIL_ACTOR=" + actor}
	return c
}
