package refs

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
)

// smallObject bounds what [Tx.Read] stores loose again.
const smallObject = 16 << 10

// Tx collects the objects and ref moves of one update.
type Tx struct {
	// Progress, if build sets it, hears how the storing of many objects is going.
	Progress func(done, total int)

	repo    *Repo
	old     map[string]ID
	moved   map[string]ID
	objects []Object
	byID    map[ID]int
}

func newTx(r *Repo) *Tx {
	return &Tx{repo: r, old: map[string]ID{}, moved: map[string]ID{}, byID: map[ID]int{}}
}

// write is an update on its way to disk.
type write struct {
	lock     *Lock
	intent   *intentFile
	objects  []Object
	moves    []move
	progress func(done, total int)
}

// move is one ref's change. An empty Old creates the ref, an empty New deletes it.
type move struct {
	Name     string
	Old, New ID
}

// Update runs build under the write lock, then stores what it put and moves the
// refs that it set: all of them or none. If another program moves one of those
// refs meanwhile, build runs again on a new Tx.
//
// Any error but [ErrUnconfirmed] means that no ref moved.
func (r *Repo) Update(ctx context.Context, build func(*Tx) error) error {
	lock, err := r.Lock(ctx, writeLockName)
	if err != nil {
		return err
	}
	stored, err := r.updateLocked(ctx, lock, build)
	lock.Release()
	if err != nil {
		return markReadOnly(r.markDiskFull(err))
	}
	r.maybeMaintain(stored)
	return nil
}

func (r *Repo) updateLocked(ctx context.Context, lock *Lock, build func(*Tx) error) (stored []Object, err error) {
	intent, err := r.openIntent()
	if err != nil {
		return nil, err
	}
	defer intent.close()
	if err := r.finish(ctx, lock, intent); err != nil {
		return nil, fmt.Errorf("finishing an interrupted write: %w", err)
	}
	for range 5 {
		tx := newTx(r)
		if err := build(tx); err != nil {
			return nil, err
		}
		w := &write{lock: lock, intent: intent, objects: tx.objects, progress: tx.Progress}
		w.moves, err = tx.moves(ctx)
		if err != nil || len(w.moves) == 0 {
			return nil, err
		}
		err = r.commit(ctx, w)
		if !errors.Is(err, errRefChanged) {
			return w.objects, err
		}
	}
	return nil, err
}

// commit carries a write out. The first ref to move is its point of no return.
func (r *Repo) commit(ctx context.Context, w *write) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	record := newIntent(w)
	err := w.intent.write(record)
	if err == nil {
		err = r.backend.stage(ctx, w)
	}
	if err == nil {
		ctx = context.WithoutCancel(ctx)
		if err = r.backend.publish(ctx, w); err == nil {
			r.retire(w.intent, record)
			return nil
		}
		if !errors.Is(err, errRefChanged) {
			if unconfirmed := r.checkNoEffect(ctx, w, err); unconfirmed != nil {
				return unconfirmed
			}
		}
	}
	// Another try would overwrite the intent, which the next writer now needs.
	if leftover := r.cleanUp(w.intent, record); leftover != nil && errors.Is(err, errRefChanged) {
		return leftover
	}
	return err
}

// checkNoEffect gives [ErrUnconfirmed] if a write that failed with cause has, or may have, moved a ref.
func (r *Repo) checkNoEffect(ctx context.Context, w *write, cause error) error {
	now, err := r.backend.readRefs(ctx, movedNames(w.moves))
	if err == nil && !tookEffect(w.moves, now) {
		return nil
	}
	if err == nil && slices.ContainsFunc(w.moves, func(m move) bool { return now[m.Name] != m.New }) {
		cause = errors.Join(cause, w.intent.markStalled())
	}
	return fmt.Errorf("%w: %w", ErrUnconfirmed, cause)
}

func movedNames(moves []move) []string {
	names := make([]string, len(moves))
	for i, m := range moves {
		names[i] = m.Name
	}
	return names
}

// tookEffect reports whether any ref has moved, which commits the whole write.
func tookEffect(moves []move, now map[string]ID) bool {
	return slices.ContainsFunc(moves, func(m move) bool { return now[m.Name] == m.New })
}

// Get gives a ref's value as this update would leave it, or "" if there is none.
func (tx *Tx) Get(ctx context.Context, name string) (ID, error) {
	if id, ok := tx.moved[name]; ok {
		return id, nil
	}
	err := tx.load(ctx, []string{name})
	return tx.old[name], err
}

func (tx *Tx) load(ctx context.Context, names []string) error {
	names = slices.DeleteFunc(names, func(name string) bool {
		_, known := tx.old[name]
		return known
	})
	if len(names) == 0 {
		return nil
	}
	if err := checkNames(names); err != nil {
		return err
	}
	found, err := tx.repo.backend.readRefs(ctx, names)
	if err != nil {
		return err
	}
	for _, name := range names {
		tx.old[name] = found[name]
	}
	return nil
}

// Set moves or creates a ref. All that id reaches must be in the repository or
// have been put.
func (tx *Tx) Set(name string, id ID) { tx.moved[name] = id }

// Delete removes a ref. Git needs the whole common directory writable for that.
func (tx *Tx) Delete(name string) { tx.moved[name] = "" }

// Put adds an object to the update. It is stored only if some ref moves.
func (tx *Tx) Put(kind Kind, data []byte) ID {
	id := tx.repo.Hash(kind, data)
	if _, ok := tx.byID[id]; !ok {
		tx.byID[id] = len(tx.objects)
		tx.objects = append(tx.objects, Object{ID: id, Kind: kind, Size: int64(len(data)), Data: data})
	}
	return id
}

// Read gives an object of this update or of the repository. A small tree or
// blob that had to come from a pack is stored loose again, so that the next
// update, which is likely to read it too, need not start git.
func (tx *Tx) Read(ctx context.Context, id ID) (Object, error) {
	if i, ok := tx.byID[id]; ok {
		return tx.objects[i], nil
	}
	backend, direct := tx.repo.backend.(*inProcess)
	if direct && id.Valid() {
		if object, ok := backend.readLoose(id, true); ok {
			return object, nil
		}
	}
	object, err := tx.repo.Read(ctx, id)
	if direct && (object.Kind == KindTree || object.Kind == KindBlob) && object.Size <= smallObject {
		tx.Put(object.Kind, object.Data)
	}
	return object, err
}

func (tx *Tx) moves(ctx context.Context) ([]move, error) {
	if err := tx.load(ctx, slices.Collect(maps.Keys(tx.moved))); err != nil {
		return nil, err
	}
	var creations, others []move
	for _, name := range slices.Sorted(maps.Keys(tx.moved)) {
		m := move{Name: name, Old: tx.old[name], New: tx.moved[name]}
		switch {
		case m.Old == m.New:
		case m.Old == NotAnID, m.New != "" && !m.New.Valid():
			return nil, fmt.Errorf("cannot move %s from %q to %q", tx.repo.RefName(name), m.Old, m.New)
		case m.Old == "":
			creations = append(creations, m)
		default:
			others = append(others, m)
		}
	}
	// Creations go first, because an interrupted one is the hardest to tell from
	// a ref that a person has since deleted.
	return append(creations, others...), nil
}
