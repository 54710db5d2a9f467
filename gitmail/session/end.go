package session

import (
	"context"
	"errors"
	"time"

	"git-mail/gitmail"
	"git-mail/gitmail/internal/presence"
)

// clearGrace is how long a cleared session's mailbox is kept for its successor.
const clearGrace = time.Minute

// End takes the session and its subagents offline. Next is why another session
// will start in its place, or "".
func (s *Session) End(ctx context.Context, next Cause) error {
	return withRecords(ctx, s.store, func() error {
		record := lookUp(s.store, s.ref)
		if record == nil {
			return nil
		}
		record.LastHeardAt = time.Now()
		var failures []error
		for _, child := range presence.Unended(s.store.Repository()) {
			if child.Parent == record.Actor {
				failures = append(failures, retire(ctx, s.store, child))
			}
		}
		if next != Clear {
			return errors.Join(append(failures, retire(ctx, s.store, record))...)
		}
		record.Ended = true
		record.Cleared = true
		record.Working = false
		return errors.Join(append(failures, presence.Save(s.store.Repository(), record))...)
	})
}

// retire ends a session for good. One whose mailbox was never written to leaves nothing behind.
func retire(ctx context.Context, store *gitmail.Store, record *presence.Session) error {
	repo := store.Repository()
	tip, err := repo.Get(ctx, record.Actor)
	if err == nil && tip == "" {
		return presence.Forget(repo, record.Actor)
	}
	record.Ended = true
	record.Cleared = false
	record.Working = false
	return errors.Join(err, presence.Save(repo, record))
}

// retireCrashed retires the sessions that are gone. They count as offline even before it runs.
func retireCrashed(ctx context.Context, store *gitmail.Store) error {
	var failures []error
	for _, record := range presence.Unended(store.Repository()) {
		awaitsSuccessor := record.Cleared && time.Since(record.LastHeardAt).Abs() <= clearGrace
		if !record.Live() && !awaitsSuccessor {
			failures = append(failures, retire(ctx, store, record))
		}
	}
	return errors.Join(failures...)
}
