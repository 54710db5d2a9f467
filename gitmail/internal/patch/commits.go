// Package patch turns commits into patches for a message, and applies such
// patches. It is the only code that changes the staging area or a branch.
package patch

import (
	"context"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"

	"git-mail/gitmail/internal/export"
	"git-mail/gitmail/internal/fault"
	"git-mail/gitmail/internal/format"
	"git-mail/gitmail/internal/limits"
	"git-mail/refs"
)

const (
	rangeHint  = "give a range such as main..HEAD, or one commit"
	branchHint = "send the branch's name instead"
)

// Format hands attach one patch for each commit that revisions names, parents
// first. It gives the trailers that list and sum up the patches.
func Format(
	ctx context.Context, repo *refs.Repo, revisions string, attach func(name string, data []byte) error,
) (format.Trailers, error) {
	commits, err := listCommits(ctx, repo, revisions)
	if err != nil {
		return nil, err
	}
	var trailers format.Trailers
	var stat Diffstat
	for i, commit := range commits {
		changes, diff, err := diffOf(ctx, repo, commit.Hash)
		if err != nil {
			return nil, err
		}
		stat.add(changes)
		title, _, _ := strings.Cut(commit.Subject, "\n")
		name := export.PatchName(i+1, title)
		if err := attach(name, commit.With(diff)); err != nil {
			return nil, err
		}
		trailers = trailers.With(format.KeyPatch, name)
	}
	return append(trailers, stat.trailers()...), nil
}

// listCommits gives the commits that revisions names, parents first.
func listCommits(ctx context.Context, repo *refs.Repo, revisions string) ([]export.Envelope, error) {
	// A range overrides --no-walk, and so would --max-count if it came later.
	cmd := repo.Porcelain(ctx, "--no-replace-objects", "rev-list",
		"--max-count="+strconv.Itoa(limits.MaxAttachments+1), "--no-walk", "--topo-order", "--reverse",
		"--encoding=UTF-8", "--format=%x00%H%x00%P%x00%an%x00%ae%x00%aD%x00%B%x00", "--end-of-options", revisions, "--")
	out, err := refs.Output(cmd)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if err != nil {
		return nil, fault.InvalidInput.Errorf("git finds no commits named %.200q", revisions).Hintf(rangeHint)
	}
	var commits []export.Envelope
	merge := ""
	for row := range slices.Chunk(strings.Split(string(out), "\x00")[1:], 7) {
		commit := export.Envelope{Hash: row[0], Name: row[2], Email: row[3], Date: row[4]}
		commit.SetMessage(row[5])
		commits = append(commits, commit)
		if parents := strings.Fields(row[1]); len(parents) > 1 {
			merge = commit.Hash
		}
	}
	switch {
	case len(commits) == 0:
		return nil, fault.InvalidInput.Errorf("there are no commits in %.200q", revisions).
			Hintf("commit your work first, or " + rangeHint)
	case len(commits) > limits.MaxAttachments:
		return nil, fault.TooLarge.
			Errorf("%.200q holds more than the limit of %d commits", revisions, limits.MaxAttachments).Hintf(branchHint)
	case merge != "":
		return nil, fault.InvalidInput.Errorf("%.12s is a merge, which no patch can carry", merge).
			Hintf("rebase first, give a range without it, or " + branchHint)
	}
	return commits, nil
}

// diffOf gives the files that a commit changes, and what follows "---" in its
// patch. It stops just past the most that a message can hold.
func diffOf(ctx context.Context, repo *refs.Repo, commit string) ([]FileChange, []byte, error) {
	cmd := fetchingPlumbing(ctx, repo,
		"-c", "core.quotePath=false", "-c", "diff.suppressBlankEmpty=false", "-c", "diff.renameLimit=1000",
		"diff-tree", "-r", "--root", "--no-commit-id", "--find-renames", "--ignore-submodules=none",
		"--indent-heuristic", "--numstat", "--stat=72", "--summary", "--patch", "--binary", "--full-index",
		commit, "--")
	cmd.Env = append(cmd.Env, "GIT_DIFF_OPTS=")
	var stderr strings.Builder
	cmd.Stderr = &stderr
	pipe, err := cmd.StdoutPipe()
	if err != nil {
		return nil, nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, nil, err
	}
	output, err := io.ReadAll(io.LimitReader(pipe, limits.MaxAttachmentsSize+1))
	_ = pipe.Close()
	err = errors.Join(err, cmd.Wait())
	if len(output) > limits.MaxAttachmentsSize {
		return nil, nil, fault.TooLarge.
			Errorf("the patch of %.12s is over the limit of 64 MiB for one message", commit).Hintf(branchHint)
	}
	if err != nil {
		return nil, nil, explainDiff(commit, strings.TrimSpace(stderr.String()), err)
	}
	changes, diff := splitNumstat(output)
	return changes, diff, nil
}

func explainDiff(commit, said string, err error) error {
	if strings.Contains(said, "from promisor remote") {
		return fault.Unreachable.
			Errorf("this partial clone lacks files of %.12s, and cannot fetch them:\n%s", commit, said).
			Hintf("try again when 'git show %.12s' works, or "+branchHint, commit)
	}
	return &refs.GitError{Command: "diff-tree", Stderr: said, Err: err}
}
