package format

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"git-mail/refs"
)

const (
	tombstoneCommitter = "tombstone"

	deletedSuffix = ".deleted"
	undoneSuffix  = ".undone"
)

// Tombstone lists the deletions of one mailbox's name. Its commit has no
// parent and names mail only in text, so it keeps none alive.
type Tombstone struct {
	Mailbox string
	// Time is that of the latest change, in seconds.
	Time int64
	// Files maps each name in the tree to its blob.
	Files map[string]refs.ID
}

// Deletions gives the blobs of the deletions that have not been undone, sorted.
func (t *Tombstone) Deletions() []refs.ID {
	var blobs []refs.ID
	for name, blob := range t.Files {
		if name == string(blob)+deletedSuffix {
			blobs = append(blobs, blob)
		}
	}
	slices.Sort(blobs)
	return blobs
}

// With gives t with one more deletion.
func (t *Tombstone) With(deletion refs.ID, now int64) *Tombstone {
	return t.Join(&Tombstone{Time: now, Files: map[string]refs.ID{string(deletion) + deletedSuffix: deletion}})
}

// Without gives t with a deletion undone for good. The file that says so holds the empty blob.
func (t *Tombstone) Without(deletion, emptyBlob refs.ID, now int64) *Tombstone {
	return t.Join(&Tombstone{Time: now, Files: map[string]refs.ID{string(deletion) + undoneSuffix: emptyBlob}})
}

// Join gives the files of both, less the deletions that either has undone. The
// order of joining does not matter.
func (t *Tombstone) Join(other *Tombstone) *Tombstone {
	files := map[string]refs.ID{}
	maps.Copy(files, t.Files)
	for name, blob := range other.Files {
		files[name] = max(files[name], blob)
	}
	for name := range files {
		if deletion, undone := strings.CutSuffix(name, undoneSuffix); undone {
			delete(files, deletion+deletedSuffix)
		}
	}
	return &Tombstone{Mailbox: t.Mailbox, Time: max(t.Time, other.Time), Files: files}
}

// EncodeTree gives the bytes of the tombstone's tree.
func (t *Tombstone) EncodeTree() []byte {
	var entries []refs.TreeEntry
	for name, blob := range t.Files {
		entries = append(entries, refs.TreeEntry{Mode: refs.FileMode, Name: name, ID: blob})
	}
	return refs.EncodeTree(entries)
}

// Encode gives the bytes of the commit, given the hash of its tree.
func (t *Tombstone) Encode(tree refs.ID) []byte {
	return refs.Commit{
		Tree:      tree,
		Author:    signature(tombstoneCommitter, t.Time),
		Committer: signature(tombstoneCommitter, Shifted(t.Time)),
		Message:   fmt.Sprintf("deleted %s\n\n%s: %d\n%s: %s\n", t.Mailbox, keyFormat, Version, keyMailbox, t.Mailbox),
	}.Encode()
}

// ParseTombstone reads the commit of a mailbox's tombstone, and gives the tree
// from which the caller is to fill in Files.
func ParseTombstone(object refs.Object, mailbox string) (*Tombstone, refs.ID, error) {
	commit, err := parseCommit(object, tombstoneCommitter)
	if err != nil {
		return nil, "", err
	}
	_, trailers, err := splitTrailers(commit.Message)
	if err != nil {
		return nil, "", err
	}
	version, _ := strconv.Atoi(trailers.Get(keyFormat))
	switch {
	case version > Version:
		return nil, "", fmt.Errorf("%w (%d)", ErrNewer, version)
	case version < 1 || len(commit.Parents) > 0 || commit.Committer.Time != Shifted(commit.Author.Time):
		return nil, "", malformed("a tombstone has a Format, a shifted date and no parent")
	case trailers.Get(keyMailbox) != mailbox:
		return nil, "", malformed("the tombstone of %.80q", trailers.Get(keyMailbox))
	}
	return &Tombstone{Mailbox: mailbox, Time: commit.Author.Time, Files: map[string]refs.ID{}}, commit.Tree, nil
}

// Deletion is what a mailbox held when it was deleted.
type Deletion struct {
	Epochs   []string
	Messages []refs.ID
}

// Add lists the epochs that the entries opened and the messages that they delivered.
func (d *Deletion) Add(entries []*Entry) {
	for _, entry := range entries {
		switch entry.Kind {
		case Open:
			d.Epochs = append(d.Epochs, entry.Epoch)
		case Deliver:
			d.Messages = append(d.Messages, entry.Message)
		}
	}
}

// Encode gives the blob's bytes. The nonce tells it from an equal deletion that was undone.
func (d *Deletion) Encode(nonce string) []byte {
	data := []byte("nonce " + nonce + "\n")
	for _, epoch := range d.Epochs {
		data = append(data, "epoch "+epoch+"\n"...)
	}
	for _, message := range d.Messages {
		data = append(data, "message "+message+"\n"...)
	}
	return data
}

// ParseDeletion reads a deletion's blob. It passes over lines that it does not know.
func ParseDeletion(data []byte) Deletion {
	var d Deletion
	for line := range strings.SplitSeq(string(data), "\n") {
		key, value, _ := strings.Cut(line, " ")
		switch key {
		case "epoch":
			d.Epochs = append(d.Epochs, value)
		case "message":
			d.Messages = append(d.Messages, refs.ID(value))
		}
	}
	return d
}
