package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"time"

	"github.com/creack/pty"
)

// process is a command that goes on running, and speaks in lines of JSON.
// One that could not be started has no cmd, and does nothing.
type process struct {
	b      *bench
	cmd    *exec.Cmd
	in     io.WriteCloser
	out    *json.Decoder
	stderr bytes.Buffer
	// asked is the id of the latest request.
	asked int
}

func (c command) start() *process {
	p := &process{b: c.b}
	cmd := c.cmd()
	cmd.Stderr = &p.stderr
	// A child that it leaves behind may keep stderr open.
	cmd.WaitDelay = time.Second
	in, err := cmd.StdinPipe()
	if !c.b.ok(err) {
		return p
	}
	out, err := cmd.StdoutPipe()
	if !c.b.ok(err) || !c.b.ok(cmd.Start()) {
		return p
	}
	p.cmd = cmd
	p.in = in
	p.out = json.NewDecoder(out)
	return p
}

func (p *process) write(line map[string]any) {
	if p.b.ok(nil) {
		p.b.ok(json.NewEncoder(p.in).Encode(line))
	}
}

// read decodes the next line, and reports whether all is still well.
func (p *process) read(line any) bool {
	if !p.b.ok(nil) {
		return false
	}
	if err := p.out.Decode(line); err != nil {
		p.kill()
		return p.b.ok(fmt.Errorf("%.200s: %w: %s", strings.Join(p.cmd.Args, " "), err, p.stderr.String()))
	}
	return true
}

// ask writes a request under a new id, and decodes the result of the line that has that id.
func (p *process) ask(request map[string]any, result any) {
	p.asked++
	request["id"] = p.asked
	p.write(request)
	for {
		var answer struct {
			ID            int
			Result, Error json.RawMessage
		}
		if !p.read(&answer) {
			return
		}
		if answer.ID != p.asked {
			continue
		}
		if p.b.expect(answer.Error == nil, "an answer to %s, not %s", request["method"], answer.Error) {
			p.b.ok(json.Unmarshal(answer.Result, result))
		}
		return
	}
}

// finish closes the input of a process that then ends by itself, and waits for that.
func (p *process) finish() {
	if !p.b.ok(nil) {
		p.kill()
		return
	}
	p.b.ok(p.in.Close())
	p.b.ok(p.cmd.Wait())
}

func (p *process) kill() {
	if p.cmd != nil {
		_ = p.cmd.Process.Kill()
		_ = p.cmd.Wait()
	}
}

// runInTerminal is like run, with a terminal for the command's input and output.
func (c command) runInTerminal() string {
	if !c.b.ok(nil) {
		return ""
	}
	cmd := c.cmd()
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 40, Cols: 120})
	if !c.b.ok(err) {
		return ""
	}
	defer terminal.Close()
	// On Linux, the output ends in an error.
	out, _ := io.ReadAll(terminal)
	err = cmd.Wait()
	c.b.expect(err == nil, "success in a terminal, not %v: %s", err, out)
	return string(out)
}
