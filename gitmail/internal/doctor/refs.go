package doctor

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"git-mail/gitmail/internal/chain"
	"git-mail/gitmail/internal/format"
	"git-mail/refs"
)

// checkRefs sorts the namespace into chains, tombstones and what does not belong.
func (c *checkup) checkRefs(ctx context.Context) (string, error) {
	tips, err := c.repo.List(ctx)
	if err != nil {
		return "", err
	}
	c.tips = tips
	for _, name := range c.looseRefFiles() {
		// Git's own listing leaves out a broken ref.
		if !strings.Contains(name, ".") && c.tips[name] == "" && c.isBrokenRef(name) {
			c.tips[name] = refs.NotAnID
		}
	}
	mailboxes := 0
	for _, name := range slices.Sorted(maps.Keys(c.tips)) {
		var damage *chain.Damage
		err := c.readRef(ctx, name)
		switch {
		case errors.As(err, &damage):
			c.reportRef(damage)
		case err != nil:
			return "", err
		case format.IsChain(name):
			c.chains = append(c.chains, name)
			if format.ValidName(name) {
				mailboxes++
			}
		}
	}
	return fmt.Sprintf("%s, %s and %s",
		counted(mailboxes, "mailbox", "mailboxes"),
		counted(len(c.chains)-mailboxes, "channel", "channels"),
		counted(len(c.tips)-len(c.chains), "tombstone", "tombstones")), nil
}

func (c *checkup) looseRefPath(name string) string {
	return filepath.Join(c.repo.CommonDir(), filepath.FromSlash(c.repo.RefName(name)))
}

// looseRefFiles names the files in the namespace's folder. With reftable there are none.
func (c *checkup) looseRefFiles() []string {
	entries, _ := os.ReadDir(c.looseRefPath(""))
	var names []string
	for _, entry := range entries {
		if !entry.IsDir() {
			names = append(names, entry.Name())
		}
	}
	return names
}

// isBrokenRef reports whether a ref's file holds neither a hash nor a link.
func (c *checkup) isBrokenRef(name string) bool {
	data, err := os.ReadFile(c.looseRefPath(name))
	text := strings.TrimSpace(string(data))
	return err == nil && !refs.ID(text).Valid() && !strings.HasPrefix(text, "ref:")
}

// readRef gives a [*chain.Damage] unless the ref is ours and can be used.
func (c *checkup) readRef(ctx context.Context, name string) error {
	id := c.tips[name]
	if format.IsChain(name) {
		_, err := chain.ReadTip(ctx, c.repo, name, id)
		return err
	}
	mailbox, isTombstone := strings.CutPrefix(name, format.TombstonePrefix)
	if !isTombstone || !format.ValidName(mailbox) || id == refs.NotAnID {
		return &chain.Damage{Chain: name, ID: id, Err: format.ErrForeign}
	}
	tombstone, err := c.ledger.Tombstone(ctx, mailbox, id)
	if err != nil {
		return err
	}
	blobs, err := c.repo.ReadAll(ctx, tombstone.Deletions())
	for _, blob := range blobs {
		if blob.Kind != refs.KindBlob {
			return &chain.Damage{Chain: name, ID: blob.ID, Err: refs.ErrMissing}
		}
	}
	return err
}

func (c *checkup) reportRef(damage *chain.Damage) {
	ref := c.repo.RefName(damage.Chain)
	remove := "git update-ref --no-deref -d " + shellWord(ref)
	switch {
	case c.isBrokenRef(damage.Chain):
		c.fault(c.looseRefPath(damage.Chain)+" holds no hash",
			"write the hash of its newest entry into that file ('git fsck --dangling' lists the candidates), "+
				"or remove the file to give up "+damage.Chain)
	case errors.Is(damage, format.ErrNewer):
		c.failed(damage)
	case damage.ID == refs.NotAnID:
		c.fault(ref+" is a symbolic ref or a folder of refs, which git-mail did not write; it is skipped",
			"move it out of the namespace; see what it holds with: git for-each-ref "+shellWord(ref))
	case errors.Is(damage, format.ErrForeign):
		c.fault(fmt.Sprintf("%s was %v; it is skipped", ref, damage.Err),
			"move it out of the namespace, or if nobody needs it run: "+remove)
	default:
		c.fault(fmt.Sprintf("%s cannot be used without object %s: %v", ref, damage.ID, damage.Err),
			restoreHint+"; or give it up with: "+remove)
	}
}
