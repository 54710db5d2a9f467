package refs

import (
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"strconv"
	"strings"
)

// ID is an object's full hash in lower-case hex. The empty ID names nothing.
type ID string

// NotAnID is the value of a ref that exists but holds no hash: a symbolic ref,
// a folder of refs, or a damaged file. No update may move such a ref.
const NotAnID ID = "?"

// Valid reports whether id has the form of a SHA-1 or SHA-256 hash.
func (id ID) Valid() bool { return (len(id) == 40 || len(id) == 64) && isHex(string(id)) }

func isHex(s string) bool { return strings.TrimLeft(s, "0123456789abcdef") == "" }

// Kind is an object's type.
type Kind string

// The kinds of object that a store holds.
const (
	KindCommit Kind = "commit"
	KindTree   Kind = "tree"
	KindBlob   Kind = "blob"
)

// Object is a git object. Its Kind is empty if it could not be read.
type Object struct {
	ID   ID
	Kind Kind
	Size int64
	Data []byte
}

func (r *Repo) newHash() hash.Hash { return hashFor(r.hashLength()) }

// hashFor gives the hash whose IDs have that many digits.
func hashFor(digits int) hash.Hash {
	if digits == 2*sha256.Size {
		return sha256.New()
	}
	return sha1.New()
}

// hashLength is the number of digits in an ID.
func (r *Repo) hashLength() int {
	if r.where.ObjectFormat == "sha256" {
		return 2 * sha256.Size
	}
	return 2 * sha1.Size
}

// Hash gives the ID that an object has in this repository.
func (r *Repo) Hash(kind Kind, data []byte) ID { return hashObject(r.newHash(), kind, data) }

func hashObject(h hash.Hash, kind Kind, data []byte) ID {
	h.Write([]byte(string(kind) + " " + strconv.Itoa(len(data)) + "\x00"))
	h.Write(data)
	return ID(hex.EncodeToString(h.Sum(nil)))
}

// Read gives one object, or [ErrMissing].
func (r *Repo) Read(ctx context.Context, id ID) (Object, error) {
	objects, err := r.ReadAll(ctx, []ID{id})
	if err != nil {
		return Object{}, err
	}
	if objects[0].Kind == "" {
		return Object{}, fmt.Errorf("%w %s", ErrMissing, id)
	}
	return objects[0], nil
}

// ReadAll gives one object for each ID, in order, in one exchange with git at
// most. An object that is missing or damaged has no Kind.
func (r *Repo) ReadAll(ctx context.Context, ids []ID) ([]Object, error) {
	return r.readAll(ctx, ids, r.contents)
}

// StatAll is like [Repo.ReadAll] but gives only each object's Kind and Size.
func (r *Repo) StatAll(ctx context.Context, ids []ID) ([]Object, error) {
	return r.readAll(ctx, ids, r.sizes)
}

func (r *Repo) readAll(ctx context.Context, ids []ID, git *catFile) ([]Object, error) {
	objects, asked, err := r.readStored(ctx, ids, git)
	if err != nil {
		return nil, err
	}
	r.fillFromIntent(asked)
	r.fillFromJournal(ctx, asked)
	return objects, nil
}

// readStored reads only what git could. It also points at the objects that git was asked for.
func (r *Repo) readStored(ctx context.Context, ids []ID, git *catFile) (objects []Object, asked []*Object, err error) {
	if err := ctx.Err(); err != nil {
		return nil, nil, err
	}
	objects = make([]Object, len(ids))
	for i, id := range ids {
		objects[i].ID = id
		if !id.Valid() {
			continue
		}
		if object, ok := r.backend().readLoose(id, git.withData); ok {
			objects[i] = object
		} else {
			asked = append(asked, &objects[i])
		}
	}
	return objects, asked, git.fill(ctx, asked)
}

// Expand lists the objects whose hash starts with prefix, reachable or not.
func (r *Repo) Expand(ctx context.Context, prefix string) ([]ID, error) {
	if len(prefix) < 4 || len(prefix) > r.hashLength() || !isHex(prefix) {
		return nil, nil
	}
	out, err := Output(r.Plumbing(ctx, "rev-parse", "--disambiguate="+prefix))
	return splitIDs(out), err
}

// FirstParents lists up to limit commits, from tip back along first parents.
// It ends early at a commit that git cannot read.
func (r *Repo) FirstParents(ctx context.Context, tip ID, limit int) []ID {
	out, _ := Output(r.Plumbing(ctx, "rev-list", "--first-parent", "--max-count="+strconv.Itoa(limit), string(tip), "--"))
	return splitIDs(out)
}

func splitIDs(out []byte) []ID {
	var ids []ID
	for field := range strings.FieldsSeq(string(out)) {
		ids = append(ids, ID(field))
	}
	return ids
}
