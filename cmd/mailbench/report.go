package main

import (
	"fmt"
	"runtime"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// row is one line of the table.
type row struct {
	work, ours, against, result, target string
	verdict                             verdict
}

type verdict string

// A row without a target has no verdict.
const (
	pass verdict = "pass"
	miss verdict = "**miss**"
)

func judge(met bool) verdict {
	if met {
		return pass
	}
	return miss
}

// rule makes the row that sets our time against another's. It is [atMost] or [fasterBy].
type rule func(target float64, work string, ours time.Duration, against string, other time.Duration) row

// atMost is a row whose time may be up to limit times that of what it is set against.
func atMost(limit float64, work string, ours time.Duration, against string, other time.Duration) row {
	ratio := float64(ours) / float64(other)
	return row{
		work:    work,
		ours:    duration(ours),
		against: against + ": " + duration(other),
		result:  fmt.Sprintf("%.2f ×", ratio),
		target:  fmt.Sprintf("≤ %g ×", limit),
		verdict: judge(ratio <= limit),
	}
}

// fasterBy is a row that must be at least factor times faster than what it is set against.
func fasterBy(factor float64, work string, ours time.Duration, against string, other time.Duration) row {
	ratio := float64(other) / float64(ours)
	return row{
		work:    work,
		ours:    duration(ours),
		against: against + ": " + duration(other),
		result:  fmt.Sprintf("%.1f × faster", ratio),
		target:  fmt.Sprintf("≥ %g ×", factor),
		verdict: judge(ratio >= factor),
	}
}

func (b *bench) report(r row) {
	if !b.ok(nil) {
		return
	}
	switch r.verdict {
	case pass:
		b.passed++
	case miss:
		b.missed++
	}
	fmt.Printf("| %s | %s | %s | %s | %s | %s |\n", r.work, r.ours, r.against, r.result, r.target, r.verdict)
}

func (b *bench) printHeading() {
	gitVersion := b.git(b.root, "--version").run()
	fmt.Printf("%s/%s, %d cores, %s, %d rounds.\n\n",
		runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), gitVersion, b.rounds)
	fmt.Println("| Work | Measured | Against | Result | Target | |\n|---|--:|---|--:|---|---|")
}

func (b *bench) printTally() { fmt.Printf("\nTargets met: %d of %d.\n", b.passed, b.passed+b.missed) }

func duration(d time.Duration) string {
	if d >= time.Second {
		return fmt.Sprintf("%.2f s", d.Seconds())
	}
	return fmt.Sprintf("%.1f ms", d.Seconds()*1000)
}

func megabytes(size int64) string { return fmt.Sprintf("%.1f MB", float64(size)/1e6) }

// number writes n with commas between thousands.
func number(n int) string { return message.NewPrinter(language.English).Sprint(n) }
