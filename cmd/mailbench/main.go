// Mailbench measures git-mail as whole processes and prints a Markdown table
// of results against targets. docs/performance.md gives the method.
//
// The rows_*.go files hold the groups of rows, and [groups] lists them.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"
)

// group is rows that share their repositories.
type group struct {
	name string
	run  func(*bench)
}

// groups are in the order of the table. The part of a name before its slash stands for all that have it.
var groups = []group{
	{"send", sendRows},
	{"lookup", lookupRows},
	{"wake", wakeRow},
	{"senders", manySendersRow},
	{"scale", scaleRows},
	{"crowded", crowdedRows},
	{"mailboxes/read", mailboxReadRows},
	{"mailboxes/send", mailboxSendRows},
	{"mailboxes/sync", mailboxSyncRows},
	{"mailboxes/all", allMailboxesRows},
	{"mailboxes/idle", idleMailboxesRows},
	{"mailboxes/lock", stoppedHolderRow},
	{"formats", formatRows},
	{"search", searchRow},
	{"history", historyRows},
	{"why", whyRows},
	{"batch", batchRow},
	{"rebuild", rebuildRow},
	{"size", sizeRows},
	{"git", gitRows},
	{"sync", syncRows},
	{"clones", otherCloneRow},
	{"hook", hookRows},
	{"idle", idleWatchRow},
}

type options struct {
	binary, peer, fixtures, only string
	rounds                       int
	million, tenth               bool

	// replay, commits and seed are for [bench.measureAccuracy].
	replay  string
	commits int
	seed    uint64
}

func main() {
	run := runBench
	if len(os.Args) > 2 && os.Args[1] == meterCommand {
		run = runMeter
	}
	if len(os.Args) == 2 && os.Args[1] == holderCommand {
		run = runHolder
	}
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "mailbench:", err)
		os.Exit(1)
	}
}

func runBench() error {
	o := options{peer: os.Getenv("AMQ")}
	flag.StringVar(&o.binary, "binary", "bin/git-mail", "the git-mail `program` to measure")
	flag.StringVar(&o.only, "only", "", "measure only these `groups` of rows, with commas between: "+groupNames())
	flag.StringVar(&o.fixtures, "fixtures", "",
		"keep the large repositories in this `folder`, and reuse those already there")
	flag.IntVar(&o.rounds, "rounds", 41, "the `number` of times to run a quick command; slow ones run less often")
	flag.BoolVar(&o.million, "million", false, "add a mailbox of 1,000,000 messages to the groups scale and rebuild")
	flag.BoolVar(&o.tenth, "tenth", false, "give the groups history and why a tenth of their mail and mailboxes")
	flag.StringVar(&o.replay, "replay", "",
		"time nothing, and measure how often 'why' is right on the history of the repository in this `folder`")
	flag.IntVar(&o.commits, "commits", 1000, "the most commits to replay, as a `number`")
	flag.Uint64Var(&o.seed, "seed", 1, "the `number` that decides a replay's tasks and mail")
	flag.Parse()
	if o.rounds < 1 || flag.NArg() > 0 {
		return errors.New("give only flags, and at least one round; see -h")
	}
	chosen, err := choose(o.only)
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	b, err := newBench(ctx, o)
	if err != nil {
		return err
	}
	defer os.RemoveAll(b.root)
	if o.replay != "" {
		return b.measureAccuracy()
	}
	return b.runGroups(chosen)
}

func groupNames() string {
	var names []string
	for _, g := range groups {
		names = append(names, g.name)
	}
	return strings.Join(names, ", ")
}

func choose(only string) ([]group, error) {
	if only == "" {
		return groups, nil
	}
	var chosen []group
	for name := range strings.SplitSeq(only, ",") {
		named := slices.DeleteFunc(slices.Clone(groups), func(g group) bool {
			return !strings.HasPrefix(g.name+"/", strings.TrimSpace(name)+"/")
		})
		if len(named) == 0 {
			return nil, fmt.Errorf("there is no group %q; the groups are %s", name, groupNames())
		}
		chosen = append(chosen, named...)
	}
	return chosen, nil
}

// runGroups goes on after a group fails, so that one fault does not cost the other rows.
func (b *bench) runGroups(chosen []group) error {
	b.printHeading()
	var failures []error
	for _, g := range chosen {
		start := time.Now()
		g.run(b)
		if b.err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", g.name, b.err))
		}
		if b.ctx.Err() != nil {
			return b.ctx.Err()
		}
		b.err = nil
		b.clear()
		b.logf("%s took %s", g.name, time.Since(start).Round(time.Second))
	}
	b.printTally()
	return errors.Join(failures...)
}
