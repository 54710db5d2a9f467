package refs

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"

	"golang.org/x/sync/errgroup"

	"git-mail/refs/internal/reftable"
)

// reftables serves a repository with reftable. It reads refs, and reads and stores objects,
// without a process. The tables hold the user's branches too, so only git writes them.
type reftables struct{ *plumbing }

func (b *reftables) readLoose(id ID, withData bool) (Object, bool) {
	return readLooseFile(b.repo.loosePath(id), id, withData)
}

func (b *reftables) read(gitDir string, prefixes ...string) (map[string]reftable.Value, error) {
	return reftable.Read(filepath.Join(gitDir, "reftable"), b.repo.hashLength()/2, prefixes...)
}

// readRefs leaves all that is unusual to git, so that the two cannot disagree.
func (b *reftables) readRefs(ctx context.Context, names []string) (map[string]ID, error) {
	r := b.repo
	var prefixes []string
	for _, start := range startsOf(names) {
		prefixes = append(prefixes, r.RefName(start))
	}
	values, err := b.read(r.CommonDir(), prefixes...)
	if err != nil {
		return b.plumbing.readRefs(ctx, names)
	}
	found := make(map[string]ID, len(values))
	for ref, value := range values {
		id := ID(value.Hash)
		if value.Target != "" {
			id = NotAnID
		} else if !r.isHash(id) {
			return b.plumbing.readRefs(ctx, names)
		}
		found[strings.TrimPrefix(ref, r.RefName(""))] = id
	}
	return only(directRefs(found), names), nil
}

func (b *reftables) head(ctx context.Context) (branch string, commit ID) {
	own, err := b.read(b.repo.GitDir(), "HEAD")
	head := own["HEAD"]
	if err == nil && head.Hash != "" {
		return "", ID(head.Hash)
	}
	branch, isBranch := strings.CutPrefix(head.Target, "refs/heads/")
	if !isBranch {
		return b.plumbing.head(ctx)
	}
	common, err := b.read(b.repo.CommonDir(), head.Target)
	if err != nil || common[head.Target].Target != "" {
		return b.plumbing.head(ctx)
	}
	return branch, ID(common[head.Target].Hash)
}

func (b *reftables) stage(ctx context.Context, w *write) error {
	if err := b.repo.CheckWritable(); err != nil {
		return err
	}
	var starting errgroup.Group
	if len(w.moves) > 0 {
		// Git starts while the objects wait for the disk.
		starting.Go(func() (err error) {
			w.updater, err = b.repo.startUpdater(ctx, w.lock)
			return err
		})
	}
	err := b.repo.storeObjects(ctx, w, []job{w.intent.flush()})
	if err = cmp.Or(err, starting.Wait()); err != nil {
		w.dismissUpdater()
	}
	return err
}
