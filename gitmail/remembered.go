package gitmail

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"git-mail/gitmail/internal/catalog"
	"git-mail/gitmail/internal/chain"
	"git-mail/gitmail/internal/format"
	"git-mail/gitmail/internal/index"
	"git-mail/gitmail/internal/index/kv"
	"git-mail/gitmail/internal/presence"
	"git-mail/refs"
)

// rememberedDirectory is [Store.directory], with the unread mail of all but [User]. It reads only the mailboxes
// that have changed since the catalog noted them, so its tips have no more than a hash and a profile.
func (s *Store) rememberedDirectory(ctx context.Context) (all directory, unread map[string]unreadCount, err error) {
	sessions := presence.UnendedAnywhere(s.repo)
	err = catalog.Read(ctx, s.ledger, func(v *catalog.View) error {
		all = nil
		unread = map[string]unreadCount{}
		for name, tip := range v.Refs() {
			if !format.ValidName(name) {
				continue
			}
			summary, err := s.summaryOf(ctx, v, name, tip)
			if failure := s.ledger.SkipChain(err); failure != nil {
				return failure
			}
			if err == nil {
				known := &chain.Tip{Name: name, Entry: &format.Entry{ID: summary.unread.tip}, Profile: summary.profile}
				all = append(all, &holder{Tip: known, session: presence.Anywhere(s.repo, name)})
				unread[name] = summary.unread
			}
		}
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	for name, session := range sessions {
		if _, listed := unread[name]; listed || !session.Live() {
			continue
		}
		h, err := s.holder(ctx, name)
		if failure := s.ledger.SkipChain(err); failure != nil {
			return nil, nil, failure
		}
		if err == nil {
			all = append(all, h)
		}
	}
	// A summary does not count the person's mail by sender.
	delete(unread, User)
	slices.SortFunc(all, func(a, b *holder) int { return strings.Compare(a.Name, b.Name) })
	return all, unread, nil
}

// mailboxSummary is what a listing needs of a mailbox at one tip.
type mailboxSummary struct {
	profile format.Fields
	unread  unreadCount
}

// summaryOf takes the catalog's memo, or reads the mailbox and leaves one.
func (s *Store) summaryOf(ctx context.Context, v *catalog.View, name string, tip refs.ID) (mailboxSummary, error) {
	if memo := v.Memo(name); memo != nil {
		return decodeSummary(tip, memo)
	}
	var summary mailboxSummary
	err := s.ledger.View(ctx, name, func(own *index.View) error {
		summary.unread = countUnread(own, name)
		return nil
	})
	if err != nil {
		return summary, err
	}
	read, err := chain.ReadTip(ctx, s.repo, name, summary.unread.tip)
	if err != nil {
		return summary, err
	}
	summary.profile = read.Profile
	memo, err := summary.encode()
	if err == nil {
		v.SetMemo(name, summary.unread.tip, memo)
	}
	return summary, nil
}

func (m mailboxSummary) encode() ([]byte, error) {
	profile := format.Fields{}
	maps.Copy(profile, m.profile)
	fields, err := profile.Encode()
	u := m.unread
	memo := kv.Encoder{}.
		Number(uint64(u.to)).
		Number(uint64(u.cc)).
		Number(uint64(u.oldest.Unix())).
		Number(uint64(u.oldestTo.Unix())).
		Number(uint64(u.heard)).
		Text(string(fields))
	return memo, err
}

func decodeSummary(tip refs.ID, memo []byte) (mailboxSummary, error) {
	d := kv.Decoder(memo)
	u := unreadCount{tip: tip}
	u.to = int(d.Number())
	u.cc = int(d.Number())
	u.oldest = time.Unix(int64(d.Number()), 0).UTC()
	u.oldestTo = time.Unix(int64(d.Number()), 0).UTC()
	u.heard = int64(d.Number())
	profile, err := format.ParseFields([]byte(d.Text()))
	return mailboxSummary{profile: profile, unread: u}, err
}
