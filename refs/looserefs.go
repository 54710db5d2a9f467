package refs

import (
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"
	"syscall"
)

// errUnusual means that a ref's file, or packed-refs, is not just as git writes
// it. Only git can say what such a file means.
var errUnusual = errors.New("not as git writes it")

// readRefs leaves all that is unusual to git, so that the two cannot disagree.
func (b *inProcess) readRefs(ctx context.Context, names []string) (map[string]ID, error) {
	found, err := b.repo.readRefFiles(names)
	if errors.Is(err, errUnusual) {
		return (&plumbing{repo: b.repo}).readRefs(ctx, names)
	}
	return found, err
}

// readRefFiles reads loose refs before packed ones. `git pack-refs` moves a ref
// the same way, so a ref on the move is found in one place or the other.
func (r *Repo) readRefFiles(names []string) (map[string]ID, error) {
	loose, err := r.readLooseRefs(names)
	if err != nil || names != nil && len(loose) == len(names) {
		return loose, err
	}
	found := loose
	for _, start := range startsOf(names) {
		packed, err := r.packedFrom(start)
		if err != nil {
			return nil, err
		}
		found = overlay(only(directRefs(packed), names), found)
	}
	return found, nil
}

// readLooseRefs gives the named loose refs that exist, or all if names is nil.
func (r *Repo) readLooseRefs(names []string) (map[string]ID, error) {
	if names == nil {
		return r.listLooseRefs()
	}
	found := make(map[string]ID, len(names))
	for _, name := range names {
		id, err := r.readLooseRef(r.refPath(name))
		if err != nil {
			return nil, err
		}
		if id != "" {
			found[name] = id
		}
	}
	return found, nil
}

// overlay gives the refs of both, with the upper one's value where both have one. It reuses the larger map.
func overlay(lower, upper map[string]ID) map[string]ID {
	if len(lower) > len(upper) {
		maps.Copy(lower, upper)
		return lower
	}
	for name, id := range lower {
		if upper[name] == "" {
			upper[name] = id
		}
	}
	return upper
}

// startsOf gives what to seek in a sorted store for the named refs. A few are each sought
// by name, or visiting each of n refs would read n² lines. For more, or all, it is the whole namespace.
func startsOf(names []string) []string {
	const few = 16
	if names == nil || len(names) > few {
		return []string{""}
	}
	return names
}

// only gives those of the refs that are named, or all if names is nil.
func only(refs map[string]ID, names []string) map[string]ID {
	if names == nil {
		return refs
	}
	named := make(map[string]ID, len(names))
	for _, name := range names {
		if id, ok := refs[name]; ok {
			named[name] = id
		}
	}
	return named
}

// packedFrom gives the namespace's packed refs whose names begin with start.
func (r *Repo) packedFrom(start string) (map[string]ID, error) {
	namespace := r.RefName("")
	lines, err := readPackedRefs(r.refStoreDir(), namespace+start)
	packed := make(map[string]ID, len(lines))
	for _, line := range lines {
		if !r.fitsHash(line.id) {
			return nil, errUnusual
		}
		packed[line.name[len(namespace):]] = line.id
	}
	return packed, err
}

// looseRefFiles lists what may be loose refs.
func (r *Repo) looseRefFiles() ([]folderEntry, error) {
	entries, err := listFolder(r.refsDir())
	if errors.Is(err, syscall.ENOTDIR) {
		return nil, errUnusual
	}
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, err
	}
	isNoRef := func(e folderEntry) bool { return strings.HasSuffix(e.name, ".lock") || e.name[0] == '.' }
	return slices.DeleteFunc(entries, isNoRef), nil
}

// readLooseRef gives "" for a file that is not there.
func (r *Repo) readLooseRef(path string) (ID, error) {
	text, err := readFileWith(path, noFollow)
	hash, endsLine := strings.CutSuffix(string(text), "\n")
	switch {
	case errors.Is(err, os.ErrNotExist):
		return "", nil
	case errors.Is(err, syscall.EISDIR), errors.Is(err, syscall.ENOTDIR), errors.Is(err, syscall.ELOOP):
		return "", errUnusual
	case err != nil:
		return "", err
	case !endsLine || !r.isHash(ID(hash)):
		return "", errUnusual
	default:
		return ID(hash), nil
	}
}

// isHash reports whether id could name an object of this repository.
func (r *Repo) isHash(id ID) bool { return id.Valid() && r.fitsHash(id) }

// fitsHash is [Repo.isHash] for an id that is known to be valid.
func (r *Repo) fitsHash(id ID) bool {
	return len(id) == r.hashLength() && strings.TrimLeft(string(id), "0") != ""
}

// addUnlisted adds the loose refs that git's listing passes over: those that are
// broken, or name a missing object. Taken for absent, they would hide the damage.
func (r *Repo) addUnlisted(listed map[string]ID) {
	files, _ := r.looseRefFiles()
	for _, file := range files {
		name := file.name
		if listed[name] != "" {
			continue
		}
		id, err := r.readLooseRef(r.refPath(name))
		switch {
		case err == nil && id != "":
			listed[name] = id
		case err != nil && !isFolder(r.refPath(name)):
			listed[name] = NotAnID
		}
	}
}

// IsBroken says of a ref whose value is [NotAnID] whether its file is damaged,
// as against a symbolic ref or a folder of refs. If so, it gives the file's path.
func (r *Repo) IsBroken(name string) (path string, broken bool) {
	path = r.refPath(name)
	text, err := readFileWith(path, noFollow)
	return path, r.usesFiles() && err == nil && !strings.HasPrefix(string(text), "ref:")
}

func isFolder(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}

// directRefs replaces the refs in subfolders with their top folder, whose name no ref can take.
func directRefs(refs map[string]ID) map[string]ID {
	for name := range refs {
		if folder, _, nested := strings.Cut(name, "/"); nested {
			delete(refs, name)
			refs[folder] = NotAnID
		}
	}
	return refs
}
