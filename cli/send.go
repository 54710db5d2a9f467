package cli

import (
	"context"

	"github.com/spf13/cobra"

	"git-mail/cli/internal/view"
	"git-mail/gitmail"
)

func init() { addCommands(groupMail, sendCommand, replyCommand, broadcastCommand) }

func sendCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "send",
		Short: "Send a message",
		Long: `Send a message to all of its recipients at once, and register the sender.

A name that has never registered gets a mailbox all the same, and a note says so.
A body is UTF-8 text of at most 1 MiB, stored byte for byte; a body file may
start with a UTF-8 or UTF-16 byte-order mark. Attachments may hold anything, up
to 64 MiB a message.`,
		Example: `  git mail send --to theo --subject "[app-1a2] Starting" --body "Claiming this now."
  git mail send --to theo,eli --cc user --body-file plan.md --attach trace.log
  git mail send --to theo --key deploy-42 --body "Safe to retry."`,
		Args: cobra.NoArgs,
	}
	flags := addDraft(cmd)
	flags.addRecipients(cmd)
	flags.addSubject(cmd)
	cmd.RunE = a.withMailbox(func(ctx context.Context, box *gitmail.Mailbox, _ []string) error {
		return a.deliver(ctx, flags, box.Send)
	})
	addBatch(a, cmd)
	return cmd
}

func replyCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "reply ID",
		Short: "Answer a message",
		Long: `Answer a message that you sent or received. The reply goes to its sender, To and
Cc, less you, and keeps its subject. Whoever --to or --cc brings in can then
read what led up to the reply.`,
		Example: `  git mail reply 1a2b3c --body "On it."
  git mail reply 1a2b3c --sender-only --cc eli --body "Eli knows this code."`,
	}
	id := addMessageFlag(cmd, "the `ID` of the message to answer")
	flags := addDraft(cmd)
	flags.addRecipients(cmd)
	senderOnly := cmd.Flags().Bool("sender-only", false, "answer only the message's sender")
	cmd.RunE = a.withMailbox(func(ctx context.Context, box *gitmail.Mailbox, args []string) error {
		parent, err := id.one(args)
		if err != nil {
			return err
		}
		scope := gitmail.ReplyAll
		if *senderOnly {
			scope = gitmail.ReplySender
		}
		return a.deliver(ctx, flags, func(ctx context.Context, draft gitmail.Draft) (gitmail.Receipt, error) {
			return box.Reply(ctx, parent, scope, draft)
		})
	})
	return cmd
}

func broadcastCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "broadcast",
		Short: "Send a message to every registered mailbox",
		Long: `Send one message to every registered mailbox except you and 'user'. A mailbox
that was named for a session and has been offline for a day is skipped.`,
		Example: `  git mail broadcast --subject "main is red" --body "Do not rebase yet."
  git mail broadcast --role reviewer --live --body "Who has time for a review?"`,
		Args: cobra.NoArgs,
	}
	flags := addDraft(cmd)
	flags.addSubject(cmd)
	audience := addAudience(cmd)
	cmd.RunE = a.withMailbox(func(ctx context.Context, box *gitmail.Mailbox, _ []string) error {
		query, err := audience.query(box.Store())
		if err != nil {
			return err
		}
		return a.deliver(ctx, flags, func(ctx context.Context, draft gitmail.Draft) (gitmail.Receipt, error) {
			return box.Broadcast(ctx, query, draft)
		})
	})
	return cmd
}

// deliver reads a draft, sends it, and prints the receipt with its notes.
func (a *app) deliver(ctx context.Context, flags *draftFlags, send func(context.Context, gitmail.Draft) (gitmail.Receipt, error)) error {
	draft, err := flags.read(ctx, a)
	if err != nil {
		return err
	}
	sent, err := send(ctx, draft)
	if err != nil {
		return err
	}
	return a.printReceipt(view.NewReceipt(sent))
}

func (a *app) printReceipt(receipt view.Receipt) error {
	for _, note := range receipt.Notes {
		a.note("%s", note)
	}
	if err := a.print(receipt); err != nil {
		return gitmail.ErrUnconfirmed.Errorf("message %s was sent, but its receipt could not be printed: %w", receipt.ID, err).Hintf("do not send it again")
	}
	return nil
}
