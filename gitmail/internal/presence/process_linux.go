package presence

import (
	"os"
	"strconv"
	"strings"
	"sync"
)

var processSpace = sync.OnceValue(func() string {
	host, _ := os.Hostname()
	space, _ := os.Readlink("/proc/self/ns/pid")
	return host + " " + space
})

// bootID tells a process from one with the same id and start time before a reboot.
var bootID = sync.OnceValue(func() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return strings.TrimSpace(string(id))
})

// inspect reports false for a process that is gone or only waits to be reaped.
func inspect(pid int) (processInfo, bool) {
	data, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	// The name stands in brackets and may hold anything, brackets too.
	text := string(data)
	open, end := strings.IndexByte(text, '('), strings.LastIndexByte(text, ')')
	fields := strings.Fields(text[end+1:])
	if open < 0 || end < open || len(fields) < 20 || fields[0] == "Z" {
		return processInfo{}, false
	}
	parent, err := strconv.Atoi(fields[1])
	return processInfo{name: text[open+1 : end], start: bootID() + " " + fields[19], parent: parent}, err == nil
}
