package redate

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"git-mail/refs"
)

func (c *Copier) put(kind refs.Kind, data []byte) refs.ID {
	id := c.repo.Hash(kind, data)
	c.made = append(c.made, refs.Object{ID: id, Kind: kind, Data: data})
	return id
}

func (c *Copier) putCommit(data []byte, date int64) stamp {
	return stamp{c.put(refs.KindCommit, data), date}
}

// Put adds the copies to an update.
func (c *Copier) Put(tx *refs.Tx) {
	for _, object := range c.made {
		tx.Put(object.Kind, object.Data)
	}
}

// Store writes the copies into a quarantine, unchecked.
func (c *Copier) Store(ctx context.Context, q *refs.Quarantine) error {
	names := map[refs.Kind][]string{}
	for _, object := range c.made {
		name := "copy." + string(object.ID)
		if err := os.WriteFile(filepath.Join(q.CommonDir(), name), object.Data, 0o600); err != nil {
			return err
		}
		names[object.Kind] = append(names[object.Kind], name)
	}
	for kind, files := range names {
		cmd := q.Plumbing(ctx, "-c", "core.fsync=none",
			"hash-object", "-w", "--literally", "--no-filters", "--stdin-paths", "-t", string(kind))
		cmd.Stdin = strings.NewReader(strings.Join(files, "\n") + "\n")
		if _, err := refs.Output(cmd); err != nil {
			return err
		}
	}
	return nil
}
