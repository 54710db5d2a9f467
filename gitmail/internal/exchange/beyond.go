package exchange

import (
	"context"
	"maps"
	"slices"

	"git-mail/gitmail/internal/inspect"
	"git-mail/gitmail/internal/ledger"
	"git-mail/refs"
)

// fewObjects bounds what is read to spare a walk of every chain.
const fewObjects = 500

// beyond lists the objects that tips reach and the chains of a side do not, as [refs.Repo.Reachable]
// does in objects. Known are enough of the side's tips for any such walk: those of the same names, if they will do.
func (p *peer) beyond(
	ctx context.Context, objects *refs.Repo, tips, side map[string]refs.ID,
) (fresh, known []refs.ID, err error) {
	namesakes, err := p.soundTips(ctx, named(side, slices.Collect(maps.Keys(tips))))
	if err != nil {
		return nil, nil, err
	}
	fresh, lack := objects.Reachable(ctx, allTips(tips), allTips(namesakes))
	if lack == nil && isOwnedWithin(ctx, objects, fresh, tips) {
		return fresh, allTips(namesakes), nil
	}
	all, err := p.soundTips(ctx, side)
	if err != nil {
		return nil, nil, err
	}
	if len(all) > len(namesakes) {
		fresh, lack = objects.Reachable(ctx, allTips(tips), allTips(all))
	}
	return fresh, allTips(all), lack
}

// isOwnedWithin is [ledger.OwnedWithin] for the commits among a few objects. It gives false for more.
func isOwnedWithin(ctx context.Context, objects *refs.Repo, ids []refs.ID, tips map[string]refs.ID) bool {
	if len(ids) > fewObjects {
		return false
	}
	sized, err := objects.StatAll(ctx, ids)
	if err != nil {
		return false
	}
	var commitIDs []refs.ID
	for _, object := range sized {
		switch {
		case object.Kind != refs.KindCommit:
		case object.Size > inspect.MaxCommitOrTree:
			return false
		default:
			commitIDs = append(commitIDs, object.ID)
		}
	}
	commits, err := objects.ReadAll(ctx, commitIDs)
	return err == nil && ledger.OwnedWithin(commits, tips)
}
