package main

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// cpuTime gives the CPU time that a running process has used, with that of the children that it has waited for.
func cpuTime(pid int) (time.Duration, error) {
	// This is the id that clock_getcpuclockid(3) gives. /proc counts only in ticks.
	clock := int32(^pid<<3 | 2)
	var own unix.Timespec
	if err := unix.ClockGettime(clock, &own); err != nil {
		return 0, err
	}
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return 0, err
	}
	const tick = 10 * time.Millisecond
	afterName := strings.Fields(string(stat)[strings.LastIndex(string(stat), ")")+1:])
	total := time.Duration(own.Nano())
	// These are cutime and cstime.
	for _, field := range afterName[13:15] {
		ticks, err := strconv.Atoi(field)
		if err != nil {
			return 0, err
		}
		total += time.Duration(ticks) * tick
	}
	return total, nil
}
