package autosync

import (
	"context"

	"git-mail/gitmail/internal/ledger"
)

// State is how this clone stands with mail.remote.
type State struct {
	// Remote is mail.remote without credentials.
	Remote string
	Outcome
	Unsent
	// IsFollowed says that a follower runs, and IsAutomatic that mail.autoSync starts one.
	IsFollowed, IsAutomatic bool
}

// ReadState gives nil if mail.remote is not set. It does not ask the remote.
func ReadState(ctx context.Context, l *ledger.Ledger) (*State, error) {
	remote := Remote(l.Repo)
	if remote == "" {
		return nil, nil
	}
	record := RecordOf(l.Repo, remote)
	state := &State{
		Remote:      WithoutCredentials(remote),
		Outcome:     record.Outcome(),
		IsFollowed:  IsFollowed(l.Repo),
		IsAutomatic: AutoRemote(l.Repo) != "",
	}
	moved, theirs, err := record.Moved(ctx)
	if err != nil {
		return state, err
	}
	state.Unsent, err = FindUnsent(ctx, l, moved, theirs)
	if state.Failure == nil && len(state.Mail) > 0 {
		state.Failure = state.Skipped
	}
	return state, err
}
