package gitmail

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"git-mail/gitmail/internal/fault"
	"git-mail/gitmail/internal/format"
	"git-mail/refs"
)

// ErrUnknownAttachment means that a message has no attachment of that name.
const ErrUnknownAttachment Code = "unknown_attachment"

// File is an attachment to be sent.
type File struct {
	// Name is a plain file name, without a folder.
	Name string
	Data []byte
}

// Attachment is a file stored with a message.
type Attachment struct {
	Name string
	Size int64

	blob refs.ID
}

// Attachment gives the attachment of that name, or [ErrUnknownAttachment].
func (m *Message) Attachment(name string) (Attachment, error) {
	var names []string
	for _, attachment := range m.Attachments {
		if attachment.Name == name {
			return attachment, nil
		}
		names = append(names, attachment.Name)
	}
	failure := ErrUnknownAttachment.Errorf("message %s has no attachment %q", m.ID, name)
	if len(names) == 0 {
		return Attachment{}, failure.Hintf("it has none at all; check the id")
	}
	return Attachment{}, failure.Hintf("it has: %s", strings.Join(names, ", "))
}

// ReadAttachment gives an attachment's bytes.
func (s *Store) ReadAttachment(ctx context.Context, attachment Attachment) ([]byte, error) {
	object, err := s.repo.Read(ctx, attachment.blob)
	if errors.Is(err, refs.ErrMissing) {
		return nil, ErrDamaged.Errorf("attachment %q cannot be read: %w", attachment.Name, err).Hintf(fault.DoctorHint)
	}
	return object.Data, err
}

// SaveAttachments writes attachments into dir, making it if need be, and gives
// their paths. It writes all of them or none, never replaces a file, and never
// follows a link out of dir.
func (s *Store) SaveAttachments(ctx context.Context, attachments []Attachment, dir string) ([]string, error) {
	files := make([]File, len(attachments))
	for i, attachment := range attachments {
		data, err := s.ReadAttachment(ctx, attachment)
		if err != nil {
			return nil, err
		}
		files[i] = File{Name: attachment.Name, Data: data}
	}
	return saveFiles(files, dir)
}

// saveFiles makes new files in dir, all or none.
func saveFiles(files []File, dir string) (paths []string, err error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, cannotSave(dir, err)
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, cannotSave(dir, err)
	}
	defer root.Close()
	for i, file := range files {
		path := filepath.Join(dir, file.Name)
		if err := createFile(root, file); err != nil {
			for _, made := range files[:i] {
				_ = root.Remove(made.Name)
			}
			if errors.Is(err, os.ErrExist) {
				return nil, ErrExists.Errorf("%s already exists", path).
					Hintf("nothing was written; remove it, or choose another folder with --out")
			}
			return nil, cannotSave(dir, err)
		}
		paths = append(paths, path)
	}
	return paths, nil
}

func cannotSave(dir string, err error) error {
	return ErrInvalidInput.Errorf("cannot save in %s: %w", dir, err).
		Hintf("nothing was written; choose a folder that you can write with --out")
}

func createFile(root *os.Root, file File) error {
	out, err := root.OpenFile(file.Name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = out.Write(file.Data)
	err = errors.Join(err, out.Close())
	if err != nil {
		_ = root.Remove(file.Name)
	}
	return err
}

// listAttachments fills in the messages' attachments. It reports and leaves out
// what is damaged, and what is not a plain file with a safe name.
func (s *Store) listAttachments(ctx context.Context, owner string, messages []Message) error {
	empty := s.repo.Hash(refs.KindTree, nil)
	for i := range messages {
		tree := messages[i].stored.Tree
		if tree == empty {
			continue
		}
		attachments, err := s.readAttachments(ctx, owner, tree)
		if err != nil {
			return err
		}
		messages[i].Attachments = attachments
	}
	return nil
}

func (s *Store) readAttachments(ctx context.Context, owner string, tree refs.ID) ([]Attachment, error) {
	objects, err := s.repo.ReadAll(ctx, []refs.ID{tree})
	if err != nil {
		return nil, err
	}
	entries, err := refs.ParseTree(objects[0])
	if err != nil {
		s.ledger.Skip(fault.DamagedObject(owner, tree, err.Error()))
	}
	entries = slices.DeleteFunc(entries, func(e refs.TreeEntry) bool {
		unsafe := e.Mode != refs.FileMode || !format.ValidAttachmentName(e.Name)
		if unsafe {
			s.ledger.Skip(fault.DamagedObject(owner, tree, "an attachment is not a plain file with a safe name"))
		}
		return unsafe
	})
	ids := make([]refs.ID, len(entries))
	for i, entry := range entries {
		ids[i] = entry.ID
	}
	objects, err = s.repo.StatAll(ctx, ids)
	if err != nil {
		return nil, err
	}
	var attachments []Attachment
	for i, blob := range objects {
		if blob.Kind == refs.KindBlob {
			attachments = append(attachments, Attachment{Name: entries[i].Name, Size: blob.Size, blob: blob.ID})
		} else {
			s.ledger.Skip(fault.DamagedObject(owner, blob.ID, refs.ErrMissing.Error()))
		}
	}
	return attachments, nil
}

// putFiles stores attachments and gives their tree.
func (c *change) putFiles(files []File) (refs.ID, []Attachment) {
	entries := make([]refs.TreeEntry, len(files))
	attachments := make([]Attachment, len(files))
	for i, file := range files {
		blob := c.Tx.Put(refs.KindBlob, file.Data)
		entries[i] = refs.TreeEntry{Mode: refs.FileMode, Name: file.Name, ID: blob}
		attachments[i] = Attachment{Name: file.Name, Size: int64(len(file.Data)), blob: blob}
	}
	slices.SortFunc(attachments, func(a, b Attachment) int { return strings.Compare(a.Name, b.Name) })
	return c.Tx.Put(refs.KindTree, refs.EncodeTree(entries)), attachments
}
