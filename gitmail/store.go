// Package gitmail sends and reads mail that is stored in a git repository.
//
// [Open] a [Store] from any folder of the repository, take the [Mailbox] of the
// one you act as, and call [Mailbox.Send], [Mailbox.Inbox], [Mailbox.Reply] or
// [Mailbox.Watch]. There is nothing to set up: a mailbox begins at its first write.
//
// Any number of goroutines and processes may use one repository at once. A
// write that returned nil survives a crash, and reaches all its recipients or
// none. No query changes anything; only [Mailbox.Mark] marks mail read.
//
// A failure that the caller can act on is an [*Error]. Test for its [Code] with
// [errors.Is].
package gitmail

import (
	"context"
	"os"
	"sync"
	"time"

	"git-mail/gitmail/internal/chain"
	"git-mail/gitmail/internal/format"
	"git-mail/gitmail/internal/index"
	"git-mail/refs"
)

// Store is the mail of one repository, shared by all its worktrees.
type Store struct {
	repo     *refs.Repo
	now      func() time.Time
	warn     func(error)
	progress func(Progress)
	unsaved  bool

	warned sync.Map
	seal   sealKey
}

// Option adjusts a [Store] as it is opened.
type Option func(*Store)

// WithWarnings has report hear, once each, of the damaged messages and
// mailboxes that are skipped so that the rest of the mail can be served.
func WithWarnings(report func(error)) Option { return func(s *Store) { s.warn = report } }

// WithProgress has report hear how work of more than a moment is going.
func WithProgress(report func(Progress)) Option { return func(s *Store) { s.progress = report } }

// WithClock takes the time of each write from now. The order of mail never
// depends on it.
func WithClock(now func() time.Time) Option { return func(s *Store) { s.now = now } }

// WithoutIndex answers every query from git's objects alone. The answers are
// the same, but take time in proportion to the mailbox.
func WithoutIndex() Option { return func(s *Store) { s.unsaved = true } }

// Progress is the state of a long piece of work. The last report has Done equal to Total.
type Progress struct {
	Task        string
	Done, Total int
}

// Open gives the store of the repository that git would use in dir. With
// GIT_MAIL_BACKEND=git in the environment, all work goes through git's commands.
func Open(ctx context.Context, dir string, options ...Option) (*Store, error) {
	repo, err := refs.Open(ctx, dir, refs.Options{
		Namespace:     format.Namespace,
		ConfigSection: "mail",
		PlumbingOnly:  os.Getenv("GIT_MAIL_BACKEND") == "git",
	})
	if err != nil {
		return nil, explainOpen(err)
	}
	s := &Store{repo: repo, now: time.Now, warn: func(error) {}, progress: func(Progress) {}}
	for _, option := range options {
		option(s)
	}
	return s, nil
}

// Close ends the git processes that the store keeps for reading.
func (s *Store) Close() error { return s.repo.Close() }

// Repository gives the repository that holds the mail.
func (s *Store) Repository() *refs.Repo { return s.repo }

// skip reports something that is passed over.
func (s *Store) skip(err error) {
	err = s.Explain(err)
	if _, repeated := s.warned.LoadOrStore(err.Error(), true); !repeated {
		s.warn(err)
	}
}

// view runs ask on the named chain, which may not exist. As with [index.Read],
// ask may run twice and must only gather its answer.
func (s *Store) view(ctx context.Context, name string, ask func(*index.View) error) error {
	source := index.Source{Repo: s.repo, Name: name, Unsaved: s.unsaved, Progress: func(done, total int) {
		s.progress(Progress{Task: "indexing " + name, Done: done, Total: total})
	}}
	return s.Explain(index.Read(ctx, source, func(v *index.View) error {
		for id, reason := range v.Damaged {
			s.skip(damaged(name, id, reason))
		}
		return ask(v)
	}))
}

// tip reads the newest entry and the profile of the named chain, without the index.
func (s *Store) tip(ctx context.Context, name string) (*chain.Tip, error) {
	id, err := s.repo.Get(ctx, name)
	if err != nil {
		return nil, s.Explain(err)
	}
	tip, err := chain.ReadTip(ctx, s.repo, name, id)
	return tip, s.Explain(err)
}

// change is one atomic write to any number of chains.
type change struct {
	store   *Store
	tx      *refs.Tx
	now     int64
	writers map[string]*chain.Writer
}

// update runs build under the write lock and stores all that it wrote, or
// nothing. It may run build more than once.
func (s *Store) update(ctx context.Context, build func(*change) error) error {
	return s.Explain(s.repo.Update(ctx, func(tx *refs.Tx) error {
		return build(&change{store: s, tx: tx, now: s.now().Unix(), writers: map[string]*chain.Writer{}})
	}))
}

// chain gives the writer of the named chain.
func (c *change) chain(ctx context.Context, name string) (*chain.Writer, error) {
	if writer, ok := c.writers[name]; ok {
		return writer, nil
	}
	writer, err := chain.NewWriter(ctx, c.tx, name, c.now)
	if err == nil {
		c.writers[name] = writer
	}
	return writer, err
}
