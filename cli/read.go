package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"git-mail/cli/internal/view"
	"git-mail/gitmail"
)

func readCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "read ID",
		Short: "Show a message and mark it read",
		Long: `Show a message, and mark it read once its text has been written out.

As text, each line of the body stands behind a bar and control characters are
spelled out, so that a body cannot pass for anything else. JSON and --raw give
it byte for byte.`,
		Example: `  git mail read 1a2b3c
  git mail read 1a2b3c --thread --peek
  git mail read 1a2b3c --raw > plan.md`,
	}
	id := addMessageFlag(cmd, "the `ID` of the message")
	thread := cmd.Flags().Bool("thread", false,
		"show your messages in its thread and what led up to them, oldest first")
	peek := cmd.Flags().Bool("peek", false, "mark nothing")
	raw := cmd.Flags().Bool("raw", false, "print only the body, exactly")
	cmd.MarkFlagsMutuallyExclusive("raw", "thread")
	cmd.RunE = a.withMailbox(func(ctx context.Context, box *gitmail.Mailbox, args []string) error {
		wanted, err := id.one(args)
		if err != nil {
			return err
		}
		var shown []gitmail.Message
		if *thread {
			shown, err = a.showThread(ctx, box, wanted)
		} else {
			shown, err = a.showMessage(ctx, box, wanted, *raw)
		}
		if err != nil || *peek {
			return err
		}
		return a.unlessReadOnly(box.MarkShown(ctx, shown...))
	})
	return cmd
}

func (a *app) showThread(ctx context.Context, box *gitmail.Mailbox, id string) ([]gitmail.Message, error) {
	messages, err := box.Thread(ctx, id)
	if err != nil {
		return nil, err
	}
	return messages, a.show(view.Messages(messages))
}

func (a *app) showMessage(ctx context.Context, box *gitmail.Mailbox, id string, raw bool) ([]gitmail.Message, error) {
	message, err := box.Message(ctx, id)
	if err != nil {
		return nil, err
	}
	if raw {
		err = a.showBytes([]byte(message.Body))
	} else {
		err = a.show(view.NewMessage(message))
	}
	return []gitmail.Message{message}, err
}

// unlessReadOnly passes on a failure to mark what was shown, unless the caller
// may only read. The reader has the text, so that is only worth a note.
func (a *app) unlessReadOnly(err error) error {
	if errors.Is(err, gitmail.ErrNotAllowed) {
		a.note("it stays unread: %v", err)
		return nil
	}
	if errors.Is(err, gitmail.ErrReadOnly) {
		a.note("could not mark as read: the git directory is read-only; %s", view.NewFailure(err).Hint)
		return nil
	}
	return err
}
