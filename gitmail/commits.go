package gitmail

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"

	"git-mail/gitmail/internal/export"
	"git-mail/refs"
)

// AttachCommits adds commits of the store's worktree to a draft, as patches for
// [Store.Apply]. Revisions is a range such as main..HEAD, or one commit. None of
// the user's settings for patches and diffs has any effect.
func (s *Store) AttachCommits(ctx context.Context, draft *Draft, revisions string) error {
	if draft.trailers.Get(export.KeyPatch) != "" {
		return ErrInvalidInput.Errorf("the message already has commits attached").Hintf("give one range")
	}
	commits, err := s.listCommits(ctx, revisions)
	if err != nil {
		return err
	}
	next, stat := *draft, Diffstat{}
	next.Files, next.trailers = slices.Clone(draft.Files), slices.Clone(draft.trailers)
	for i, commit := range commits {
		diff, err := s.diffOf(ctx, commit.Hash)
		if err != nil {
			return err
		}
		title, _, _ := strings.Cut(commit.Subject, "\n")
		name := export.PatchName(i+1, title)
		if err := next.Attach(name, bytes.NewReader(commit.With(stat.take(diff)))); err != nil {
			return err
		}
		next.trailers = next.trailers.With(export.KeyPatch, name)
	}
	next.trailers = append(next.trailers, stat.trailers()...)
	*draft = next
	return nil
}

// listCommits gives the commits that revisions names, parents first.
func (s *Store) listCommits(ctx context.Context, revisions string) ([]export.Envelope, error) {
	const example = "give a range such as main..HEAD, or one commit"
	// A range overrides --no-walk, and so would --max-count if it came later.
	out, err := refs.Output(s.repo.Porcelain(ctx, "--no-replace-objects", "rev-list", "--max-count="+strconv.Itoa(MaxAttachments+1), "--no-walk",
		"--topo-order", "--reverse", "--encoding=UTF-8", "--format=%x00%H%x00%P%x00%an%x00%ae%x00%aD%x00%B%x00", "--end-of-options", revisions, "--"))
	if ctx.Err() != nil {
		return nil, ctx.Err()
	} else if err != nil {
		return nil, ErrInvalidInput.Errorf("git finds no commits named %.200q", revisions).Hintf(example)
	}
	var commits []export.Envelope
	merge := ""
	for row := range slices.Chunk(strings.Split(string(out), "\x00")[1:], 7) {
		commit := export.Envelope{Hash: row[0], Name: row[2], Email: row[3], Date: row[4]}
		commit.SetMessage(row[5])
		if commits = append(commits, commit); strings.Contains(row[1], " ") {
			merge = commit.Hash
		}
	}
	switch {
	case len(commits) == 0:
		return nil, ErrInvalidInput.Errorf("there are no commits in %.200q", revisions).Hintf("commit your work first, or " + example)
	case len(commits) > MaxAttachments:
		return nil, ErrTooLarge.Errorf("%.200q holds more than the limit of %d commits", revisions, MaxAttachments).Hintf("send the branch's name instead")
	case merge != "":
		return nil, ErrInvalidInput.Errorf("%.12s is a merge, which no patch can carry", merge).Hintf("rebase first, give a range without it, or send the branch's name instead")
	}
	return commits, nil
}

// diffOf gives a commit's numstat, then what follows "---" in its patch. It
// stops just past the most that a message can hold.
func (s *Store) diffOf(ctx context.Context, commit string) ([]byte, error) {
	cmd := s.repo.Plumbing(ctx, "-c", "core.quotePath=false", "-c", "diff.suppressBlankEmpty=false", "-c", "diff.renameLimit=1000",
		"diff-tree", "-r", "--root", "--no-commit-id", "--find-renames", "--ignore-submodules=none", "--indent-heuristic",
		"--numstat", "--stat=72", "--summary", "--patch", "--binary", "--full-index", commit, "--")
	cmd.Env = append(cmd.Env, "GIT_DIFF_OPTS=")
	var stderr strings.Builder
	cmd.Stderr = &stderr
	pipe, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, err
	}
	diff, err := io.ReadAll(io.LimitReader(pipe, MaxAttachmentsSize+1))
	_ = pipe.Close()
	if err = errors.Join(err, cmd.Wait()); len(diff) > MaxAttachmentsSize {
		return nil, ErrTooLarge.Errorf("the patch of %.12s is over the limit of 64 MiB for one message", commit).Hintf("send the branch's name instead")
	} else if err != nil {
		return nil, &refs.GitError{Command: "diff-tree", Stderr: strings.TrimSpace(stderr.String()), Err: err}
	}
	return diff, nil
}
