package presence

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Process identifies a process, even once its id has been given to another. The
// zero Process is one of which nothing is known.
type Process struct {
	PID   int    `json:",omitempty"`
	Start string `json:",omitempty"`
	// Space says where PID is valid. On Linux that is the host and the PID namespace.
	Space string `json:",omitempty"`
}

type processInfo struct {
	name, start string
	parent      int
	// exited is true of a process that only waits to be reaped.
	exited bool
}

// Identify gives the process with that id, or the zero Process.
func Identify(pid int) Process {
	info, ok := inspect(pid)
	if !ok {
		return Process{}
	}
	return Process{PID: pid, Start: info.start, Space: processSpace()}
}

// Caller gives the nearest ancestor of this process that is not a shell or
// git. For a hook, that is the harness.
func Caller() Process {
	// If a shell were missing here, it would be taken for the harness, which would
	// then seem to crash after every event.
	wrappers := []string{
		"git", "env", "timeout", "bwrap", "sh", "bash", "dash", "zsh", "fish", "ksh", "mksh", "ash", "busybox",
		"csh", "tcsh", "nu", "pwsh", "elvish", "xonsh", filepath.Base(os.Getenv("SHELL")),
	}
	for process, name := range Ancestors {
		if !slices.Contains(wrappers, name) {
			return process
		}
	}
	return Process{}
}

// Ancestors yields this process's ancestors with their names, nearest first.
func Ancestors(yield func(Process, string) bool) {
	for pid := os.Getppid(); pid > 0; {
		info, ok := inspect(pid)
		if !ok {
			return
		}
		ancestor := Process{PID: pid, Start: info.start, Space: processSpace()}
		if !yield(ancestor, info.name) {
			return
		}
		pid = info.parent
	}
}

// ChildOf reports whether the process is running, and parent started it.
func (p Process) ChildOf(parent Process) bool {
	info, ok := inspect(p.PID)
	return ok && p.Space == parent.Space && info.start == p.Start && info.parent == parent.PID
}

// Alive reports whether the process is running, if that can be known from here.
func (p Process) Alive() (alive, known bool) {
	if p.PID == 0 || p.Space != processSpace() {
		return false, false
	}
	info, ok := inspect(p.PID)
	if ok {
		return sameStart(info.start, p.Start), true
	}
	// A sandbox may hide a process that is running.
	return false, info.exited || isUnused(p.PID)
}

// sameStart compares two starts. On Linux each is a boot's id, a space and a time,
// and a sandbox may have hidden the id.
func sameStart(a, b string) bool {
	if strings.HasPrefix(a, " ") || strings.HasPrefix(b, " ") {
		return strings.HasSuffix(a, b) || strings.HasSuffix(b, a)
	}
	return a == b
}
