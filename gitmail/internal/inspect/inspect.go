// Package inspect decides whether chains and tombstones that came from
// elsewhere may enter the store, and so whether ours may leave it. What it accepts,
// every reader can read and git's fsck passes. docs/sync.md lists the checks.
package inspect

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"git-mail/gitmail/internal/chain"
	"git-mail/gitmail/internal/format"
	"git-mail/refs"
)

// Limits on the objects that a message's own limits do not cover, in bytes.
const (
	MaxCommitOrTree = 2 << 20
	maxProfile      = 1 << 20
	maxOtherBlob    = 256 << 20
)

// Objects is where the fetched objects are read from.
type Objects interface {
	ReadAll(ctx context.Context, ids []refs.ID) ([]refs.Object, error)
	StatAll(ctx context.Context, ids []refs.ID) ([]refs.Object, error)
}

// File is an attachment.
type File struct {
	Name string
	Size int64
}

// Rules are the store's own limits.
type Rules struct {
	// Latest is the latest date that a commit may have, in seconds.
	Latest int64
	// Text, Files and Profile say why a message, its attachments or a profile could not have been written here.
	Text    func(*format.Message) error
	Files   func([]File) error
	Profile func(format.Fields) error
	// Copy, if not nil, says why a message cannot be what redacting has made of the one with its ID.
	Copy func(*format.Message) error
}

// Inspector checks the refs of one fetch. It reads each object once, however
// many refs reach it.
type Inspector struct {
	objects Objects
	rules   Rules
	fresh   map[refs.ID]bool
	nodes   map[refs.ID]*node
}

// Findings describe a ref that passed.
type Findings struct {
	// Objects are the fresh ones that it reaches, without their data.
	Objects []refs.Object
	// Delivered are the fresh messages that it delivers, without their text.
	Delivered []*format.Message
}

// New starts an inspection. The fresh objects are those that the fetched refs
// reach and the store's own sound chains do not. Any other object is trusted, so
// the history behind it is not checked.
func New(ctx context.Context, objects Objects, fresh []refs.ID, rules Rules) (*Inspector, error) {
	in := &Inspector{
		objects: objects,
		rules:   rules,
		fresh:   make(map[refs.ID]bool, len(fresh)),
		nodes:   map[refs.ID]*node{},
	}
	for _, id := range fresh {
		in.fresh[id] = true
	}
	return in, in.load(ctx, fresh)
}

// Ref checks the chain or tombstone that a ref of that name is to hold. One
// that does not pass gives a [*chain.Damage].
func (in *Inspector) Ref(ctx context.Context, name string, tip refs.ID) (Findings, error) {
	w := &walk{Inspector: in, name: name, seen: map[visit]bool{}, listed: map[refs.ID]bool{}}
	if format.IsChain(name) {
		w.queue(tip, asEntry)
	} else {
		w.queue(tip, asTombstone)
	}
	for len(w.todo) > 0 {
		next := w.todo[len(w.todo)-1]
		w.todo = w.todo[:len(w.todo)-1]
		err := w.check(ctx, next)
		if broken, ok := errors.AsType[*brokenRule](err); ok {
			return Findings{}, &chain.Damage{Chain: name, ID: next.id, Err: broken.cause}
		}
		if err != nil {
			return Findings{}, err
		}
	}
	return w.findings, nil
}

// brokenRule is a fault in what is inspected. Any other error means that it could not be read.
type brokenRule struct{ cause error }

func (b *brokenRule) Error() string { return b.cause.Error() }

func refuse(cause error) error {
	if cause == nil {
		return nil
	}
	return &brokenRule{cause}
}

func refusef(what string, args ...any) error { return refuse(fmt.Errorf(what, args...)) }

// node is what the checks need of one object.
type node struct {
	// Object keeps its Data only if it is a commit other than an entry or a message, such as a tombstone.
	refs.Object
	// fault is why the object cannot serve as anything.
	fault error
	entry *format.Entry
	// parents are all of an entry's, those of an unknown kind included.
	parents []refs.ID
	message *format.Message
	files   []refs.TreeEntry
	// profileSeq is the highest Seq in a profile, or in a tree's, once it has been read.
	profileSeq uint64
}

// load makes a node for each of the objects that has none yet.
func (in *Inspector) load(ctx context.Context, ids []refs.ID) error {
	ids = slices.DeleteFunc(slices.Clone(ids), func(id refs.ID) bool { return in.nodes[id] != nil })
	stats, err := in.objects.StatAll(ctx, ids)
	if err != nil {
		return err
	}
	var wanted []refs.ID
	for _, stat := range stats {
		n := &node{Object: stat}
		in.nodes[stat.ID] = n
		switch {
		case stat.Kind == "":
			n.fault = refs.ErrMissing
		case stat.Kind == refs.KindBlob:
			// The size is all that most checks need of a blob.
		case stat.Size > MaxCommitOrTree:
			n.fault = fmt.Errorf("a %s of %d bytes is too large", stat.Kind, stat.Size)
		default:
			wanted = append(wanted, stat.ID)
		}
	}
	for part := range slices.Chunk(wanted, 128) {
		objects, err := in.objects.ReadAll(ctx, part)
		if err != nil {
			return err
		}
		for _, object := range objects {
			n := in.nodes[object.ID]
			n.fault = in.parse(n, object)
		}
	}
	return nil
}

// get gives an object if it is of that kind and passed the checks that need no other object.
func (in *Inspector) get(ctx context.Context, id refs.ID, kind refs.Kind) (*node, error) {
	if in.nodes[id] == nil {
		if err := in.load(ctx, []refs.ID{id}); err != nil {
			return nil, err
		}
	}
	n := in.nodes[id]
	if n.fault == nil && n.Kind != kind {
		return nil, refusef("a %s stands where a %s belongs", n.Kind, kind)
	}
	return n, refuse(n.fault)
}
