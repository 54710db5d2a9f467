package cli

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"git-mail/cli/internal/view"
	"git-mail/gitmail"
)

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
  git mail send --to theo --key deploy-42 --body "Safe to retry."
  git mail send --to theo --notify --wait 5m --body "May I rename Open?"
  git mail send --channel build/api --body "Open is now Dial."`,
		Args: cobra.NoArgs,
	}
	flags := addDraft(cmd)
	flags.addRecipients(cmd)
	flags.addSubject(cmd)
	wait := addReplyWait(cmd)
	cmd.RunE = a.withMailbox(func(ctx context.Context, box *gitmail.Mailbox, _ []string) error {
		return a.deliver(ctx, box, flags, *wait, box.Send)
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
read what led up to the reply. Anyone may answer a post: the reply stays in the
channel and goes to the post's author.`,
		Example: `  git mail reply 1a2b3c --body "On it."
  git mail reply 1a2b3c --sender-only --cc eli --body "Eli knows this code."`,
	}
	id := addMessageFlag(cmd, "the `ID` of the message to answer")
	flags := addDraft(cmd)
	flags.addRecipients(cmd)
	wait := addReplyWait(cmd)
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
		return a.deliver(ctx, box, flags, *wait, func(ctx context.Context, draft gitmail.Draft) (gitmail.Receipt, error) {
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
		return a.deliver(ctx, box, flags, 0, func(ctx context.Context, draft gitmail.Draft) (gitmail.Receipt, error) {
			return box.Broadcast(ctx, query, draft)
		})
	})
	return cmd
}

func addReplyWait(cmd *cobra.Command) *time.Duration {
	var wait time.Duration
	addDuration(cmd, &wait, "wait", "then wait this long for the first reply, and show it; exit 1 if none comes")
	return &wait
}

// deliver reads a draft, sends it, and prints the receipt with its notes. If
// wait is not zero, the receipt comes with the first reply or not at all.
func (a *app) deliver(ctx context.Context, box *gitmail.Mailbox, flags *draftFlags, wait time.Duration, send func(context.Context, gitmail.Draft) (gitmail.Receipt, error)) error {
	draft, err := flags.read(ctx, a)
	if err != nil {
		return err
	}
	sent, err := send(ctx, draft)
	if err != nil {
		return err
	}
	receipt := view.NewReceipt(sent)
	a.notes(receipt.Notes)
	if wait == 0 {
		return a.printReceipt(sent.ID, receipt)
	}
	reply, err := box.AwaitReply(ctx, sent.ID, wait)
	if err == nil {
		err = a.printReceipt(sent.ID, receipt.WithReply(reply))
	}
	if err != nil {
		return err
	}
	return a.unlessReadOnly(box.MarkShown(ctx, reply))
}

func (a *app) notes(notes []string) {
	for _, note := range notes {
		a.note("%s", note)
	}
}

func (a *app) printReceipt(id string, receipt view.Result) error {
	if err := a.print(receipt); err != nil {
		return gitmail.ErrUnconfirmed.Errorf("message %s was sent, but its receipt could not be printed: %w", id, err).Hintf("do not send it again")
	}
	return nil
}

// unlessReadOnly takes the outcome of marking what was shown. Showing has
// succeeded, so a git directory that cannot be written earns only a note.
func (a *app) unlessReadOnly(err error) error {
	if errors.Is(err, gitmail.ErrReadOnly) {
		a.note("could not mark as read: the git directory is read-only; %s", view.NewFailure(err).Hint)
		return nil
	}
	return err
}
