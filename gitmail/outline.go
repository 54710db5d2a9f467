package gitmail

import (
	"context"
	"math/bits"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"git-mail/gitmail/internal/chain"
	"git-mail/gitmail/internal/presence"
	"git-mail/gitmail/internal/roster"
	"git-mail/refs"
)

// outline has the same mailboxes as a [directory], but of the offline ones only what
// finds or suggests them. Its methods give names sorted.
type outline struct {
	repo *refs.Repo
	live directory
	all  []roster.Entry
	// except names a mailbox in all that does not count.
	except string
}

func (s *Store) outline(ctx context.Context) (outline, error) {
	live, err := s.liveDirectory(ctx)
	if err != nil {
		return outline{}, err
	}
	tips := make([]*chain.Tip, len(live))
	for i, h := range live {
		tips[i] = h.Tip
	}
	all, err := roster.Read(ctx, s.ledger, tips)
	return outline{repo: s.repo, live: live, all: all}, err
}

// without can leave out only one mailbox.
func (o outline) without(name string) outline {
	o.live = o.live.without(name)
	o.except = name
	return o
}

func (o outline) names(keep func(*roster.Entry) bool) []string {
	var names []string
	for i := range o.all {
		if e := &o.all[i]; e.Name != o.except && keep(e) {
			names = append(names, e.Name)
		}
	}
	slices.Sort(names)
	return names
}

// listed is like [directory.listed]. It looks for a session only where that decides.
func (o outline) listed(keep func(*roster.Entry) bool) []string {
	return o.names(func(e *roster.Entry) bool {
		if e.Hidden || !keep(e) {
			return false
		}
		return e.Registered || e.Name == User || presence.Anywhere(o.repo, e.Name) != nil
	})
}

func (o outline) withAlias(alias string) []string {
	return o.names(func(e *roster.Entry) bool { return e.Alias != "" && sameText(e.Alias, alias) })
}

// matching gives the listed mailboxes that a selector matches, offline ones too.
// For a branch it reads the last session of each.
func (o outline) matching(wanted selector) []string {
	return o.listed(func(e *roster.Entry) bool {
		if wanted.kind == byRole {
			return wanted.accepts(e.Role)
		}
		session := presence.Anywhere(o.repo, e.Name)
		return session != nil && wanted.accepts(session.Branch)
	})
}

// startingWith gives listed mailboxes: only the live ones, if there are any.
func (o outline) startingWith(prefix string) []string {
	live := o.live.listed().where(func(h *holder) bool { return strings.HasPrefix(h.Name, prefix) })
	if len(live) > 0 {
		return live.names()
	}
	return o.listed(func(e *roster.Entry) bool { return strings.HasPrefix(e.Name, prefix) })
}

// nearest gives the registered name that name is most likely the first word or a typo of, or "".
func (o outline) nearest(name string) string {
	if longer := o.startingWith(name + "-"); len(longer) == 1 {
		return longer[0]
	}
	return o.mistyped(name)
}

// mistyped gives the listed name that name is most likely a typo of, or "".
func (o outline) mistyped(name string) string {
	near := o.listed(func(e *roster.Entry) bool { return closest(name, []string{e.Name}) != "" })
	return closest(name, append(near, User))
}

// closest gives the one of known that name is most likely a typo of, or "". All are in ASCII.
func closest(name string, known []string) string {
	best := ""
	limit := 2
	if len(name) < 4 {
		limit = 1
	}
	for _, other := range known {
		if leastDistance(name, other) > limit {
			continue
		}
		distance := levenshtein.ComputeDistance(name, other)
		if distance > 0 && distance <= limit && distance < len(name) {
			best = other
			limit = distance - 1
		}
	}
	return best
}

// leastDistance is a quick lower bound of the edits between two names. One edit changes
// the length by at most one, brings in at most one letter, and takes out at most one.
func leastDistance(a, b string) int {
	inA := lettersOf(a)
	inB := lettersOf(b)
	return max(len(a)-len(b), len(b)-len(a), bits.OnesCount64(inA&^inB), bits.OnesCount64(inB&^inA))
}

// lettersOf gives a set of bits, of which some letters share one.
func lettersOf(name string) (letters uint64) {
	for i := range len(name) {
		letters |= 1 << (name[i] % 64)
	}
	return letters
}
