// Package doctor looks for what could lose, block or publish a repository's
// mail, and repairs what it safely can.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"git-mail/gitmail/internal/fault"
	"git-mail/gitmail/internal/ledger"
	"git-mail/refs"
)

// maxFindings bounds one check's list: a lost pack can damage every message.
const maxFindings = 50

const fixHint = "run 'git mail doctor --fix'"

// Finding is one thing that a check found. Package gitmail describes the fields.
type Finding struct {
	Check        string
	OK           bool
	Detail, Hint string
	Fixed        bool
}

// Check runs every check and repairs nothing.
func Check(ctx context.Context, l *ledger.Ledger) ([]Finding, error) {
	return newCheckup(l, false).run(ctx)
}

// Repair runs every check and repairs what it can.
func Repair(ctx context.Context, l *ledger.Ledger) ([]Finding, error) {
	c := newCheckup(l, true)
	found, err := c.run(ctx)
	if err != nil || len(c.faulty) == 0 || !c.writable {
		return found, err
	}
	repairs := slices.DeleteFunc(found, func(f Finding) bool { return !f.Fixed })
	repairs = append(repairs, c.mend(ctx)...)
	found, err = newCheckup(l, true).run(ctx)
	return append(repairs, found...), err
}

func newCheckup(l *ledger.Ledger, repair bool) *checkup {
	l.Repo.ForgetListing()
	return &checkup{ledger: l, repo: l.Repo, repair: repair, faulty: map[string][]refs.ID{}}
}

// checkup is one run of the checks, in order. Each leaves what later ones need.
type checkup struct {
	ledger *ledger.Ledger
	repo   *refs.Repo
	repair bool
	// found belongs to the check that is running.
	found []Finding

	writable bool
	listing  ledger.Listing
	// tips are all the refs in the namespace, and the tips of the retired mailboxes.
	tips map[string]refs.ID
	// chains names the mailboxes and channels among them.
	chains []string
	// replayable are the chains whose entries are all whole, even if a message is not.
	replayable []string
	// faulty are the refs that lack objects or were rewritten, each with the tips that it has lost.
	faulty map[string][]refs.ID
}

type check struct {
	name string
	// run gives what to say if it has nothing else to report.
	run func(context.Context) (string, error)
}

func (c *checkup) run(ctx context.Context) ([]Finding, error) {
	checks := []check{
		{"store", c.checkStore},
		{"writes", c.checkWrites},
		{"locks", c.checkLocks},
		{"refs", c.checkRefs},
		{"mail", c.checkMail},
		{"index", c.checkIndexes},
		{"remotes", c.checkRemotes},
	}
	if c.syncs() {
		checks = append(checks, check{"sync", c.checkSync})
	}
	var all []Finding
	for _, check := range checks {
		c.found = nil
		summary, err := check.run(ctx)
		switch {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case err != nil:
			c.failed(err)
		case len(c.found) == 0:
			c.found = []Finding{{OK: true, Detail: summary}}
		}
		for _, finding := range shorten(c.found) {
			finding.Check = check.name
			all = append(all, finding)
		}
	}
	return all, nil
}

// shorten replaces the findings past the limit with one that counts them.
func shorten(found []Finding) []Finding {
	if len(found) <= maxFindings+1 {
		return found
	}
	rest := found[maxFindings:]
	hasFault := slices.ContainsFunc(rest, func(f Finding) bool { return !f.OK })
	return append(found[:maxFindings], Finding{OK: !hasFault, Detail: fmt.Sprintf("and %d more", len(rest))})
}

// fault reports a fault that remains.
func (c *checkup) fault(detail, hint string) {
	c.found = append(c.found, Finding{Detail: detail, Hint: hint})
}

// fixed reports a fault that has just been put right.
func (c *checkup) fixed(detail string) {
	c.found = append(c.found, Finding{OK: true, Fixed: true, Detail: detail})
}

// failed reports an error as a fault, so that the other checks still run.
func (c *checkup) failed(err error) {
	err = c.ledger.Explain(err)
	hint := "check the folder's owner and permissions, and the repository with 'git fsck'"
	var known *fault.Error
	if errors.As(err, &known) && known.Hint != fault.DoctorHint {
		hint = known.Hint
	}
	c.fault(err.Error(), hint)
}

func counted(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}

// shellWord quotes text, if need be, for a command that a hint suggests.
func shellWord(text string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+-./_"
	if strings.Trim(text, plain) == "" {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
