package gitmail

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"time"

	"git-mail/refs"
)

// The ways in which a sync fails. None of them loses mail.
const (
	// ErrNoRemote means that neither the caller nor mail.remote names a remote.
	ErrNoRemote Code = "no_remote"
	// ErrUnsuitableRemote means that the remote cannot hold this repository's mail.
	ErrUnsuitableRemote Code = "unsuitable_remote"
	// ErrUnreachable means that git could not read the remote.
	ErrUnreachable Code = "remote_unreachable"
	// ErrPushRefused means that the remote took none of this clone's changes.
	ErrPushRefused Code = "push_refused"
)

const (
	syncLock = "sync.lock"
	// maxRounds bounds the tries of one sync. A try is lost to another clone's
	// push, so it is about how many clones may push at one instant.
	maxRounds = 200
	// maxStalls bounds the tries that fail though the remote has not changed.
	// Another clone's push may hold its locks, and fail too.
	maxStalls = 6
)

// SyncOptions say where mail is exchanged.
type SyncOptions struct {
	// Remote is a remote's name, a URL or a path. The default is mail.remote.
	Remote string
	// Progress, if not nil, gets git's progress meters.
	Progress io.Writer
	// FirstSync, if not nil, is called before mail first leaves for an address.
	FirstSync func(address string)
}

// SyncResult is what a sync did.
type SyncResult struct {
	// Remote is the remote's address, without credentials.
	Remote string
	// Pulled counts the messages that were new to this clone, and Pushed those new to the remote.
	Pulled, Pushed int
	// PulledRefs and PushedRefs name, sorted, the refs that moved here and there.
	// Read state, profiles and deletions move refs without a message.
	PulledRefs, PushedRefs []string
	// Skipped are the refs that were left as they are on both sides, sorted.
	Skipped []SkippedRef
}

// SkippedRef is a ref that a sync could not use. The store's warnings hear of it too.
type SkippedRef struct {
	// Name is the ref's name within the namespace.
	Name string
	Err  error
}

// Moved reports whether the sync changed anything, here or on the remote.
func (r SyncResult) Moved() bool { return len(r.PulledRefs)+len(r.PushedRefs) > 0 }

// Sync exchanges mail with a bare repository: it fetches, checks what came,
// merges it in one write, and pushes atomically. It never conflicts, and tries
// again if another clone pushed first. Beside an error, the result says what
// had been pulled by then.
func (s *Store) Sync(ctx context.Context, options SyncOptions) (SyncResult, error) {
	p, err := s.newPeer(ctx, options)
	if err != nil {
		return SyncResult{}, err
	}
	result, _, err := p.sync(ctx)
	return result, err
}

// peer is a remote, and what is remembered of it from one sync to the next.
type peer struct {
	store     *Store
	remote    *refs.Remote
	firstSync func(string)
	// refused spares fetching a bad ref again while it stays as it is.
	refused map[remoteRef]error
}

type remoteRef struct {
	name string
	tip  refs.ID
}

func (s *Store) newPeer(ctx context.Context, options SyncOptions) (*peer, error) {
	given := cmp.Or(options.Remote, s.remoteSetting())
	if given == "" {
		return nil, ErrNoRemote.Errorf("no remote is named for mail").
			Hintf("give one, as in 'git mail sync URL', or set it with 'git config mail.remote URL'; everyone who can read it can read all the mail")
	}
	if err := checkLabel("the remote", given, 4096); err != nil {
		return nil, err
	}
	remote, err := s.repo.Remote(ctx, given)
	p := &peer{store: s, remote: remote, firstSync: options.FirstSync, refused: map[remoteRef]error{}}
	if err != nil {
		return nil, p.explain(ctx, err)
	}
	remote.Progress = options.Progress
	return p, nil
}

func (p *peer) explain(ctx context.Context, err error) error {
	switch {
	case err != nil && ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, refs.ErrRemoteInUse):
		return ErrUnsuitableRemote.Errorf("cannot sync with %s: it has a worktree, or git-mail is used in it", p.remote).
			Hintf("make a repository with 'git init --bare', and sync both clones with that")
	case errors.Is(err, refs.ErrObjectFormat):
		return ErrUnsuitableRemote.Errorf("cannot sync with %s: %w", p.remote, refs.ErrObjectFormat).
			Hintf("the remote and every clone must print the same for 'git rev-parse --show-object-format'")
	default:
		return p.store.Explain(err)
	}
}

func (p *peer) list(ctx context.Context) (map[string]refs.ID, error) {
	theirs, err := p.remote.List(ctx)
	return theirs, p.unreachable(err)
}

func (p *peer) unreachable(err error) error {
	if refusal := (*refs.GitError)(nil); !errors.As(err, &refusal) {
		return err
	}
	return ErrUnreachable.Errorf("cannot read %s: %w", p.remote, err).
		Hintf("check the address, the network and your credentials; mail stays here until a sync succeeds")
}

// sync also gives the local refs as they stood when it chose what to push.
func (p *peer) sync(ctx context.Context) (SyncResult, map[string]refs.ID, error) {
	repo := p.store.repo
	x := &exchange{peer: p, result: SyncResult{Remote: p.remote.String()}, plans: map[standing]*plan{}, broken: map[string]error{}}
	lock, err := repo.Lock(ctx, syncLock)
	if err != nil {
		return x.result, nil, p.explain(ctx, err)
	}
	defer lock.Release()
	repo.SweepExchanges()
	err = x.run(ctx)
	x.finish()
	return x.result, x.ours, p.explain(ctx, err)
}

// remember notes that this clone syncs, so that deletions leave tombstones from now on.
func (p *peer) remember() error {
	repo, address := p.store.repo, p.remote.String()
	known, err := os.ReadFile(repo.StatePath(syncedFile))
	if slices.Contains(strings.Split(string(known), "\n"), address) {
		return nil
	} else if err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	if p.firstSync != nil {
		p.firstSync(address)
	}
	return repo.WriteSecret(repo.StatePath(syncedFile), append(known, address+"\n"...))
}

// exchange is one sync. It takes rounds of pull, merge and push until one holds.
type exchange struct {
	*peer
	result     SyncResult
	quarantine *refs.Quarantine
	// ours and theirs are the refs here and on the remote, as last read.
	ours, theirs map[string]refs.ID
	// skipped holds this round's reasons by ref, and broken those for local refs
	// that a failed push showed to lack objects.
	skipped, broken map[string]error
	plans           map[standing]*plan
	// secondLooks counts the rounds given up for a listing that was caught mid-push.
	secondLooks int
}

// errOutdated ends a round that was working from refs which have since moved.
var errOutdated = ErrBusy.Errorf("the refs kept changing during the sync").Hintf("sync again")

func (x *exchange) run(ctx context.Context) (err error) {
	if x.theirs, err = x.list(ctx); err != nil {
		return err
	}
	if err := x.remember(); err != nil {
		return err
	}
	for round, stalls := 1, 0; ; round++ {
		start := time.Now()
		failure := x.round(ctx)
		if !errors.Is(failure, errOutdated) && !errors.Is(failure, refs.ErrContended) || round == maxRounds || stalls == maxStalls {
			return failure
		}
		// Clones that collided spread out, over a time that follows what a round costs.
		if err := pause(ctx, rand.N(time.Duration(min(round, 8))*min(time.Since(start), time.Second)+1)); err != nil {
			return err
		}
		before := x.theirs
		if x.theirs, err = x.list(ctx); err != nil {
			return err
		}
		if stalls++; !maps.Equal(before, x.theirs) {
			stalls = 0
		}
	}
}

func (x *exchange) round(ctx context.Context) (err error) {
	x.skipped = maps.Clone(x.broken)
	if x.ours, err = x.store.repo.List(ctx); err != nil {
		return err
	}
	x.skipStrangers()
	if len(x.unsettled()) == 0 {
		return nil
	}
	came, err := x.pull(ctx)
	if err != nil {
		return err
	}
	pushes, err := x.merge(ctx, came)
	if err != nil {
		return err
	}
	return x.push(ctx, pushes)
}

func (x *exchange) finish() {
	if x.quarantine != nil {
		// What is left of it, the next sync sweeps up.
		_ = x.quarantine.Close()
	}
	for _, names := range []*[]string{&x.result.PulledRefs, &x.result.PushedRefs} {
		*names = slices.Compact(slices.Sorted(slices.Values(*names)))
	}
	for _, name := range slices.Sorted(maps.Keys(x.skipped)) {
		x.result.Skipped = append(x.result.Skipped, SkippedRef{Name: name, Err: x.skipped[name]})
		x.store.skip(x.skipped[name])
	}
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
