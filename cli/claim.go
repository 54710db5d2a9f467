package cli

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"git-mail/cli/internal/view"
	"git-mail/gitmail"
	"git-mail/gitmail/claim"
)

func claimCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "claim PATH...",
		Short: "Claim files, folders or globs before changing them",
		Long: `Claim all of the paths or, if another holds one in this worktree, none, with exit
code 1. They need not exist yet. A claim in another worktree only earns a note.

A live session renews its claims, and they lapse when it ends. Other claims last
for --ttl. Where hooks or the Pi extension are set up, others' edits to a claimed
file are blocked. Shell commands are not covered.`,
		Example: "  git mail claim src/parse.go 'docs/**/*.md'\n  git mail claim migrations --ttl 2h",
		Args:    cobra.MinimumNArgs(1),
	}
	var ttl time.Duration
	addDuration(cmd, &ttl, "ttl", "how long the claims last unless renewed (default 30m)")
	cmd.RunE = a.withMailbox(func(ctx context.Context, box *gitmail.Mailbox, paths []string) error {
		grant, err := claim.Take(ctx, box, claim.Paths{Names: paths}, ttl)
		if err != nil {
			return noIfHeld(err)
		}
		result := view.NewGrant(grant)
		a.notes(result.Notes)
		return a.confirm(result)
	})
	return cmd
}

func releaseCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "release [PATH...]",
		Short:   "Give up claims",
		Long:    "Give up your claims at or below the paths, or all of your claims.",
		Example: "  git mail release src/parse.go\n  git mail release",
		RunE: a.withMailbox(func(ctx context.Context, box *gitmail.Mailbox, paths []string) error {
			released, err := claim.Release(ctx, box, claim.Paths{Names: paths})
			if err != nil {
				return noIfHeld(err)
			}
			return a.confirmOrShow(len(released) > 0, view.Released(released))
		}),
	}
}

func claimsCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "claims [PATH...]",
		Short:   "List who holds which files",
		Long:    "List the claims in all worktrees, or those that overlap the paths.",
		Example: "  git mail claims\n  git mail claims src --json",
		RunE: a.withStore(func(_ context.Context, store *gitmail.Store, paths []string) error {
			claims, err := claim.List(store, claim.Paths{Names: paths})
			if err != nil {
				return err
			}
			return a.show(view.Claims(claims))
		}),
	}
}

// noIfHeld makes a claim that another holds exit 1, since that is an answer and not an error.
func noIfHeld(err error) error {
	if errors.Is(err, claim.ErrHeld) {
		return answeredNo{err}
	}
	return err
}
