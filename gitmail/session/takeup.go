package session

import (
	"context"
	"errors"

	"git-mail/gitmail"
	"git-mail/gitmail/internal/authority"
	"git-mail/gitmail/internal/presence"
	"git-mail/refs"
)

// TakeUp moves the calling shell's session, if there is one, to box, and gives
// the name that it had before. It gives "" if nothing moved, and fails with
// [gitmail.ErrExists] if another live session holds box.
func TakeUp(ctx context.Context, box *gitmail.Mailbox) (former string, err error) {
	return takeUpAfter(ctx, box, func() error { return nil })
}

// Register is [gitmail.Mailbox.Register] and [TakeUp] in one: if either is refused, neither happens.
func Register(
	ctx context.Context, box *gitmail.Mailbox, profile gitmail.ProfileChange,
) (agent gitmail.Agent, former string, err error) {
	registered := false
	former, err = takeUpAfter(ctx, box, func() (err error) {
		agent, err = box.Register(ctx, profile)
		registered = err == nil
		return err
	})
	if err != nil && registered {
		err = gitmail.ErrUnconfirmed.
			Errorf("'%s' is registered, but the session's move to it failed: %w", box.Name(), err).
			Hintf("check the disk, and then register again, which is safe")
	}
	return agent, former, err
}

// takeUpAfter runs prepare once it knows that the session may move, and moves it if that succeeds.
func takeUpAfter(ctx context.Context, box *gitmail.Mailbox, prepare func() error) (former string, err error) {
	store := box.Store()
	if callingSession(store) == nil || authority.Reserved(box.Name()) {
		return "", prepare()
	}
	err = withRecords(ctx, store, func() error {
		old := callingSession(store)
		if old == nil || old.Actor == box.Name() {
			return prepare()
		}
		if holder := presence.Load(store.Repository(), box.Name()); holder.Live() {
			return gitmail.ErrExists.Errorf("a live %s session holds '%s'", holder.Harness, box.Name()).
				Hintf("choose another name; this session is still '%s'", old.Actor)
		}
		if err := prepare(); err != nil {
			return err
		}
		former = old.Actor
		return move(context.WithoutCancel(ctx), store, old, box.Name())
	})
	return former, err
}

func move(ctx context.Context, store *gitmail.Store, old *presence.Session, to string) error {
	moved := *old
	moved.Actor = to
	moved.Auto = false
	moved.Answering = ""
	moved.Relay = false
	if err := hold(ctx, store, &moved); err != nil {
		return err
	}
	if err := carryOver(store.Repository(), old.Actor, to); err != nil {
		return err
	}
	return retire(ctx, store, old)
}

// carryOver moves a session's subagents, and its list of known peers, to its new mailbox.
func carryOver(repo *refs.Repo, from, to string) error {
	told := presence.LoadTold(repo, to)
	told.Peers = without(presence.LoadTold(repo, from).Peers, []string{to})
	failures := []error{presence.SaveTold(repo, to, told)}
	for _, child := range presence.Unended(repo) {
		if child.Parent == from {
			child.Parent = to
			failures = append(failures, presence.Save(repo, child))
		}
	}
	return errors.Join(failures...)
}
