package exchange

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"git-mail/gitmail/internal/autosync"
	"git-mail/gitmail/internal/fault"
	"git-mail/gitmail/internal/ledger"
	"git-mail/gitmail/internal/limits"
	"git-mail/gitmail/internal/peers"
	"git-mail/refs"
)

const (
	// syncedFile lists the remotes that this clone has synced with.
	syncedFile       = "synced.txt"
	maxAddressLength = 4096
)

// InUse reports whether other clones may hold copies of this one's mailboxes.
func InUse(repo *refs.Repo) bool {
	_, err := os.Stat(repo.StatePath(syncedFile))
	return err == nil || autosync.Remote(repo) != ""
}

// peer is a remote, and what is remembered of it from one sync to the next.
type peer struct {
	ledger    *ledger.Ledger
	repo      *refs.Repo
	remote    *refs.Remote
	firstSync func(string)
	fixDates  bool
	// refused spares fetching a bad ref again while it stays as it is.
	refused map[remoteRef]error
	// side holds the remote's refs that are no part of the mail, as last listed.
	side map[string]refs.ID
	// oversize has the commits that the remote would not take even one at a time, and when it said so.
	oversize map[refs.ID]time.Time
	// announcer is nil unless this clone follows. CardRefusedAt is when the remote last refused its card.
	announcer     *peers.Announcer
	cardRefusedAt time.Time
	// heardAt is when the other clones' cards were last looked at, and inTouchSince when that began without a break.
	heardAt, inTouchSince time.Time
	// cannotTidy keeps a follower from asking again and again for deletions that the remote refuses.
	cannotTidy bool
	// level is the zero value unless the latest sync found nothing to do.
	level level
	// holdPushes has a round pull only.
	holdPushes bool
	// onPush, if not nil, hears of each git push before it starts. It may set holdPushes for the next.
	onPush func()
	recording
}

type remoteRef struct {
	name string
	tip  refs.ID
}

func newPeer(ctx context.Context, l *ledger.Ledger, options Options) (*peer, error) {
	given := cmp.Or(options.Remote, autosync.Remote(l.Repo))
	if given == "" {
		return nil, fault.NoRemote.Errorf("no remote is named for mail").
			Hintf("give one, as in 'git mail sync URL', or set it with 'git config mail.remote URL'; " +
				"everyone who can read it can read all the mail")
	}
	if err := limits.CheckLabel("the remote", given, maxAddressLength); err != nil {
		return nil, err
	}
	prefix, err := remotePrefix(l.Repo)
	if err != nil {
		return nil, err
	}
	remote, err := l.Repo.Remote(ctx, given)
	p := &peer{
		ledger:    l,
		repo:      l.Repo,
		remote:    remote,
		firstSync: options.FirstSync,
		fixDates:  options.FixDates,
		refused:   map[remoteRef]error{},
		oversize:  map[refs.ID]time.Time{},
	}
	if err != nil {
		return nil, p.explain(ctx, err)
	}
	remote.Progress = options.Progress
	remote.Prefix = prefix
	return p, nil
}

func (p *peer) explain(ctx context.Context, err error) error {
	switch {
	case err != nil && ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, refs.ErrRemoteInUse):
		return fault.UnsuitableRemote.
			Errorf("cannot sync with %s: it has a worktree, or git-mail is used in it", p.remote).
			Hintf("make a repository with 'git init --bare', and sync both clones with that")
	case errors.Is(err, refs.ErrObjectFormat):
		return fault.UnsuitableRemote.Errorf("cannot sync with %s: %w", p.remote, refs.ErrObjectFormat).
			Hintf("the remote and every clone must print the same for 'git rev-parse --show-object-format'")
	default:
		return p.ledger.Explain(err)
	}
}

// list reads the remote's mail refs, and sets the others aside.
func (p *peer) list(ctx context.Context) (map[string]refs.ID, error) {
	theirs, err := p.remote.List(ctx)
	if err != nil {
		return nil, p.unreachable(err)
	}
	p.side = map[string]refs.ID{}
	for name, id := range theirs {
		if strings.HasPrefix(name, uploadPrefix) || strings.HasPrefix(name, peers.RefPrefix) {
			p.side[name] = id
			delete(theirs, name)
		}
	}
	if p.announcer != nil {
		p.announcer.Check(p.side)
	}
	return theirs, nil
}

func (p *peer) unreachable(err error) error {
	var refusal *refs.GitError
	if !errors.As(err, &refusal) {
		return err
	}
	hint := "check the address and the network"
	if errors.Is(err, refs.ErrDenied) {
		hint = p.credentialsHint()
	}
	return fault.Unreachable.Errorf("cannot read %s: %w", p.remote, err).
		Hintf("%s; mail stays here until a sync succeeds", hint)
}

func (p *peer) credentialsHint() string {
	if p.remote.Unattended {
		return "a sync that follows cannot ask for a password: let a credential helper or an ssh agent hold " +
			"your credentials, and try them with 'git mail sync'"
	}
	return "check your credentials, and that they may read and write that repository"
}

// remember notes that this clone syncs, so that deletions leave tombstones from now on.
func (p *peer) remember() error {
	address := p.remote.String()
	if err := p.warnOfBranches(); err != nil {
		return err
	}
	return p.once(syncedFile, address, func() {
		if p.firstSync != nil {
			p.firstSync(address)
		}
	})
}

// once calls tell and adds the line to one of git-mail's own files, unless the file has that line.
func (p *peer) once(file, line string, tell func()) error {
	path := p.repo.StatePath(file)
	known, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	if slices.Contains(strings.Split(string(known), "\n"), line) {
		return nil
	}
	tell()
	return p.repo.WriteSecret(path, append(known, line+"\n"...))
}
