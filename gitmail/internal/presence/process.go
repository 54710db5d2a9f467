package presence

import (
	"os"
	"path/filepath"
	"slices"
)

// Process identifies a process beyond the reuse of its id. The zero Process is
// one of which nothing is known.
type Process struct {
	PID   int    `json:",omitempty"`
	Start string `json:",omitempty"`
	// Space names the set of processes in which PID has its meaning.
	Space string `json:",omitempty"`
}

type processInfo struct {
	name, start string
	parent      int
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
	// One that is missed would pass for a harness that crashes after every event.
	middlemen := []string{
		"git", "env", "timeout", "sh", "bash", "dash", "zsh", "fish", "ksh", "mksh", "ash", "busybox",
		"csh", "tcsh", "nu", "pwsh", "elvish", "xonsh", filepath.Base(os.Getenv("SHELL")),
	}
	for process, name := range Ancestors {
		if !slices.Contains(middlemen, name) {
			return process
		}
	}
	return Process{}
}

// Ancestors yields this process's ancestors with their names, nearest first.
func Ancestors(yield func(Process, string) bool) {
	for pid := os.Getppid(); pid > 0; {
		info, ok := inspect(pid)
		if !ok || !yield(Process{PID: pid, Start: info.start, Space: processSpace()}, info.name) {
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

func (p Process) alive() (alive, known bool) {
	if p.PID == 0 || p.Space != processSpace() {
		return false, false
	}
	info, ok := inspect(p.PID)
	return ok && info.start == p.Start, true
}
