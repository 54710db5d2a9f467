package gitmail

import (
	"context"
	"errors"
	"os/exec"

	"git-mail/gitmail/internal/autosync"
	"git-mail/gitmail/internal/exchange"
	"git-mail/gitmail/internal/presence"
)

type followerCommandKey struct{}

// WithAutoSync gives a context under which the stores that are opened heed mail.autoSync. Where
// that is on and no follower runs, such a store starts one as it is closed, as it begins to wait,
// and now and then while it is open. Command gives a command that calls [AutoSync] in its working
// directory, such as `git mail sync --auto`. Without this, no store starts a follower.
func WithAutoSync(ctx context.Context, command func() (*exec.Cmd, error)) context.Context {
	return context.WithValue(ctx, followerCommandKey{}, autosync.Command(command))
}

func (s *Store) heedAutoSync(ctx context.Context) {
	command, _ := ctx.Value(followerCommandKey{}).(autosync.Command)
	s.starter = autosync.NewStarter(s.ledger, command)
}

// ExpectMail says that somebody waits for mail, until done is called. Meanwhile a follower polls
// quickly, and that of mail.autoSync does not end. The store's own waits and watches do this themselves.
func (s *Store) ExpectMail(ctx context.Context) (done func()) {
	done = autosync.ShowWait(s.repo)
	s.starter.Ensure(ctx)
	return done
}

// mayBeLiveElsewhere reports whether news from the other clones could save a request, given what
// resolving its address gave.
func (s *Store) mayBeLiveElsewhere(target string, err error) bool {
	if err != nil {
		return !errors.Is(err, ErrInvalidInput)
	}
	return target != User && !isQualified(target) && !presence.Anywhere(s.repo, target).Live()
}

// AutoSync is the follower of mail.autoSync, for the repository that git would use in dir. It
// follows mail.remote while a session is live or somebody waits, and then until all has been
// pushed or it gives up. It syncs at least once if the last sync is over a minute old.
// It ends sooner if another follower serves, the setting is off, or the repository goes.
// It never prompts, and tells of a failed sync only through [Store.SyncState].
func AutoSync(ctx context.Context, dir string, options ...Option) error {
	ctx = WithAutoSync(ctx, nil)
	for {
		store, err := Open(ctx, dir, options...)
		if err != nil {
			return err
		}
		again, err := store.workShift(ctx)
		_ = store.Close()
		if ctx.Err() != nil || err == nil && !again {
			return ctx.Err()
		}
		// That is no failure, and git must not go on to find another repository further up.
		if !autosync.StillExists(ctx, store.repo) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

// workShift follows until the settings change. It reports whether to start again with the new ones.
func (s *Store) workShift(ctx context.Context) (again bool, err error) {
	remote := autosync.AutoRemote(s.repo)
	if remote == "" {
		return false, nil
	}
	shift := autosync.NewShift(s.repo)
	defer shift.End()
	if held, err := shift.Hold(ctx, false); err != nil || !held {
		return false, s.Explain(err)
	}
	following := s.following(ctx, func(SyncResult, error) bool { return true })
	following.Shift = shift
	err = exchange.Follow(ctx, s.ledger, exchange.Options{Remote: remote}, following)
	switch {
	case err == nil, ctx.Err() != nil:
		return false, nil
	case errors.Is(err, autosync.ErrSettingsChanged), shift.SitOut(ctx):
		return true, nil
	default:
		return false, s.Explain(err)
	}
}

// following gives what every follower of this store has.
func (s *Store) following(ctx context.Context, report func(SyncResult, error) bool) exchange.Following {
	return exchange.Following{
		HasOpenQuestion: s.hasOpenQuestion,
		Report: func(result exchange.Result, err error) bool {
			s.afterPull(ctx, result.PulledRefs)
			return report(publicSyncResult(result), err)
		},
	}
}

// hasOpenQuestion reports whether the person or a live agent awaits an answer.
func (s *Store) hasOpenQuestion(ctx context.Context) bool {
	names := []string{User}
	for _, session := range presence.Live(s.repo) {
		names = append(names, session.Actor)
	}
	for _, name := range names {
		// A mailbox that cannot be read waits for nobody.
		requests, _ := s.unansweredRequests(ctx, name)
		mail, _ := s.unansweredMail(ctx, name)
		if len(requests)+len(mail) > 0 {
			return true
		}
	}
	return false
}
