package cli

import (
	"context"

	"github.com/spf13/cobra"

	"git-mail/cli/internal/view"
	"git-mail/gitmail"
)

func inboxCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "inbox",
		Short:   "List the mail you received, newest first",
		Long:    "List the mail you received, newest first. A * stands before what is unread. Listing marks nothing.",
		Example: "  git mail inbox --unread\n  git mail inbox --all --from maya --since 2d --json",
		Args:    cobra.NoArgs,
	}
	var query gitmail.InboxQuery
	cmd.Flags().BoolVar(&query.Unread, "unread", false, "only unread mail")
	cmd.Flags().BoolVar(&query.All, "all", false, "archived mail too")
	addNonEmpty(cmd, &query.From, "from", "only mail from `NAME`")
	addTime(cmd, &query.Since, "since", "only mail sent since a time, a date, or a duration ago")
	paging := addPaging(cmd)
	cmd.RunE = a.withMailbox(func(ctx context.Context, box *gitmail.Mailbox, _ []string) error {
		query.Paging = paging.paging(a)
		page, err := box.Inbox(ctx, query)
		if err != nil {
			return err
		}
		return a.show(view.Rows(page))
	})
	return cmd
}

func sentCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "sent",
		Short: "List the mail you sent, with each recipient's state",
		Long: `List the mail you sent, newest first. Each recipient's state is unread, presented
(their session was told of it), read, archived, deleted (with their mailbox), or
unknown (their mailbox cannot be read from here).`,
		Example: "  git mail sent --limit 5",
		Args:    cobra.NoArgs,
	}
	paging := addPaging(cmd)
	cmd.RunE = a.withMailbox(func(ctx context.Context, box *gitmail.Mailbox, _ []string) error {
		page, err := box.Sent(ctx, paging.paging(a))
		if err != nil {
			return err
		}
		return a.show(view.SentRows(page))
	})
	return cmd
}

func threadsCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "threads",
		Short:   "List your conversations, last activity first",
		Example: "  git mail threads --limit 10",
		Args:    cobra.NoArgs,
	}
	paging := addPaging(cmd)
	cmd.RunE = a.withMailbox(func(ctx context.Context, box *gitmail.Mailbox, _ []string) error {
		page, err := box.Threads(ctx, paging.paging(a))
		if err != nil {
			return err
		}
		return a.show(view.Threads(page))
	})
	return cmd
}
