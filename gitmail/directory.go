package gitmail

import (
	"context"
	"maps"
	"slices"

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

// nearest gives the registered name that name is most likely a typo of, or "".
func (d directory) nearest(name string) string {
	var known []string
	for _, h := range d {
		if h.registered() && !h.Profile.Bool(format.FieldHidden) {
			known = append(known, h.Name)
		}
	}
	best := ""
	limit := 2
	if len(name) < 4 {
		limit = 1
	}
	for _, other := range append(known, User) {
		distance := levenshtein.ComputeDistance(name, other)
		if distance > 0 && distance <= limit && distance < len(name) {
			best = other
			limit = distance - 1
		}
	}
	return best
}

func sameText(a, b string) bool { return index.Fold(a) == index.Fold(b) }
