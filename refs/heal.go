package refs

import (
	"context"
	"os"
	"path/filepath"
	"slices"
)

// sentinelPath names an empty file that tells, by its absence, that a prune has
// run. The last thing that `git prune` does is to remove the files in `objects/`
// whose names start with tmp_, if they are old enough. This one is older than the
// writes that it stands for, and git takes no other notice of it.
func (r *Repo) sentinelPath() string {
	return filepath.Join(r.objectsDir(), "tmp_"+r.options.Namespace+"_sentinel")
}

func (r *Repo) wasPruned() bool { return !exists(r.sentinelPath()) }

// heal puts back, after a prune, those of the journal's objects that the refs
// need. The caller holds the write lock. If it fails, the next command tries again.
func (r *Repo) heal(ctx context.Context) {
	if !r.wasPruned() {
		return
	}
	// A prune that ends during the work takes this file, and so is not missed.
	next := r.sentinelPath() + "_next"
	_ = os.Remove(next)
	if err := os.WriteFile(next, nil, 0o444); err != nil {
		return
	}
	if err := r.restoreFromJournal(ctx); err == nil {
		_ = os.Rename(next, r.sentinelPath())
	}
}

func (r *Repo) restoreFromJournal(ctx context.Context) error {
	if !r.hasJournal() {
		return nil
	}
	records, err := r.liveRecords(ctx, r.journalText())
	if err != nil {
		return err
	}
	copies := copiesIn(records)
	var small, large []ID
	for id, object := range copies {
		if isLargeBlob(object) {
			large = append(large, id)
		} else {
			small = append(small, id)
		}
	}
	stored, _, err := r.readStored(ctx, small, r.contents)
	if err != nil {
		return err
	}
	sized, _, err := r.readStored(ctx, large, r.sizes)
	if err != nil {
		return err
	}
	var lost []Object
	for _, object := range slices.Concat(stored, sized) {
		if object.Kind != "" {
			continue
		}
		if kept, ok := r.withContent(copies[object.ID]); ok {
			lost = append(lost, kept)
		}
	}
	if err := r.storeLoose(lost, nil); err != nil {
		return err
	}
	return r.replaceJournal(records)
}

func copiesIn(records []journalRecord) map[ID]Object {
	copies := map[ID]Object{}
	for _, record := range records {
		for _, object := range record.Objects {
			copies[object.ID] = object
		}
	}
	return copies
}

// fillFromJournal completes the objects that a prune has taken, which may still
// be running. It has them put back too: at once if it can, and else by the next command.
func (r *Repo) fillFromJournal(ctx context.Context, objects []*Object) {
	objects = slices.DeleteFunc(slices.Clone(objects), func(o *Object) bool { return o.Kind != "" })
	if len(objects) == 0 {
		return
	}
	text := r.journalText()
	held := objectsIn(text)
	if !slices.ContainsFunc(objects, func(o *Object) bool { return held[o.ID] }) {
		return
	}
	records, _ := r.liveRecords(ctx, text)
	copies := copiesIn(records)
	filled := false
	for _, object := range objects {
		if kept, ok := r.withContent(copies[object.ID]); ok {
			*object = kept
			filled = true
		}
	}
	if filled {
		_ = os.Remove(r.sentinelPath())
		r.tryRecover(ctx)
	}
}
