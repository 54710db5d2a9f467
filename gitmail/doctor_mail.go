package gitmail

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"git-mail/gitmail/internal/chain"
	"git-mail/gitmail/internal/format"
	"git-mail/refs"
)

const restoreHint = "copy that object from a backup or another clone"

// checkMail reads every object that a chain reaches, without any index.
func (c *checkup) checkMail(ctx context.Context) (string, error) {
	sound, holders, messages := map[refs.ID]bool{}, map[string][]string{}, 0
	for _, name := range c.chains {
		a := &audit{store: c.store, name: name, sound: sound, seen: map[refs.ID]bool{}}
		if err := a.walk(ctx, c.tips[name]); errors.Is(err, format.ErrNewer) {
			c.failed(err)
			continue
		} else if err != nil {
			return "", err
		}
		for _, problem := range a.problems {
			holders[problem] = append(holders[problem], name)
		}
		// What a damaged chain reaches is read again, to name all who hold the damage.
		if len(a.problems) == 0 {
			maps.Copy(sound, a.seen)
			messages += a.messages
		}
		if !a.lostEntry {
			c.replayable = append(c.replayable, name)
		}
	}
	for _, problem := range slices.Sorted(maps.Keys(holders)) {
		c.fault(fmt.Sprintf("%s (held by %s)", problem, strings.Join(holders[problem], ", ")),
			restoreHint+", or delete the mailboxes that hold it; until then it is skipped, and git gc may fail")
	}
	return counted(messages, "message", "messages") + ", with every entry and attachment whole", nil
}

// audit reads what one chain reaches.
type audit struct {
	store *Store
	name  string
	// sound objects have been read for another chain, and seen ones for this.
	sound, seen map[refs.ID]bool
	messages    int
	problems    []string
	// lostEntry is set if a problem lies in an entry or its files.
	lostEntry bool
}

// auditBatch is how many commits are held in memory at once.
const auditBatch = 128

func (a *audit) walk(ctx context.Context, tip refs.ID) error {
	progress := func(done, total int) {
		a.store.progress(Progress{Task: "checking " + a.name, Done: done, Total: total})
	}
	span, err := chain.Between(ctx, a.store.repo, a.name, "", tip, func(done, total int) { progress(done/2, total) })
	if err != nil {
		return err
	}
	for _, damage := range span.Damaged {
		a.problem("an entry that leads to older mail", damage.ID, damage.Err)
	}
	a.lostEntry = len(span.Damaged) > 0
	done := 0
	for entries := range slices.Chunk(span.Entries, auditBatch) {
		if err := a.readEntries(ctx, entries); err != nil {
			return err
		}
		if done += len(entries); len(span.Entries) > 16*auditBatch {
			progress((len(span.Entries)+done)/2, len(span.Entries))
		}
	}
	return nil
}

func (a *audit) problem(what string, id refs.ID, err error) {
	a.problems = append(a.problems, fmt.Sprintf("%s cannot be read: object %s: %v", what, id, err))
}

// read gives the objects that have not been read before. One whose content does
// not match its hash has no Kind.
func (a *audit) read(ctx context.Context, ids ...refs.ID) ([]refs.Object, error) {
	ids = slices.DeleteFunc(ids, func(id refs.ID) bool {
		known := id == "" || a.sound[id] || a.seen[id]
		a.seen[id] = true
		return known
	})
	objects, err := a.store.repo.ReadAll(ctx, ids)
	for i, object := range objects {
		if a.store.repo.Hash(object.Kind, object.Data) != object.ID {
			objects[i] = refs.Object{ID: object.ID}
		}
	}
	return objects, err
}

func (a *audit) readEntries(ctx context.Context, entries []*format.Entry) (err error) {
	var ids []refs.ID
	earlier := len(a.problems)
	for _, entry := range entries {
		if err := a.readTree(ctx, entry.Tree, nil); err != nil {
			return err
		}
		ids = append(ids, entry.Message)
	}
	a.lostEntry = a.lostEntry || len(a.problems) > earlier
	for len(ids) > 0 && err == nil {
		ids, err = a.readMessages(ctx, ids)
	}
	return err
}

// readMessages reads messages with their attachments, and gives their parents.
func (a *audit) readMessages(ctx context.Context, ids []refs.ID) (parents []refs.ID, err error) {
	objects, err := a.read(ctx, ids...)
	for _, object := range objects {
		m, err := format.ParseMessage(object)
		if err != nil {
			a.problem("message "+shortID(object.ID), object.ID, err)
			continue
		}
		if parents = append(parents, m.Parent); !m.IsSignal() {
			a.messages++
		}
		if err := a.readTree(ctx, m.Tree, m); err != nil {
			return nil, err
		}
	}
	return parents, err
}

// readTree reads the attachments of a message, or if that is nil an entry's
// files. It holds one file in memory at a time.
func (a *audit) readTree(ctx context.Context, id refs.ID, of *format.Message) error {
	trees, err := a.read(ctx, id)
	if len(trees) == 0 {
		return err
	}
	owner := "an entry"
	if of != nil {
		owner = "message " + shortID(of.ID)
	}
	files, err := refs.ParseTree(trees[0])
	if err != nil {
		a.problem("the files of "+owner, id, err)
	}
	for _, file := range files {
		what := fmt.Sprintf("the file %.80q of %s", file.Name, owner)
		if of != nil && (file.Mode != refs.FileMode || !format.ValidAttachmentName(file.Name)) {
			a.problem(what, id, errors.New("not a plain file with a safe name"))
		} else if blobs, err := a.read(ctx, file.ID); err != nil {
			return err
		} else if len(blobs) > 0 && blobs[0].Kind == "" {
			a.problem(what, file.ID, refs.ErrMissing)
		}
	}
	return nil
}
