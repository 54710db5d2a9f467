package gitmail

import (
	"context"
	"slices"

	"git-mail/gitmail/internal/chain"
	"git-mail/gitmail/internal/format"
	"git-mail/gitmail/internal/ledger"
	"git-mail/gitmail/internal/retired"
)

// ownersOf names the chains that a message was first delivered to, the channel first.
func ownersOf(message Message) []string {
	return ledger.OwnersByAddress(message.Channel, message.From, message.To, message.Cc)
}

// holdersOf names the chains that got a message and still exist, retired or not, the channel first.
func (s *Store) holdersOf(ctx context.Context, message Message) ([]string, error) {
	tips, err := s.repo.List(ctx)
	if err != nil {
		return nil, s.Explain(err)
	}
	var names []string
	for _, name := range ownersOf(message) {
		exists := tips[name].Valid()
		if !exists && tips[format.RetiredRef] != "" {
			tip, _, err := retired.Locate(ctx, s.repo, name)
			if err != nil {
				return nil, s.Explain(err)
			}
			exists = tip.Valid()
		}
		if exists {
			names = append(names, name)
		}
	}
	return names, nil
}

// anyHolderOf names one of [Store.holdersOf], or gives "". It prefers one that is not retired, which has an index.
// It is asked of each message in a thread, so it lists the refs only if no holder has one.
func (s *Store) anyHolderOf(ctx context.Context, message Message) (string, error) {
	for _, name := range ownersOf(message) {
		tip, err := s.repo.Get(ctx, name)
		if err != nil {
			return "", s.Explain(err)
		}
		if tip.Valid() {
			return name, nil
		}
	}
	holders, err := s.holdersOf(ctx, message)
	if len(holders) == 0 {
		return "", err
	}
	return holders[0], nil
}

// onlyAnnotates reports whether a message is no mail for a mailbox, and only adds to what that holds:
// another's reaction or change of a request's state, or a correction that now goes to its successor.
func onlyAnnotates(stored *format.Message, name string) bool {
	if name == stored.From {
		return false
	}
	isAddressed := slices.Contains(stored.To, name) || slices.Contains(stored.Cc, name)
	return stored.IsSignal() || stored.Correction() != "" && !isAddressed
}

// addTo runs a write to a chain. That brings a retired mailbox back, unless it only annotates.
func (c *change) addTo(ctx context.Context, writer *chain.Writer, annotates bool, write func() error) error {
	if !annotates {
		return write()
	}
	wasRetired, err := chain.IsRetired(ctx, c.Tx, writer.Name, writer.ID())
	if err != nil {
		return err
	}
	if err := write(); err != nil || !wasRetired {
		return err
	}
	return writer.Retire()
}
