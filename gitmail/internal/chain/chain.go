// Package chain reads and extends the chains of entries that are mailboxes and
// channels.
package chain

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"git-mail/gitmail/internal/format"
	"git-mail/refs"
)

// Objects is where a chain is read from: a [*refs.Repo] or a [*refs.Tx].
type Objects interface {
	Read(ctx context.Context, id refs.ID) (refs.Object, error)
}

// Damage names an object that a chain needs and that cannot be used.
type Damage struct {
	// Chain is the ref's name within the namespace.
	Chain string
	ID    refs.ID
	Err   error
}

func (d *Damage) Error() string { return fmt.Sprintf("%s: object %s: %v", d.Chain, d.ID, d.Err) }

func (d *Damage) Unwrap() error { return d.Err }

// Tip is a chain's newest entry, with the profile as it then stood.
type Tip struct {
	// Name is the ref's name within the namespace.
	Name string
	// Entry is nil if the chain does not exist.
	Entry   *format.Entry
	Profile format.Fields
	files   []refs.TreeEntry
}

// Exists reports whether anything was ever written to the chain.
func (t *Tip) Exists() bool { return t.Entry != nil }

// ID is the newest entry's hash, or "".
func (t *Tip) ID() refs.ID {
	if t.Entry == nil {
		return ""
	}
	return t.Entry.ID
}

// ReadEntry reads the entry that the named ref points at. An entry that cannot
// be used gives a [*Damage].
func ReadEntry(ctx context.Context, objects Objects, name string, id refs.ID) (*format.Entry, error) {
	if id == refs.NotAnID {
		return nil, &Damage{name, id, format.ErrForeign}
	}
	object, err := readOrEmpty(ctx, objects, id)
	if err != nil {
		return nil, err
	}
	entry, err := format.ParseEntry(object)
	if err == nil && entry.Mailbox != "" && entry.Mailbox != name {
		err = fmt.Errorf("%w under this name: it belongs to %s", format.ErrForeign, entry.Mailbox)
	}
	if err != nil {
		return nil, &Damage{name, id, err}
	}
	return entry, nil
}

// ReadTip reads three objects, however long the chain is. An empty id gives a
// chain that does not exist.
func ReadTip(ctx context.Context, objects Objects, name string, id refs.ID) (*Tip, error) {
	tip := &Tip{Name: name}
	if id == "" {
		return tip, nil
	}
	entry, err := ReadEntry(ctx, objects, name, id)
	if err != nil {
		return nil, err
	}
	files, profile, err := readFile(ctx, objects, name, entry.Tree, format.ProfileFile)
	if err != nil {
		return nil, err
	}
	tip.Entry = entry
	tip.files = files
	if profile == nil {
		return tip, nil
	}
	tip.Profile, err = format.ParseFields(profile)
	if err != nil {
		return nil, &Damage{name, entry.Tree, err}
	}
	return tip, nil
}

// ReadMarks gives the change that a mark entry records.
func ReadMarks(ctx context.Context, objects Objects, name string, entry *format.Entry) ([]format.MarkLine, error) {
	_, data, err := readFile(ctx, objects, name, entry.Tree, format.MarksFile)
	return format.ParseMarks(data), err
}

// readFile gives a tree's entries, and the content of the named file, which is nil if the tree lacks it.
func readFile(
	ctx context.Context, objects Objects, name string, tree refs.ID, file string,
) ([]refs.TreeEntry, []byte, error) {
	object, err := readOrEmpty(ctx, objects, tree)
	if err != nil {
		return nil, nil, err
	}
	files, err := refs.ParseTree(object)
	if err != nil {
		return nil, nil, &Damage{name, tree, refs.ErrMissing}
	}
	i := slices.IndexFunc(files, func(e refs.TreeEntry) bool { return e.Name == file })
	if i < 0 {
		return files, nil, nil
	}
	blob, err := readOrEmpty(ctx, objects, files[i].ID)
	if err == nil && blob.Kind != refs.KindBlob {
		err = &Damage{name, files[i].ID, refs.ErrMissing}
	}
	return files, blob.Data, err
}

// readOrEmpty gives a missing object as one without a kind, for the caller to
// report as damage. An error means that the repository could not be read.
func readOrEmpty(ctx context.Context, objects Objects, id refs.ID) (refs.Object, error) {
	object, err := objects.Read(ctx, id)
	if errors.Is(err, refs.ErrMissing) {
		return refs.Object{ID: id}, nil
	}
	return object, err
}
