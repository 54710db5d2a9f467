package cli

import (
	"context"

	"github.com/spf13/cobra"

	"git-mail/cli/internal/view"
	"git-mail/gitmail"
	"git-mail/gitmail/session"
)

func mailboxCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "mailbox",
		Short: "List or delete mailboxes, or end a mailbox's session",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(mailboxListCommand(a), mailboxDeleteCommand(a), mailboxEndCommand(a))
	return cmd
}

func mailboxListCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "list",
		Short:   "Show each mailbox's counts and last activity",
		Example: "  git mail mailbox list\n  git mail mailbox list --json",
		Args:    cobra.NoArgs,
		RunE: a.withStore(func(ctx context.Context, store *gitmail.Store, _ []string) error {
			mailboxes, err := store.Mailboxes(ctx)
			if err != nil {
				return err
			}
			return a.show(view.MailboxSummaries(mailboxes))
		}),
	}
}

func mailboxDeleteCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "delete [NAME...]",
		Short: "Delete mailboxes by pruning their refs",
		Long: `Delete mailboxes with their read state, profiles, indexes and sessions: all of
them or none. Everyone else keeps their copies of the mail. Git's gc later frees
the messages that nobody holds; until then the printed command undoes it.

In a clone that syncs, the next sync deletes them in the other clones too.`,
		Example: "  git mail mailbox delete theo maya\n  git mail mailbox delete --inactive 7d --dry-run",
	}
	var query gitmail.DeleteQuery
	addDuration(cmd, &query.Inactive, "inactive",
		"only mailboxes that have been idle this long; without names, all such")
	cmd.Flags().BoolVar(&query.DryRun, "dry-run", false, "say what would be deleted, and change nothing")
	cmd.Flags().BoolVar(&query.Force, "force", false, "delete a mailbox even if it is live or damaged")
	cmd.RunE = a.withStore(func(ctx context.Context, store *gitmail.Store, names []string) error {
		query.Names = names
		deletion, err := store.DeleteMailboxes(ctx, query)
		if err != nil {
			return err
		}
		deleted := len(deletion.Mailboxes) > 0 && !query.DryRun
		return a.confirmOrShow(deleted, view.NewDeletion(deletion, query.DryRun))
	})
	return cmd
}

func mailboxEndCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "end NAME",
		Short: "Take a dead session offline",
		Long: `Take a session offline whose death git-mail has not noticed. That frees its claims,
and its mailbox can be taken up or adopted. No mail is deleted and no process is
stopped: a session that is running after all comes back with its next event.

It is refused in an agent's shell.`,
		Example: "  git mail mailbox end slate",
		Args:    cobra.ExactArgs(1),
		RunE: a.withStore(func(ctx context.Context, store *gitmail.Store, args []string) error {
			name, err := session.EndByHand(ctx, store, args[0])
			if err != nil {
				return err
			}
			return a.confirm(view.Ended{Actor: name})
		}),
	}
}
