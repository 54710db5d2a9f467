package gitmail

import (
	"context"
	"maps"
	"slices"

	"git-mail/gitmail/internal/chain"
	"git-mail/gitmail/internal/format"
	"git-mail/gitmail/internal/index"
	"git-mail/gitmail/internal/presence"
	"git-mail/gitmail/internal/tips"
	"git-mail/refs"
)

// holder is a mailbox's tip together with its session, here or in another clone. Either may be absent.
type holder struct {
	*chain.Tip
	session *presence.Session
	// isLive is nil until [holder.live] has looked.
	isLive *bool
}

// live looks at the session's process only once, since a batch asks for each of its addresses.
func (h *holder) live() bool {
	if h.isLive == nil {
		h.isLive = new(h.session.Live())
	}
	return *h.isLive
}

// exists is true also for a live session that has not yet written anything.
func (h *holder) exists() bool { return h.Exists() || h.live() }

func (h *holder) registered() bool {
	hadSession := h.Exists() && h.session != nil
	return h.Name == User || h.Profile.Bool(format.FieldRegistered) || h.live() || hadSession
}

func (s *Store) holder(ctx context.Context, name string) (*holder, error) {
	tip, err := s.ledger.Tip(ctx, name)
	if err != nil {
		return nil, err
	}
	return &holder{Tip: tip, session: presence.Anywhere(s.repo, name)}, nil
}

// directory is every mailbox that exists and is not retired, sorted by name.
type directory []*holder

// directory skips refs that git-mail did not write, and reports and skips
// mailboxes that it cannot read.
func (s *Store) directory(ctx context.Context) (directory, error) {
	ids, err := s.repo.List(ctx)
	if err != nil {
		return nil, s.Explain(err)
	}
	sessions := presence.UnendedAnywhere(s.repo)
	names := slices.AppendSeq(slices.Collect(maps.Keys(ids)), maps.Keys(sessions))
	slices.Sort(names)
	all := directory{}
	for _, name := range slices.Compact(names) {
		if !format.ValidName(name) {
			continue
		}
		h, err := s.listedHolder(ctx, name, ids[name], sessions[name])
		if err != nil {
			if err := s.ledger.SkipChain(err); err != nil {
				return nil, err
			}
			continue
		}
		if h.exists() {
			all = append(all, h)
		}
	}
	return all, nil
}

// listedHolder completes what a listing says of a mailbox. Of a retired one it reads nothing, unless that is live.
func (s *Store) listedHolder(ctx context.Context, name string, id refs.ID, unended *presence.Session) (*holder, error) {
	if id == "" && unended.Live() {
		return s.holder(ctx, name)
	}
	tip, err := chain.ReadTip(ctx, s.repo, name, id)
	if unended == nil {
		return &holder{Tip: tip, session: presence.Anywhere(s.repo, name)}, err
	}
	return &holder{Tip: tip, session: unended}, err
}

// liveDirectory is the part of the directory that live sessions hold. It lists no refs.
func (s *Store) liveDirectory(ctx context.Context) (directory, error) {
	live := directory{}
	for _, session := range presence.LiveAnywhere(s.repo) {
		if !format.ValidName(session.Actor) {
			continue
		}
		id, _, err := s.ledger.Locate(ctx, session.Actor)
		var tip *chain.Tip
		if err == nil {
			tip, err = chain.ReadTip(ctx, s.repo, session.Actor, id)
		}
		if err == nil {
			live = append(live, &holder{Tip: tip, session: session, isLive: new(true)})
		} else if err := s.ledger.SkipChain(err); err != nil {
			return nil, err
		}
	}
	return live, nil
}

// directoryFor gives as much of the directory as a query can match.
func (s *Store) directoryFor(ctx context.Context, query AgentQuery) (directory, error) {
	if query.Live {
		return s.liveDirectory(ctx)
	}
	return s.directory(ctx)
}

// live is like [Store.liveDirectory], and is good only for advice. It reads no ref and reports
// nothing: it takes each mailbox as git-mail last left it, and skips one that it cannot read so.
func (s *Store) live(ctx context.Context) directory {
	var live directory
	for _, session := range presence.LiveAnywhere(s.repo) {
		recorded := tips.Recorded(s.repo, session.Actor)
		if len(recorded) == 0 {
			continue
		}
		if tip, err := chain.ReadTip(ctx, s.repo, session.Actor, recorded[len(recorded)-1]); err == nil {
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

func sameText(a, b string) bool { return index.Fold(a) == index.Fold(b) }
