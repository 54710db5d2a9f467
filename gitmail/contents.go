package gitmail

import (
	"context"
	"strings"

	"git-mail/gitmail/internal/chain"
	"git-mail/gitmail/internal/format"
	"git-mail/refs"
)

// chainContents is all that some histories of one chain hold. Unlike the index,
// it can describe a history that no ref points at.
type chainContents struct {
	epochs []string
	// messages are in the order of delivery, each once.
	messages []refs.ID
	holds    map[refs.ID]bool
	// marks holds the last word on each matter.
	marks   map[string]format.MarkLine
	profile format.Fields
}

func (s *Store) contentsOf(ctx context.Context, name string, tips []refs.ID) (*chainContents, error) {
	all := &chainContents{holds: map[refs.ID]bool{}, marks: map[string]format.MarkLine{}}
	var previous refs.ID
	for _, id := range tips {
		tip, err := chain.ReadTip(ctx, s.repo, name, id)
		if err != nil {
			return nil, err
		}
		entries, err := s.wholeSpan(ctx, name, previous, id)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if err := all.add(ctx, s.repo, name, entry); err != nil {
				return nil, err
			}
		}
		all.profile, previous = all.profile.Join(tip.Profile), id
	}
	return all, nil
}

func (all *chainContents) add(ctx context.Context, repo *refs.Repo, name string, entry *format.Entry) error {
	switch entry.Kind {
	case format.Open:
		all.epochs = append(all.epochs, entry.Epoch)
	case format.Deliver:
		if !all.holds[entry.Message] {
			all.messages, all.holds[entry.Message] = append(all.messages, entry.Message), true
		}
	case format.Mark:
		marks, err := chain.ReadMarks(ctx, repo, name, entry)
		for _, mark := range marks {
			// A verb and its "un" form concern one matter, as do all positions in a channel.
			target, _, _ := strings.Cut(mark.Argument, " ")
			all.marks[strings.TrimPrefix(mark.Verb, "un")+" "+target] = mark
		}
		return err
	}
	return nil
}
