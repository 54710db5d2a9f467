package chain

import (
	"context"

	"git-mail/gitmail/internal/format"
	"git-mail/refs"
)

// ReadTombstone reads a mailbox's tombstone. It gives an empty one for an empty id,
// and a [*Damage] for one that cannot be used.
func ReadTombstone(ctx context.Context, repo *refs.Repo, mailbox string, id refs.ID) (*format.Tombstone, error) {
	if id == "" {
		return &format.Tombstone{Mailbox: mailbox}, nil
	}
	commits, err := repo.ReadAll(ctx, []refs.ID{id})
	if err != nil {
		return nil, err
	}
	tombstone, tree, err := format.ParseTombstone(commits[0], mailbox)
	if err != nil {
		return nil, &Damage{Chain: format.TombstonePrefix + mailbox, ID: id, Err: err}
	}
	trees, err := repo.ReadAll(ctx, []refs.ID{tree})
	if err != nil {
		return nil, err
	}
	files, err := refs.ParseTree(trees[0])
	if err != nil {
		return nil, &Damage{Chain: format.TombstonePrefix + mailbox, ID: tree, Err: err}
	}
	for _, file := range files {
		tombstone.Files[file.Name] = file.ID
	}
	return tombstone, nil
}
