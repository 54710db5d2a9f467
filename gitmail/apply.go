package gitmail

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"git-mail/gitmail/internal/export"
	"git-mail/refs"
)

// The ways in which [Store.Apply] fails.
const (
	// ErrNoCommits means that the message was sent without commits.
	ErrNoCommits Code = "no_commits"
	// ErrDirtyTree means that the worktree has uncommitted changes or an
	// untracked file in the way, or is in the middle of something. Nothing was applied.
	ErrDirtyTree Code = "dirty_tree"
	// ErrConflict means that git am stopped, and waits to be continued or aborted.
	ErrConflict Code = "conflict"
)

// Applied is a commit that [Store.Apply] made.
type Applied struct{ Commit, Author, Subject string }

// Apply commits a message's patches in the store's worktree by `git am --3way`,
// with their authors and messages, and with the user's hooks. It gives the new
// commits, oldest first. A patch that the branch already has makes none.
func (s *Store) Apply(ctx context.Context, id string) ([]Applied, error) {
	message, err := s.Message(ctx, id)
	if err != nil {
		return nil, err
	}
	patches, err := s.patches(ctx, message)
	if err != nil {
		return nil, err
	}
	if err := s.checkClean(ctx); err != nil {
		return nil, err
	}
	if err := s.checkUntracked(ctx, patches); err != nil {
		return nil, err
	}
	// Git would make an empty commit again, having no change by which to know it.
	patches = slices.DeleteFunc(patches, func(patch []byte) bool {
		_, diff := splitPatch(patch)
		return len(diff) == 0 && s.hasPatch(ctx, patch)
	})
	if len(patches) == 0 {
		return nil, nil
	}
	// A git that was killed would leave the worktree locked.
	ctx = context.WithoutCancel(ctx)
	_, before := s.repo.Head(ctx)
	cmd := s.repo.Porcelain(ctx, "am", "--3way", "--quiet", "--patch-format=mbox",
		"--keep", "--keep-cr", "--quoted-cr=nowarn", "--no-scissors", "--no-message-id", "--empty=keep", "--whitespace=nowarn")
	cmd.Stdin = bytes.NewReader(bytes.Join(patches, []byte("\n")))
	said, err := cmd.CombinedOutput()
	// A patch that was applied before conflicts with the later work on its lines.
	for tries := len(patches); err != nil && tries > 0 && s.stoppedAtKnownPatch(ctx); tries-- {
		said, err = s.repo.Porcelain(ctx, "am", "--skip", "--empty=keep").CombinedOutput()
	}
	if err != nil {
		return nil, s.explainStop(ctx, message.ID, string(said))
	}
	return s.commitsSince(ctx, before)
}

// patches gives a message's patches, in order.
func (s *Store) patches(ctx context.Context, m Message) ([][]byte, error) {
	var patches [][]byte
	for _, name := range m.stored.Trailers.All(export.KeyPatch) {
		attachment, err := m.Attachment(name)
		if err != nil {
			return nil, ErrDamaged.Errorf("message %s lacks its patch %q", m.ID, name).Hintf(doctorHint)
		}
		patch, err := s.ReadAttachment(ctx, attachment)
		if err != nil {
			return nil, err
		}
		patches = append(patches, patch)
	}
	if patches == nil {
		return nil, ErrNoCommits.Errorf("message %s carries no commits", m.ID).
			Hintf("the sender attaches them with --commits; for a patch attached as a file, pipe 'git mail attachment %s NAME' into 'git am'", m.ID)
	}
	return patches, nil
}

// splitPatch parts a patch's author and message from its change, which an empty commit lacks.
func splitPatch(patch []byte) (envelope, diff []byte) {
	envelope, diff, _ = bytes.Cut(patch, []byte("\n---\n"))
	return envelope, diff
}

// operation names what git is in the middle of in this worktree, or gives "".
func (s *Store) operation(ctx context.Context) string {
	for _, sign := range [][2]string{{"rebase-apply/applying", "am"}, {"rebase-apply", "rebase"}, {"rebase-merge", "rebase"}, {"MERGE_HEAD", "merge"}} {
		if _, err := os.Stat(filepath.Join(s.repo.GitDir(), filepath.FromSlash(sign[0]))); err == nil {
			return sign[1]
		}
	}
	// With reftable these are not files.
	for _, sign := range [][2]string{{"CHERRY_PICK_HEAD", "cherry-pick"}, {"REVERT_HEAD", "revert"}} {
		if s.repo.Porcelain(ctx, "rev-parse", "--quiet", "--verify", sign[0]).Run() == nil {
			return sign[1]
		}
	}
	return ""
}

func (s *Store) checkClean(ctx context.Context) error {
	if s.repo.WorkTree() == "" {
		return ErrInvalidInput.Errorf("this folder is not in a worktree").Hintf("run it in the worktree that should get the commits")
	}
	if name := s.operation(ctx); name != "" {
		return ErrDirtyTree.Errorf("this worktree is in the middle of 'git %s'", name).Hintf("end that first, with 'git %[1]s --continue' or 'git %[1]s --abort'", name)
	}
	changes, err := refs.Output(s.repo.Porcelain(ctx, "status", "--porcelain", "--untracked-files=no", "--ignore-submodules=untracked"))
	if err == nil && len(changes) > 0 {
		first, _, _ := strings.Cut(string(changes), "\n")
		return ErrDirtyTree.Errorf("this worktree has uncommitted changes, such as in %s", first[min(3, len(first)):]).Hintf("commit or stash them first")
	}
	return err
}

func (s *Store) stoppedAtKnownPatch(ctx context.Context) bool {
	patch, err := s.repo.Porcelain(ctx, "am", "--show-current-patch=raw").Output()
	return err == nil && s.hasPatch(ctx, patch)
}

// hasPatch reports whether a patch is among the branch's last 10,000 commits,
// with the same author's date and the same change. An empty one needs the same
// message too.
func (s *Store) hasPatch(ctx context.Context, patch []byte) bool {
	envelope, diff := splitPatch(patch)
	history, _ := s.repo.Porcelain(ctx, "rev-list", "--no-merges", "--max-count=10000", "--format=%H Date: %aD", "HEAD", "--").Output()
	for line := range strings.Lines(string(history)) {
		commit, date, _ := strings.Cut(line, " ")
		if !refs.ID(commit).Valid() || !bytes.Contains(envelope, []byte("\n"+date)) {
			continue
		}
		theirs, err := s.diffOf(ctx, commit)
		if err == nil && bytes.Equal(changedLines(new(Diffstat).take(theirs)), changedLines(diff)) && (len(diff) > 0 || s.hasEnvelope(ctx, commit, envelope)) {
			return true
		}
	}
	return false
}

// hasEnvelope reports whether a commit has the author and message that an
// envelope gives below its first line, which holds the sender's hash.
func (s *Store) hasEnvelope(ctx context.Context, commit string, envelope []byte) bool {
	commits, err := s.listCommits(ctx, commit)
	_, headers, _ := bytes.Cut(envelope, []byte("\n"))
	return err == nil && bytes.HasSuffix(commits[0].With(nil), headers)
}

// changedLines gives a diff without what depends on where it was applied.
func changedLines(diff []byte) (kept []byte) {
	for line := range bytes.Lines(diff) {
		if line[0] != ' ' && line[0] != '\n' && line[0] != '@' && !bytes.HasPrefix(line, []byte("index ")) {
			kept = append(kept, line...)
		}
	}
	return kept
}

// explainStop passes on what git said, less its own advice.
func (s *Store) explainStop(ctx context.Context, id, said string) error {
	var lines []string
	for line := range strings.Lines(said) {
		if !strings.HasPrefix(line, "hint:") && !strings.Contains(line, `"git am --`) {
			lines = append(lines, line)
		}
	}
	said = strings.TrimSpace(strings.Join(lines, ""))
	if s.operation(ctx) != "am" {
		return ErrNotAllowed.Errorf("git am would not start:\n%s", said).Hintf("nothing was applied; do as git says and try again")
	}
	unmerged, _ := s.repo.Porcelain(ctx, "-c", "core.quotePath=false", "diff-files", "--name-only", "--diff-filter=U").Output()
	for path := range strings.Lines(string(unmerged)) {
		said += "\nconflict in " + strings.TrimSuffix(path, "\n")
	}
	return ErrConflict.Errorf("the commits of %s did not all apply:\n%s", id, said).
		Hintf("resolve it, 'git add' the files and run 'git am --continue'; or 'git am --abort' puts the branch back as it was")
}

func (s *Store) commitsSince(ctx context.Context, before refs.ID) ([]Applied, error) {
	args := []string{"rev-list", "--reverse", "--encoding=UTF-8", "--format=%x00%H%x00%an%x00%s", "HEAD"}
	if before != "" {
		args = append(args, "^"+string(before))
	}
	out, err := refs.Output(s.repo.Porcelain(ctx, append(args, "--")...))
	var commits []Applied
	for line := range strings.SplitSeq(string(out), "\n") {
		if fields := strings.Split(line, "\x00"); len(fields) == 4 {
			commits = append(commits, Applied{Commit: fields[1], Author: fields[2], Subject: fields[3]})
		}
	}
	return commits, err
}
