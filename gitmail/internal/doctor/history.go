package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"git-mail/gitmail/internal/fault"
	"git-mail/gitmail/internal/format"
	"git-mail/gitmail/internal/mend"
	"git-mail/gitmail/internal/tips"
	"git-mail/refs"
)

const (
	restoreHint = "copy that object from a backup if you have one, or " + fixHint + ", which takes it from a " +
		"remote, or else goes back to the last whole entry and keeps all later mail that it can"
	// maxLossesNamed bounds the losses that one finding lists.
	maxLossesNamed = 20
)

// checkRewrites looks for chains that no longer lead to where git-mail left them.
func (c *checkup) checkRewrites(ctx context.Context) error {
	rewrites, err := tips.FindRewrites(ctx, c.repo)
	if err != nil {
		return err
	}
	names := slices.AppendSeq(slices.Collect(maps.Keys(c.tips)), maps.Keys(rewrites))
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		if !format.IsChain(name) {
			continue
		}
		lost, err := tips.Lost(ctx, c.repo, name, rewrites)
		if err != nil {
			return err
		}
		if len(lost) > 0 {
			c.faulty[name] = lost
			c.fault(fmt.Sprintf("%v: it no longer leads to entry %s", fault.Rewritten(name), lost[0]),
				fixHint+" before git gc removes the old mail; it keeps what has come since")
		}
	}
	return nil
}

// lacks notes that a ref leads to an object that cannot be read, if that is what err says.
func (c *checkup) lacks(name string, err error) {
	if _, noted := c.faulty[name]; !noted && errors.Is(err, refs.ErrMissing) {
		c.faulty[name] = nil
	}
}

// mend repairs the faulty refs, and gives a finding for each.
func (c *checkup) mend(ctx context.Context) []Finding {
	c.found = nil
	outcomes, err := mend.Refs(ctx, c.ledger, c.faulty)
	for _, outcome := range outcomes {
		c.fixed(describe(outcome))
	}
	if errors.Is(err, fault.Unreachable) || errors.Is(err, fault.UnsuitableRemote) {
		c.fault(fmt.Sprintf("nothing was given up, since a remote may have what is missing: %v", err),
			"try again when it can be reached; if it is gone for good, take it out of mail.remote and "+
				c.repo.StatePath("synced.txt"))
	} else if err != nil {
		c.failed(err)
	}
	for i := range c.found {
		c.found[i].Check = "mail"
	}
	return c.found
}

func describe(o mend.Outcome) string {
	var text string
	switch {
	case !o.Rewritten && o.From == o.To:
		return fmt.Sprintf("'%s' lacked objects, which a remote had", o.Name)
	case !o.Rewritten:
		text = fmt.Sprintf("'%s' lacked objects, and is rebuilt from its last whole entry", o.Name)
	case len(o.Lost) == 0:
		text = fmt.Sprintf("'%s' had been rewritten or rewound by another program, and is restored", o.Name)
	default:
		text = fmt.Sprintf("'%s' had been rewritten or rewound by another program, and has all that survives", o.Name)
	}
	if o.From != o.To && o.From != "" {
		text += fmt.Sprintf(" (its ref went from %s to %s)", o.From, cmp.Or(o.To, "nothing"))
	}
	if len(o.Lost) == 0 {
		return text
	}
	named := o.Lost[:min(len(o.Lost), maxLossesNamed)]
	text += ". Lost: " + strings.Join(named, "; ")
	if len(named) < len(o.Lost) {
		text += fmt.Sprintf("; and %d more", len(o.Lost)-len(named))
	}
	return text
}
