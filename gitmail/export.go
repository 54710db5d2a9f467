package gitmail

import (
	"context"
	"errors"
	"io"
	"slices"

	"git-mail/gitmail/internal/export"
	"git-mail/refs"
)

// ExportFormat is a form in which a thread can leave the repository.
type ExportFormat string

// In each, the same thread gives the same bytes.
const (
	// ExportPatch is a series for `git am`. Each patch adds one message as files
	// under mail/<thread id>/.
	ExportPatch ExportFormat = "patch"
	// ExportMbox is Internet mail, which a mail client threads.
	ExportMbox ExportFormat = "mbox"
	// ExportMarkdown is one page. It names attachments but does not hold them.
	ExportMarkdown ExportFormat = "markdown"
)

// Export writes the [Store.Conversation] of the given message to w.
func (s *Store) Export(ctx context.Context, w io.Writer, id string, as ExportFormat) error {
	return s.export(ctx, id, as, func(file File) error {
		_, err := w.Write(file.Data)
		return err
	})
}

// ExportFiles is like [Store.Export] but makes files in dir, one for each patch
// or else one in all, and gives their paths. It writes all of them or none, and
// never replaces a file.
func (s *Store) ExportFiles(ctx context.Context, dir, id string, as ExportFormat) ([]string, error) {
	var files []File
	err := s.export(ctx, id, as, func(file File) error {
		if last := len(files) - 1; last >= 0 && files[last].Name == file.Name {
			files[last].Data = append(files[last].Data, file.Data...)
		} else {
			files = append(files, file)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return saveFiles(files, dir)
}

// export gives emit each message's bytes, and the name of the file they belong in.
func (s *Store) export(ctx context.Context, id string, as ExportFormat, emit func(File) error) error {
	encode := export.Patch
	extension := ""
	switch as {
	case ExportPatch:
	case ExportMbox:
		encode = export.Mbox
		extension = ".mbox"
	case ExportMarkdown:
		encode = export.Markdown
		extension = ".md"
	default:
		return ErrInvalidInput.Errorf("%.80q is not an export format", as).
			Hintf("use %s, %s or %s", ExportPatch, ExportMbox, ExportMarkdown)
	}
	thread, err := s.Conversation(ctx, id)
	if err != nil {
		return err
	}
	parents := map[refs.ID]refs.ID{}
	for i, m := range thread {
		parents[m.stored.ID] = m.stored.Parent
		part := export.Message{
			Message: m.stored, References: ancestry(parents, m.stored.ID), Number: i + 1, Total: len(thread),
		}
		part.Files, err = s.exportedFiles(ctx, m)
		if err != nil {
			return err
		}
		file := File{Name: m.ThreadID + extension}
		if as == ExportPatch {
			file.Name = export.PatchName(part.Number, m.Subject)
		}
		file.Data, err = encode(part)
		if err != nil {
			return err
		}
		if err := emit(file); err != nil {
			return err
		}
	}
	return nil
}

// ancestry lists what led up to a message, oldest first.
func ancestry(parents map[refs.ID]refs.ID, id refs.ID) []string {
	var hashes []string
	for id = parents[id]; id != ""; id = parents[id] {
		hashes = append(hashes, string(id))
	}
	slices.Reverse(hashes)
	return hashes
}

func (s *Store) exportedFiles(ctx context.Context, m Message) ([]export.File, error) {
	var files []export.File
	for _, attachment := range m.Attachments {
		data, err := s.ReadAttachment(ctx, attachment)
		switch {
		case errors.Is(err, ErrDamaged):
			s.ledger.Skip(err)
		case err != nil:
			return nil, err
		default:
			files = append(files, export.File{Name: attachment.Name, Data: data})
		}
	}
	return files, nil
}
