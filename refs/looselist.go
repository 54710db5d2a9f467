package refs

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Listing loose refs opens a file for each. So a listing of many is kept, as lines of fields between tabs:
//
//	TIME STATE                 when every file was read, and the [Repo.looseState] that the list holds for
//	NAME INODE HASH            a ref
//	. BEFORE AFTER NAME…       a later write: the states around it, and the refs that it moved
//
// The list serves only if its writes lead to the present state, so whatever else changes the folder ends it.
// A ref that git moves during one of those writes has a new inode, and is read like the write's own.
// That leaves a file that is overwritten in place, as git never does: hence the lifetime,
// and [Repo.wasMisled].
const (
	looseListName     = "loose-refs.list"
	looseListLifetime = 10 * time.Minute
	// manyLooseRefs is how many files a listing must have opened to be kept.
	manyLooseRefs = 128
	// A list that nobody reads grows by a line for each write, until it is this large.
	largestLooseList = 16 << 20
	writeMark        = "."
)

type looseRef struct {
	inode uint64
	id    ID
}

type looseList struct {
	isOnDisk bool
	readAt   time.Time
	refs     map[string]looseRef
	writes   int
}

// looseState is a text that changes with each write, and with whatever else changes the refs' folder.
// It is "" during a write, and where the folder's time is too coarse to tell.
func (r *Repo) looseState() string {
	header, pending, err := r.peekIntent()
	folder, changed := stamp(r.refsDir())
	if err != nil || pending != nil || changed.Nanosecond() == 0 {
		return ""
	}
	return fmt.Sprintf("%x %s", header, folder)
}

func (r *Repo) listLooseRefs() (map[string]ID, error) {
	state := r.looseState()
	// The kept list is read while the system lists the folder.
	recalled := make(chan looseList, 1)
	go func() { recalled <- r.recallLooseList(state) }()
	files, err := r.looseRefFiles()
	if err != nil {
		return nil, err
	}
	kept := <-recalled
	if len(kept.refs) > 0 {
		r.recalled.Store(&kept)
	}
	found := make(map[string]ID, len(files))
	opened := 0
	for _, file := range files {
		ref, isKept := kept.refs[file.name]
		if !isKept || ref.inode != file.inode {
			opened++
			if ref.id, err = r.readLooseRef(r.refPath(file.name)); err != nil {
				return nil, err
			}
		}
		if ref.id != "" {
			found[file.name] = ref.id
		}
	}
	switch {
	case len(files) < manyLooseRefs && kept.isOnDisk:
		r.ForgetListing()
	case opened+kept.writes >= manyLooseRefs && state != "" && state == r.looseState():
		r.keepLooseList(kept.readAt, state, files, found)
	}
	return found, nil
}

// recallLooseList gives the kept refs that no write has moved since. It has none if the list does not serve.
func (r *Repo) recallLooseList(state string) looseList {
	data, err := os.ReadFile(r.StatePath(looseListName))
	none := looseList{isOnDisk: err == nil, readAt: time.Now()}
	heading, text, _ := strings.Cut(string(data), "\n")
	seconds, reached, _ := strings.Cut(heading, "\t")
	unix, _ := strconv.ParseInt(seconds, 10, 64)
	list := looseList{isOnDisk: true, readAt: time.Unix(unix, 0)}
	if err != nil || state == "" || time.Since(list.readAt).Abs() > looseListLifetime {
		return none
	}
	list.refs = make(map[string]looseRef, strings.Count(text, "\n"))
	for line := range strings.Lines(text) {
		name, rest, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		first, rest, _ := strings.Cut(rest, "\t")
		if name != writeMark {
			inode, err := strconv.ParseUint(first, 10, 64)
			if err != nil || !r.isHash(ID(rest)) {
				return none
			}
			list.refs[name] = looseRef{inode, ID(rest)}
			continue
		}
		if first != reached || !strings.HasSuffix(line, "\n") {
			return none
		}
		reached, rest, _ = strings.Cut(rest, "\t")
		for moved := range strings.SplitSeq(rest, "\t") {
			delete(list.refs, moved)
		}
		list.writes++
	}
	if reached != state {
		return none
	}
	return list
}

// keepLooseList may fail, which costs only time.
func (r *Repo) keepLooseList(readAt time.Time, state string, files []folderEntry, found map[string]ID) {
	if !exists(r.StatePath(intentName)) {
		// Nothing is written to a repository that has never been updated.
		return
	}
	text := fmt.Appendf(nil, "%d\t%s\n", readAt.Unix(), state)
	for _, file := range files {
		if id := found[file.name]; id != "" && file.inode != 0 && !strings.ContainsAny(file.name, "\t\n") {
			text = fmt.Appendf(text, "%s\t%d\t%s\n", file.name, file.inode, id)
		}
	}
	_ = replaceFile(r.StatePath(looseListName), text, r.Share)
}

// followInLooseList is called before a write, under the write lock, and what it gives after the write.
func (r *Repo) followInLooseList(w *write) (done func()) {
	file, err := openFile(r.StatePath(looseListName), os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return func() {}
	}
	before := r.looseState()
	return func() {
		fields := slices.Concat([]string{writeMark, before, r.looseState()}, movedNames(w.moves))
		_, _ = file.WriteString(strings.Join(fields, "\t") + "\n")
		info, err := file.Stat()
		_ = file.Close()
		if err != nil || info.Size() > largestLooseList {
			r.ForgetListing()
		}
	}
}

// wasMisled reports whether a listing, since the last call, went by a kept list that is wrong about a ref
// which is now to move. The move might then drop what the ref really holds.
func (r *Repo) wasMisled(moves []move) bool {
	kept := r.recalled.Swap(nil)
	return kept != nil && slices.ContainsFunc(moves, func(m move) bool {
		ref, isKept := kept.refs[m.Name]
		return isKept && ref.id != m.Old
	})
}

// ForgetListing makes the next [Repo.List] read every ref's file, and so see one that was overwritten in place.
func (r *Repo) ForgetListing() { _ = os.Remove(r.StatePath(looseListName)) }
