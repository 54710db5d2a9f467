// Package refs uses a git repository as a durable store: objects, and one flat
// namespace of refs that move together or not at all. It knows nothing of mail.
//
// Any number of goroutines and processes may use one repository at once.
// Writers take turns through [Repo.Update]; readers take no lock. An update
// that returned nil survives a kill or a power cut, and no reader that goes
// through this package ever sees part of one.
package refs

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"
)

// Options say which part of a repository a [Repo] uses, and how.
type Options struct {
	// Namespace names both refs/<Namespace>/ and the private folder
	// <common dir>/<Namespace>/.
	Namespace string
	// ConfigSection is the section of git's config that [Repo.Config] serves.
	// Its key lockTimeout, in seconds or with a unit, bounds the wait for
	// another writer.
	ConfigSection string
	// PlumbingOnly does all work through git's commands, even where the
	// in-process path would serve.
	PlumbingOnly bool
}

// Repo is an open repository.
type Repo struct {
	where    location
	options  Options
	store    atomic.Pointer[refStore]
	contents *catFile
	sizes    *catFile
	disk     disk
	// recalled is the kept list that the latest listing went by.
	recalled atomic.Pointer[looseList]
	// isQuarantine says that the objects are not where the environment says.
	isQuarantine bool
}

// backend is a way into git. The plumbing one serves every repository. The in-process
// one serves those with file refs without starting a process, and the one for reftable starts only `git update-ref`.
type backend interface {
	// readRefs gives the named refs that exist, or all refs if names is nil.
	readRefs(ctx context.Context, names []string) (map[string]ID, error)
	// readLoose gives an object, or only its kind and size, if that needs no git process.
	readLoose(id ID, withData bool) (Object, bool)
	head(ctx context.Context) (branch string, commit ID)
	// stage makes the write's objects and its intent durable. It moves no ref.
	stage(ctx context.Context, w *write) error
	// publish moves the write's refs and makes them durable. It gives
	// errRefChanged only if it has moved none.
	publish(ctx context.Context, w *write) error
}

// Open finds the repository that git would use in dir. It writes nothing to a
// repository that has never been updated through this package.
func Open(ctx context.Context, dir string, options Options) (*Repo, error) {
	where, err := locate(ctx, dir, options)
	if err != nil {
		return nil, err
	}
	return newRepo(where, options), nil
}

func newRepo(where location, options Options) *Repo {
	r := &Repo{where: where, options: options, disk: thisDisk}
	r.contents = &catFile{repo: r, withData: true}
	r.sizes = &catFile{repo: r}
	r.store.Store(r.newRefStore(where))
	return r
}

// Close ends the git processes that r keeps for reading.
func (r *Repo) Close() error {
	r.contents.close()
	r.sizes.close()
	return nil
}

// CommonDir is the git directory that all worktrees share.
func (r *Repo) CommonDir() string { return r.where.CommonDir }

// GitDir is the git directory of the worktree in which r was opened.
func (r *Repo) GitDir() string { return r.where.GitDir }

// WorkTree is the top of the worktree in which r was opened, or "" outside one.
func (r *Repo) WorkTree() string { return r.where.WorkTree }

// RefName gives the full name of a ref in the namespace.
func (r *Repo) RefName(name string) string { return "refs/" + r.options.Namespace + "/" + name }

// Head gives the worktree's branch ("" if detached) and commit ("" if unborn).
func (r *Repo) Head(ctx context.Context) (branch string, commit ID) {
	// Whatever needs the refs next reports a failure.
	_ = r.follow(ctx)
	return r.backend().head(ctx)
}

// WritableDirs lists the folders that an update writes to.
func (r *Repo) WritableDirs() []string {
	return []string{r.objectsDir(), r.refsDir(), r.StatePath()}
}

func (r *Repo) objectsDir() string {
	if dir := objectDirOverride(); dir != "" && !r.isQuarantine {
		return dir
	}
	return filepath.Join(r.where.CommonDir, "objects")
}

// Borrows reports whether git also looks for objects in another repository, as
// after `git clone --shared` or `--reference`.
func (r *Repo) Borrows() bool {
	alternates, _ := readFile(filepath.Join(r.objectsDir(), "info", "alternates"))
	return len(alternates) > 0 || os.Getenv("GIT_ALTERNATE_OBJECT_DIRECTORIES") != ""
}

func (r *Repo) lockTimeout() time.Duration {
	timeout, _ := r.configuredTimeout()
	return timeout
}

// configuredTimeout gives the default unless a timeout is set.
func (r *Repo) configuredTimeout() (timeout time.Duration, isSet bool) {
	value := r.configValue(r.options.ConfigSection + ".locktimeout")
	for _, unit := range []string{"", "s"} {
		if d, err := time.ParseDuration(value + unit); err == nil && d > 0 {
			return d, true
		}
	}
	return 10 * time.Second, false
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, os.ErrNotExist)
}
