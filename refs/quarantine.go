package refs

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// exchangePrefix starts the name of each file and folder in the private folder
// that lasts for one fetch or push.
const exchangePrefix = "exchange."

// Quarantine holds fetched objects apart from the repository until they have
// been checked. As a [Repo] it reads them together with the repository's own;
// it has none of its refs, and is not to be updated.
type Quarantine struct {
	*Repo
	owner    *Repo
	admitted []Object
	// loose are those of the admitted objects that are in no pack, with their content.
	loose []Object
	// isBlank says that it borrows nothing from the repository.
	isBlank bool
}

// Quarantine makes an empty quarantine. The caller must hold the same lock as
// for [Repo.SweepExchanges], which would otherwise remove it.
func (r *Repo) Quarantine() (*Quarantine, error) { return r.newQuarantine(false) }

// BlankQuarantine is like [Repo.Quarantine], but reads only what is fetched into
// it. So a fetch brings also what the repository has lost, or holds damaged.
func (r *Repo) BlankQuarantine() (*Quarantine, error) { return r.newQuarantine(true) }

func (r *Repo) newQuarantine(isBlank bool) (*Quarantine, error) {
	dir := tempName(r.StatePath(exchangePrefix + "fetch"))
	options := r.options
	options.PlumbingOnly = true
	view := newRepo(location{GitDir: dir, CommonDir: dir, ObjectFormat: r.where.ObjectFormat}, options)
	view.isQuarantine = true
	q := &Quarantine{Repo: view, owner: r, isBlank: isBlank}
	if err := q.create(); err != nil {
		return nil, errors.Join(markReadOnly(err), q.Close())
	}
	return q, nil
}

// create lays out a bare repository that borrows the owner's objects, unless it is blank.
func (q *Quarantine) create() error {
	for _, name := range []string{"", "refs", "objects", "objects/info", "objects/pack"} {
		dir := filepath.Join(q.CommonDir(), name)
		if err := os.Mkdir(dir, 0o777); err != nil {
			return err
		}
		q.owner.Share(dir)
	}
	config := "[core]\nrepositoryFormatVersion = 1\nbare = true\n" +
		"[extensions]\nobjectFormat = " + q.where.ObjectFormat + "\n"
	files := map[string]string{"HEAD": "ref: refs/heads/none\n", "config": config}
	if !q.isBlank {
		files["objects/info/alternates"] = filepath.ToSlash(q.owner.objectsDir()) + "\n"
	}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(q.CommonDir(), name), []byte(text), 0o666); err != nil {
			return err
		}
	}
	return nil
}

// host has a fetch or a push run in the quarantine, with the repository's config but these refs of the
// namespace alone. Git would otherwise read each of the repository's refs, and its commit, several times.
// Config that depends on the git directory may not apply, so this is not for a remote that needs credentials.
func (q *Quarantine) host(cmd *exec.Cmd, tips map[string]ID) error {
	var packed []byte
	for name, id := range tips {
		packed = fmt.Appendf(packed, "%s %s\n", id, q.RefName(name))
	}
	cmd.Args = slices.Insert(cmd.Args, 1, "-c", "include.path="+filepath.Join(q.owner.CommonDir(), "config"))
	// Without paranoia, git would pass over a ref whose commit is missing.
	cmd.Env = append(withoutRefBackend(cmd.Env), "GIT_DIR="+q.GitDir(), "GIT_REF_PARANOIA=1")
	return markReadOnly(os.WriteFile(filepath.Join(q.CommonDir(), "packed-refs"), packed, 0o666))
}

// Put stores an object in the quarantine alone, for [Remote.PushFrom] to send.
func (q *Quarantine) Put(kind Kind, data []byte) (ID, error) {
	object := Object{ID: q.Hash(kind, data), Kind: kind, Size: int64(len(data)), Data: data}
	return object.ID, markReadOnly(q.storeLoose([]Object{object}, nil))
}

// maxLooseBytes bounds what [Quarantine.Admit] holds in memory.
const maxLooseBytes = 16 << 20

// Admit copies objects, of which it needs the ID and Kind, into the repository,
// durably, whether or not it could borrow them. A pack is kept from gc until the
// quarantine is closed. Loose objects need [Quarantine.PutAdmitted] as well.
func (q *Quarantine) Admit(ctx context.Context, objects []Object) error {
	if len(objects) == 0 {
		return nil
	}
	r := q.owner
	q.admitted = append(q.admitted, objects...)
	loose, err := q.readIfSmall(ctx, objects)
	if err != nil {
		return err
	}
	if loose != nil {
		q.loose = append(q.loose, loose...)
		return markReadOnly(r.storeLoose(loose, nil))
	}
	if err := q.pipePack(ctx, objects, []string{"index-pack", "--stdin", "--keep=" + r.admitNote()}); err != nil {
		return err
	}
	return r.flushAll(map[string]bool{r.objectsDir(): true, filepath.Join(r.objectsDir(), "pack"): true})
}

// readIfSmall gives the objects with their content, or nil if they belong in a pack.
func (q *Quarantine) readIfSmall(ctx context.Context, objects []Object) ([]Object, error) {
	if needsPack(objects) {
		return nil, nil
	}
	ids := make([]ID, len(objects))
	for i, object := range objects {
		ids[i] = object.ID
	}
	sized, err := q.StatAll(ctx, ids)
	var total int64
	for _, object := range sized {
		total += object.Size
	}
	if err != nil || total > maxLooseBytes {
		return nil, err
	}
	whole, err := q.ReadAll(ctx, ids)
	for _, object := range whole {
		if q.Hash(object.Kind, object.Data) != object.ID {
			return nil, fmt.Errorf("%w %s", ErrMissing, object.ID)
		}
	}
	return whole, err
}

// PutAdmitted adds the objects that were admitted loose to the update that makes
// them reachable. A prune can then take them no more than the update's own.
func (q *Quarantine) PutAdmitted(tx *Tx) {
	for _, object := range q.loose {
		tx.Put(object.Kind, object.Data)
	}
}

func (q *Quarantine) pipePack(ctx context.Context, objects []Object, store []string) error {
	var list, said bytes.Buffer
	for _, object := range objects {
		list.WriteString(string(object.ID) + "\n")
	}
	from := q.Plumbing(ctx, "pack-objects", "--stdout", "--quiet", "--delta-base-offset", "--window=0")
	from.Stdin = &list
	from.Stderr = &said
	pack, err := from.StdoutPipe()
	if err != nil {
		return err
	}
	if err := from.Start(); err != nil {
		return gitError(from, nil, err)
	}
	to := q.owner.Plumbing(ctx, store...)
	to.Stdin = pack
	_, err = Output(to)
	_ = pack.Close()
	packErr := from.Wait()
	return errors.Join(err, gitError(from, said.Bytes(), packErr))
}

// Close throws the quarantine away. From then on, gc may take any admitted
// object that no ref reaches.
func (q *Quarantine) Close() error {
	_ = q.Repo.Close()
	q.owner.releaseKept(q.owner.admitNote())
	q.owner.maybeMaintain(q.admitted)
	return os.RemoveAll(q.CommonDir())
}

func (r *Repo) admitNote() string { return r.options.Namespace + " fetch in progress" }

// SweepExchanges removes what killed fetches and pushes have left. The caller
// holds a lock that keeps any other from running.
func (r *Repo) SweepExchanges() {
	entries, _ := os.ReadDir(r.StatePath())
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), exchangePrefix) {
			_ = os.RemoveAll(r.StatePath(entry.Name()))
		}
	}
	r.releaseKept(r.admitNote())
}

// releaseKept lets gc have the packs whose .keep file holds the note.
func (r *Repo) releaseKept(note string) {
	dir := filepath.Join(r.objectsDir(), "pack")
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if path := filepath.Join(dir, entry.Name()); strings.HasSuffix(path, ".keep") {
			if text, _ := os.ReadFile(path); strings.TrimSpace(string(text)) == note {
				_ = os.Remove(path)
			}
		}
	}
}

// Reachable lists the objects that tips reach and known do not. It fails with
// [ErrMissing] unless all of them are there. It may also list a tree or a blob
// that known reach only deep in their history.
func (r *Repo) Reachable(ctx context.Context, tips, known []ID) ([]ID, error) {
	if len(tips) == 0 {
		return nil, nil
	}
	cmd := r.Plumbing(ctx, "rev-list", "--objects", "--no-object-names", "--stdin")
	cmd.Stdin = strings.NewReader(idLines("", tips) + idLines("^", known))
	out, err := Output(cmd)
	if err != nil && cmd.ProcessState != nil && cmd.ProcessState.Exited() {
		return nil, fmt.Errorf("%w: %w", ErrMissing, err)
	}
	return splitIDs(out), err
}
