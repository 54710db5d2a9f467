package cli

import (
	"context"
	"io"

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
		Example: "  git mail read 1a2b3c\n  git mail read 1a2b3c --thread --peek\n  git mail read 1a2b3c --raw > plan.md",
	}
	id := addMessageFlag(cmd, "the `ID` of the message")
	thread := cmd.Flags().Bool("thread", false, "show your messages in its thread and what led up to them, oldest first")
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
	return messages, a.print(view.Messages(messages))
}

func (a *app) showMessage(ctx context.Context, box *gitmail.Mailbox, id string, raw bool) ([]gitmail.Message, error) {
	message, err := box.Message(ctx, id)
	switch {
	case err != nil:
	case raw:
		err = a.printBytes([]byte(message.Body))
	default:
		err = a.print(view.NewMessage(message))
	}
	return []gitmail.Message{message}, err
}

// printBytes writes someone's bytes as they are, except to a terminal, which could obey them.
func (a *app) printBytes(data []byte) (err error) {
	if isTerminal(a.stdout) {
		_, err = io.WriteString(a.stdout, view.Block(string(data)))
	} else {
		_, err = a.stdout.Write(data)
	}
	return err
}
