package cli

import (
	"context"

	"github.com/spf13/cobra"

	"git-mail/cli/internal/view"
	"git-mail/gitmail"
)

func exportCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "export ID",
		Short: "Write a thread as patches, an mbox or Markdown",
		Long: `Write the whole thread of a message, branches included, parents first. The same
thread always gives the same bytes.

As patches, plain 'git am' applies it in any repository, and each adds one
message as files under mail/<thread id>/. As an mbox, a mail client threads it.
As Markdown, it suits a pull request or a design note.`,
		Example: `  git mail export 1a2b3c | git -C ../notes am
  git mail export 1a2b3c --out series
  git mail export 1a2b3c --format markdown > decision.md`,
	}
	id := addMessageFlag(cmd, "the `ID` of any message in the thread")
	format := cmd.Flags().String("format", string(gitmail.ExportPatch), "write `patch|mbox|markdown`")
	var out string
	addFolder(cmd, &out, "out", "save in `DIR`, which is made if need be: a file for each patch, or else one in all")
	cmd.RunE = a.withStore(func(ctx context.Context, store *gitmail.Store, args []string) error {
		wanted, err := id.one(args)
		if err != nil {
			return err
		}
		if out == "" {
			return store.Export(ctx, a.stdout, wanted, gitmail.ExportFormat(*format))
		}
		paths, err := store.ExportFiles(ctx, out, wanted, gitmail.ExportFormat(*format))
		if err != nil {
			return err
		}
		return a.confirm(view.Exported{Paths: paths})
	})
	return cmd
}

func applyCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "apply ID",
		Short: "Commit the patches that a message carries",
		Long: `Commit, in this worktree, the patches that were sent with --commits. It runs
'git am --3way', keeps their authors and messages, and refuses a worktree with
uncommitted changes or an untracked file in the way. After a conflict, go on with
'git am --continue' or go back with 'git am --abort'. No other command applies
anything.`,
		Example: "  git mail read 1a2b3c\n  git mail apply 1a2b3c",
	}
	id := addMessageFlag(cmd, "the `ID` of the message")
	cmd.RunE = a.withStore(func(ctx context.Context, store *gitmail.Store, args []string) error {
		wanted, err := id.one(args)
		if err != nil {
			return err
		}
		applied, err := store.Apply(ctx, wanted)
		if err != nil {
			return err
		}
		return a.confirmOrShow(len(applied) > 0, view.Commits(applied))
	})
	return cmd
}
