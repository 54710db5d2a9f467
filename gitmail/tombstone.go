package gitmail

import (
	"context"
	"os"

	"git-mail/gitmail/internal/chain"
	"git-mail/gitmail/internal/format"
	"git-mail/refs"
)

// syncedFile lists the remotes that this clone has synced with.
const syncedFile = "synced.txt"

// remoteSetting gives mail.remote, or "".
func (s *Store) remoteSetting() (remote string) {
	for _, setting := range s.repo.Config() {
		if setting.Key == "mail.remote" {
			remote = setting.Value
		}
	}
	return remote
}

// syncs reports whether other clones may hold copies of this one's mailboxes.
func (s *Store) syncs() bool {
	_, err := os.Stat(s.repo.StatePath(syncedFile))
	return err == nil || s.remoteSetting() != ""
}

// readTombstone gives an empty tombstone for an empty id, and a [*chain.Damage]
// for one that cannot be used.
func (s *Store) readTombstone(ctx context.Context, mailbox string, id refs.ID) (*format.Tombstone, error) {
	if id == "" {
		return &format.Tombstone{Mailbox: mailbox}, nil
	}
	objects, err := s.repo.ReadAll(ctx, []refs.ID{id})
	if err != nil {
		return nil, err
	}
	tombstone, tree, err := format.ParseTombstone(objects[0], mailbox)
	if err != nil {
		return nil, &chain.Damage{Chain: format.TombstonePrefix + mailbox, ID: id, Err: err}
	}
	if objects, err = s.repo.ReadAll(ctx, []refs.ID{tree}); err != nil {
		return nil, err
	}
	files, err := refs.ParseTree(objects[0])
	if err != nil {
		return nil, &chain.Damage{Chain: format.TombstonePrefix + mailbox, ID: tree, Err: err}
	}
	for _, file := range files {
		tombstone.Files[file.Name] = file.ID
	}
	return tombstone, nil
}

func (c *change) putTombstone(t *format.Tombstone) refs.ID {
	id := c.tx.Put(refs.KindCommit, t.Encode(c.tx.Put(refs.KindTree, t.EncodeTree())))
	c.tx.Set(format.TombstonePrefix+t.Mailbox, id)
	return id
}

// bury records a mailbox's deletion for other clones to learn of.
func (c *change) bury(ctx context.Context, mailbox string, deletion *format.Deletion) error {
	id, err := c.tx.Get(ctx, format.TombstonePrefix+mailbox)
	if err != nil {
		return err
	}
	tombstone, err := c.store.readTombstone(ctx, mailbox, id)
	if err == nil {
		c.putTombstone(tombstone.With(c.tx.Put(refs.KindBlob, deletion.Encode(chain.Token())), c.now))
	}
	return err
}
