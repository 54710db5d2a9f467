package gitmail

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"git-mail/gitmail/internal/chain"
	"git-mail/gitmail/internal/format"
	"git-mail/gitmail/internal/index"
	"git-mail/gitmail/internal/presence"
)

// holder is a mailbox's tip together with its session on this machine. Either may be absent.
type holder struct {
	*chain.Tip
	session *presence.Session
}

// exists is true also for a live session that has not yet written anything.
func (h *holder) exists() bool { return h.Exists() || h.session.Live() }

func (h *holder) registered() bool {
	hadSession := h.Exists() && h.session != nil
	return h.Name == User || h.Profile.Bool(format.FieldRegistered) || h.session.Live() || hadSession
}

func (s *Store) holder(ctx context.Context, name string) (*holder, error) {
	tip, err := s.ledger.Tip(ctx, name)
	if err != nil {
		return nil, err
	}
	return &holder{Tip: tip, session: presence.Load(s.repo, name)}, nil
}

// directory is every mailbox that exists, sorted by name.
type directory []*holder

// directory skips refs that git-mail did not write, and reports and skips
// mailboxes that it cannot read.
func (s *Store) directory(ctx context.Context) (directory, error) {
	tips, err := s.repo.List(ctx)
	if err != nil {
		return nil, s.Explain(err)
	}
	sessions := presence.List(s.repo)
	names := slices.AppendSeq(slices.Collect(maps.Keys(tips)), maps.Keys(sessions))
	slices.Sort(names)
	all := directory{}
	for _, name := range slices.Compact(names) {
		if !format.ValidName(name) {
			continue
		}
		tip, err := chain.ReadTip(ctx, s.repo, name, tips[name])
		if err != nil {
			if err := s.ledger.SkipChain(err); err != nil {
				return nil, err
			}
			continue
		}
		h := &holder{Tip: tip, session: sessions[name]}
		if h.exists() {
			all = append(all, h)
		}
	}
	return all, nil
}

// live is the part of the directory that live sessions hold, less any mailbox
// that cannot be read. Its cost does not grow with the number of mailboxes.
func (s *Store) live(ctx context.Context) directory {
	var live directory
	for _, session := range presence.Live(s.repo) {
		if tip, err := s.ledger.Tip(ctx, session.Actor); err == nil {
			live = append(live, &holder{Tip: tip, session: session})
		}
	}
	return live
}

func (d directory) where(keep func(*holder) bool) directory {
	var kept directory
	for _, h := range d {
		if keep(h) {
			kept = append(kept, h)
		}
	}
	return kept
}

func (d directory) names() []string {
	var names []string
	for _, h := range d {
		names = append(names, h.Name)
	}
	return names
}

func (d directory) without(name string) directory {
	return d.where(func(h *holder) bool { return h.Name != name })
}

func (d directory) withAlias(alias string) directory {
	return d.where(func(h *holder) bool {
		own := h.Profile.String(format.FieldAlias)
		return own != "" && sameText(own, alias)
	})
}

// listed keeps the mailboxes that may be suggested: those that are registered and discoverable.
func (d directory) listed() directory {
	return d.where(func(h *holder) bool { return h.registered() && !h.Profile.Bool(format.FieldHidden) })
}

// preferLive keeps only the mailboxes of live sessions, if there are any.
func (d directory) preferLive() directory {
	live := d.where(func(h *holder) bool { return h.session.Live() })
	if len(live) == 0 {
		return d
	}
	return live
}

func (d directory) startingWith(prefix string) directory {
	return d.where(func(h *holder) bool { return strings.HasPrefix(h.Name, prefix) }).preferLive()
}

// nearest gives the registered name that name is most likely the first word or a typo of, or "".
func (d directory) nearest(name string) string {
	listed := d.listed()
	if longer := listed.startingWith(name + "-"); len(longer) == 1 {
		return longer[0].Name
	}
	return closest(name, append(listed.names(), User))
}

// closest gives the one of known that name is most likely a typo of, or "".
func closest(name string, known []string) string {
	best := ""
	limit := 2
	if len(name) < 4 {
		limit = 1
	}
	for _, other := range known {
		distance := levenshtein.ComputeDistance(name, other)
		if distance > 0 && distance <= limit && distance < len(name) {
			best = other
			limit = distance - 1
		}
	}
	return best
}

func sameText(a, b string) bool { return index.Fold(a) == index.Fold(b) }
