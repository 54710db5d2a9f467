package gitmail

import (
	"bytes"
	"context"
	"slices"

	"git-mail/gitmail/internal/fault"
	"git-mail/gitmail/internal/format"
	"git-mail/gitmail/internal/patch"
)

// The ways in which [Store.Apply] fails.
const (
	// ErrNoCommits means that the message was sent without commits.
	ErrNoCommits Code = "no_commits"
	// ErrDirtyTree means that the worktree has uncommitted changes or an
	// untracked file in the way, or is in the middle of something. Nothing was applied.
	ErrDirtyTree Code = fault.DirtyTree
	// ErrConflict means that git am stopped, and waits to be continued or aborted.
	ErrConflict Code = fault.Conflict
)

// AttachCommits adds commits of the store's worktree to a draft, as patches for
// [Store.Apply]. Revisions is a range such as main..HEAD, or one commit. None of
// the user's settings for patches and diffs has any effect. A partial clone
// fetches the files that it lacks.
func (s *Store) AttachCommits(ctx context.Context, draft *Draft, revisions string) error {
	if draft.trailers.Get(format.KeyPatch) != "" {
		return ErrInvalidInput.Errorf("the message already has commits attached").Hintf("give one range")
	}
	// A failure leaves the caller's draft as it was.
	next := *draft
	next.Files = slices.Clone(draft.Files)
	trailers, err := patch.Format(ctx, s.repo, revisions, func(name string, data []byte) error {
		return next.Attach(name, bytes.NewReader(data))
	})
	if err != nil {
		return err
	}
	next.trailers = slices.Concat(draft.trailers, trailers)
	*draft = next
	return nil
}

// Applied is a commit that [Store.Apply] made.
type Applied struct{ Commit, Author, Subject string }

// Apply commits a message's patches in the store's worktree by `git am --3way`,
// with their authors and messages, and with the user's hooks. It gives the new
// commits, oldest first. A patch that the branch has had makes none, even if a
// later commit undid it.
func (s *Store) Apply(ctx context.Context, id string) ([]Applied, error) {
	message, err := s.Message(ctx, id)
	if err != nil {
		return nil, err
	}
	patches, err := s.patches(ctx, message)
	if err != nil {
		return nil, err
	}
	commits, err := patch.Apply(ctx, s.repo, message.ID, patches)
	var applied []Applied
	for _, commit := range commits {
		applied = append(applied, Applied(commit))
	}
	return applied, err
}

// patches gives a message's patches, in order.
func (s *Store) patches(ctx context.Context, m Message) ([][]byte, error) {
	var patches [][]byte
	for _, name := range m.stored.Trailers.All(format.KeyPatch) {
		attachment, err := m.Attachment(name)
		if err != nil {
			return nil, ErrDamaged.Errorf("message %s lacks its patch %q", m.ID, name).Hintf(fault.DoctorHint)
		}
		data, err := s.ReadAttachment(ctx, attachment)
		if err != nil {
			return nil, err
		}
		patches = append(patches, data)
	}
	if patches == nil {
		return nil, ErrNoCommits.Errorf("message %s carries no commits", m.ID).
			Hintf("the sender attaches them with --commits; for a patch attached as a file, "+
				"pipe 'git mail attachment %s NAME' into 'git am'", m.ID)
	}
	return patches, nil
}

// Diffstat sums up the commits that a message carries.
type Diffstat struct {
	Commits, Files, Insertions, Deletions int
	// Changes are those of the first 50 files.
	Changes []FileChange
}

// FileChange counts the lines that a series of commits adds to and takes from one file.
type FileChange struct {
	// Path is as git shows it in a diffstat, which for a rename is "old => new".
	Path                  string
	Insertions, Deletions int
	Binary                bool
}

// Diffstat describes the commits that the message carries. It is nil if there are none.
func (m *Message) Diffstat() *Diffstat {
	if m.Trailer(format.KeyPatch) == "" {
		return nil
	}
	read := patch.ReadDiffstat(m.stored.Trailers)
	stat := &Diffstat{
		Commits:    len(m.stored.Trailers.All(format.KeyPatch)),
		Files:      read.Files,
		Insertions: read.Insertions,
		Deletions:  read.Deletions,
	}
	for _, change := range read.Changes {
		stat.Changes = append(stat.Changes, FileChange(change))
	}
	return stat
}
