package gitmail

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"git-mail/gitmail/internal/chain"
	"git-mail/gitmail/internal/format"
	"git-mail/refs"
)

// checkRefs sorts the namespace into chains, tombstones and what does not belong.
func (c *checkup) checkRefs(ctx context.Context) (summary string, err error) {
	if c.tips, err = c.store.repo.List(ctx); err != nil {
		return "", err
	}
	for _, name := range c.looseRefFiles() {
		// Git's own listing leaves out a broken ref.
		if !strings.Contains(name, ".") && c.tips[name] == "" && c.isBrokenRef(name) {
			c.tips[name] = refs.NotAnID
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.tips)) {
		var damage *chain.Damage
		if err := c.readRef(ctx, name); errors.As(err, &damage) {
			c.reportRef(damage)
		} else if err != nil {
			return "", err
		} else if format.IsChain(name) {
			c.chains = append(c.chains, name)
		}
	}
	mailboxes := len(slices.DeleteFunc(slices.Clone(c.chains), func(name string) bool { return !format.ValidName(name) }))
	return fmt.Sprintf("%s, %s and %s", counted(mailboxes, "mailbox", "mailboxes"), counted(len(c.chains)-mailboxes, "channel", "channels"),
		counted(len(c.tips)-len(c.chains), "tombstone", "tombstones")), nil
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
	mailbox, isTombstone := strings.CutPrefix(name, format.TombstonePrefix)
	switch {
	case format.IsChain(name):
		_, err := chain.ReadTip(ctx, c.store.repo, name, id)
		return err
	case !isTombstone || !format.ValidName(mailbox) || id == refs.NotAnID:
		return &chain.Damage{Chain: name, ID: id, Err: format.ErrForeign}
	}
	tombstone, err := c.store.readTombstone(ctx, mailbox, id)
	if err != nil {
		return err
	}
	blobs, err := c.store.repo.ReadAll(ctx, tombstone.Deletions())
	if i := slices.IndexFunc(blobs, func(o refs.Object) bool { return o.Kind != refs.KindBlob }); i >= 0 {
		return &chain.Damage{Chain: name, ID: blobs[i].ID, Err: refs.ErrMissing}
	}
	return err
}

func (c *checkup) reportRef(damage *chain.Damage) {
	ref := c.store.repo.RefName(damage.Chain)
	remove := "git update-ref --no-deref -d " + shellWord(ref)
	switch {
	case c.isBrokenRef(damage.Chain):
		c.fault(fmt.Sprintf("%s holds no hash", c.looseRefPath(damage.Chain)),
			fmt.Sprintf("write the hash of its newest entry into that file ('git fsck --dangling' lists the candidates), or remove the file to give up %s", damage.Chain))
	case errors.Is(damage, format.ErrNewer):
		c.failed(damage)
	case damage.ID == refs.NotAnID:
		c.fault(ref+" is a symbolic ref or a folder of refs, which git-mail did not write; it is skipped",
			"move it out of the namespace; see what it holds with: git for-each-ref "+shellWord(ref))
	case errors.Is(damage, format.ErrForeign):
		c.fault(fmt.Sprintf("%s was %v; it is skipped", ref, damage.Err), "move it out of the namespace, or if nobody needs it run: "+remove)
	default:
		c.fault(fmt.Sprintf("%s cannot be used without object %s: %v", ref, damage.ID, damage.Err), restoreHint+"; or give it up with: "+remove)
	}
}
