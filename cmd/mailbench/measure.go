package main

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"time"
)

// trial does some work once and gives the time that counts.
type trial func() time.Duration

// time is the trial of one whole process, from its start to its exit.
func (c command) time() time.Duration {
	return timed(func() { c.runTo(io.Discard) })
}

func timed(work func()) time.Duration {
	start := time.Now()
	work()
	return time.Since(start)
}

// after gives a trial that first does something that is not timed.
func after(prepare func(), t trial) trial {
	return func() time.Duration {
		prepare()
		return t()
	}
}

// medians runs the trials in turn, round after round, so that a change in the
// machine's load falls on all alike. Each round starts with the next trial.
func (b *bench) medians(rounds int, trials ...trial) []time.Duration {
	samples := make([][]time.Duration, len(trials))
	for round := range rounds {
		for turn := range trials {
			i := (round + turn) % len(trials)
			samples[i] = append(samples[i], trials[i]())
		}
	}
	medians := make([]time.Duration, len(trials))
	for i, times := range samples {
		medians[i] = median(times)
	}
	return medians
}

func median(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2]
}

// warmMedians is like medians, after a round that does not count. If that round
// is slow it runs fewer, so that a bad miss does not hold up the benchmark.
func (b *bench) warmMedians(rounds int, trials ...trial) []time.Duration {
	const enough = 10 * time.Second
	round := timed(func() { b.medians(1, trials...) })
	return b.medians(min(rounds, int(enough/max(round, 1))|1), trials...)
}

// compare gives the medians of two trials.
func (b *bench) compare(rounds int, ours, other trial) (oursTime, otherTime time.Duration) {
	medians := b.medians(rounds, ours, other)
	return medians[0], medians[1]
}

// fewer gives the rounds for work that is that many times slower than a quick
// command. The number is odd, so that one of the rounds is the median.
func (b *bench) fewer(times int) int { return b.rounds/times | 1 }

// meterCommand is the first argument with which mailbench runs another program
// and prints its peak memory. A child's peak starts at the size of its parent,
// so it takes a new, small parent to measure it.
const meterCommand = "meter"

// resident gives the peak resident bytes of the largest process that the
// command involves, be it git-mail or a git that it starts. It gives 0 where
// the system does not tell.
func (c command) resident() int64 {
	self, err := os.Executable()
	c.b.ok(err)
	c.args = append([]string{self, meterCommand}, c.args...)
	size, err := strconv.ParseInt(c.run(), 10, 64)
	c.b.ok(err)
	return size
}

func runMeter() error {
	cmd := exec.Command(os.Args[2], os.Args[3:]...)
	cmd.Stdin = os.Stdin
	cmd.Stderr = os.Stderr
	peak, err := peakResident(cmd)
	fmt.Println(peak)
	return err
}
