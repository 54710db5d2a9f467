package gitmail_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"git-mail/gitmail"
	"git-mail/testdata/scratch"
)

// hub is a bare repository that clones sync through.
type hub struct {
	*scratch.Repo
	t    *testing.T
	kind []string
}

func newHub(t *testing.T, initOptions ...string) *hub {
	t.Helper()
	return &hub{Repo: scratch.New(t, append([]string{"--bare"}, initOptions...)...), t: t, kind: initOptions}
}

// site is a repository with mail, and the remote that it syncs with.
type site struct {
	*scratch.Repo
	t      *testing.T
	store  *gitmail.Store
	remote string
}

func (h *hub) site(options ...gitmail.Option) *site {
	return siteIn(h.t, scratch.New(h.t, h.kind...), h.Dir, options...)
}

func siteIn(t *testing.T, repo *scratch.Repo, remote string, options ...gitmail.Option) *site {
	return &site{Repo: repo, t: t, store: openStore(t, repo, options...), remote: remote}
}

// shellScript writes an executable shell script and gives its path.
func shellScript(t *testing.T, path, body string) string {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, []byte("#!/bin/sh\n"+body+"\n"), 0o755))
	return path
}

func (h *hub) hook(name, body string) string {
	return shellScript(h.t, filepath.Join(h.Dir, "hooks", name), body)
}

func mailRefsOf(repo *scratch.Repo) string { return repo.Git("for-each-ref", "refs/agent-mail/") }

func holdsObject(repo *scratch.Repo, id string) bool {
	return !strings.HasSuffix(repo.GitWithInput(id+"\n", "cat-file", "--batch-check"), "missing")
}

func (s *site) box(name string) *gitmail.Mailbox { return openMailbox(s.t, s.store, name) }

// send gives the message's full hash.
func (s *site) send(from, to, subject string) string {
	s.t.Helper()
	receipt, err := s.box(from).Send(s.t.Context(), gitmail.Draft{
		To: []string{to}, Subject: subject, Body: "about " + subject,
	})
	require.NoError(s.t, err)
	return receipt.Commit
}

func (s *site) reply(from, id string) string {
	s.t.Helper()
	receipt, err := s.box(from).Reply(s.t.Context(), id, gitmail.ReplyAll, gitmail.Draft{Body: "an answer"})
	require.NoError(s.t, err)
	return receipt.Commit
}

func (s *site) mark(name string, mark gitmail.Mark, id string) {
	s.t.Helper()
	_, err := s.box(name).Mark(s.t.Context(), mark, id)
	require.NoError(s.t, err)
}

func (s *site) delete(names ...string) gitmail.Deletion {
	s.t.Helper()
	deletion, err := s.store.DeleteMailboxes(s.t.Context(), gitmail.DeleteQuery{Names: names})
	require.NoError(s.t, err)
	return deletion
}

func (s *site) trySync() (gitmail.SyncResult, error) {
	return s.store.Sync(s.t.Context(), gitmail.SyncOptions{Remote: s.remote})
}

// sync must succeed and skip nothing.
func (s *site) sync() gitmail.SyncResult {
	s.t.Helper()
	result, err := s.trySync()
	require.NoError(s.t, err)
	require.Empty(s.t, result.Skipped)
	return result
}

// inbox gives all that a mailbox has received, or nil if it does not exist.
func (s *site) inbox(name string) []gitmail.Message {
	s.t.Helper()
	page, err := s.box(name).Inbox(s.t.Context(), gitmail.InboxQuery{All: true})
	if !errors.Is(err, gitmail.ErrNoMailbox) {
		require.NoError(s.t, err)
	}
	return page.Items
}

// subjects are sorted.
func (s *site) subjects(name string) (subjects []string) {
	s.t.Helper()
	for _, m := range s.inbox(name) {
		subjects = append(subjects, m.Subject)
	}
	slices.Sort(subjects)
	return subjects
}

// converge syncs each site twice over, and checks that all then have the same
// refs and that a further sync moves nothing.
func converge(sites ...*site) {
	t := sites[0].t
	t.Helper()
	for _, s := range slices.Concat(sites, sites) {
		s.sync()
	}
	for _, s := range sites {
		result := s.sync()
		require.False(t, result.Moved(), "%+v", result)
		require.Equal(t, mailRefsOf(sites[0].Repo), mailRefsOf(s.Repo))
	}
}

// collectGarbage has git free all that nothing reaches.
func collectGarbage(repo *scratch.Repo) { repo.Git("gc", "--quiet", "--prune=now") }
