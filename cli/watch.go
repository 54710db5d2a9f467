package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"git-mail/cli/internal/view"
	"git-mail/cli/internal/when"
	"git-mail/gitmail"
	"git-mail/gitmail/session"
)

func watchCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "watch",
		Short: "Block until mail arrives, and print it",
		Long: `Block until mail for you arrives, then print it, oldest first, with a cursor.
Nothing is marked. If --timeout passes with no mail, stdout is empty and the exit
code is 1.

--after and --include-existing also deliver the unread backlog, so a loop of
watches, each given the last one's cursor, misses nothing. An empty --after is
the beginning, for the loop's first turn.`,
		Example: `  git mail watch --timeout 5m
  git mail watch --after "$cursor" --json
  git mail watch --include-existing --follow --json`,
		Args: cobra.NoArgs,
	}
	var query gitmail.WatchQuery
	addDuration(cmd, &query.Timeout, "timeout", "give up after this long (default never)")
	after := cmd.Flags().String("after", "", "start with the unread mail after `CURSOR|ID|TIME`")
	existing := cmd.Flags().Bool("include-existing", false, "start with all unread mail")
	follow := cmd.Flags().Bool("follow", false, "keep going; as JSON, one message a line")
	cmd.RunE = a.withMailbox(func(ctx context.Context, box *gitmail.Mailbox, _ []string) error {
		wantsBacklog := *existing || cmd.Flags().Changed("after")
		if wantsBacklog && *after == "" {
			query.After = gitmail.Beginning
		} else if err := setWatchStart(&query, *after); err != nil {
			return err
		}
		if err := a.noteMissing(ctx, box); err != nil {
			return err
		}
		return a.watch(ctx, box, query, *follow)
	})
	return cmd
}

// setWatchStart reads --after. Six or more hex digits are an id, even where
// they would pass for a duration.
func setWatchStart(query *gitmail.WatchQuery, after string) error {
	switch {
	case after == "":
	case gitmail.Cursor(after).Valid():
		query.After = gitmail.Cursor(after)
	case looksLikeID(after):
		query.AfterMessage = after
	default:
		start, err := when.Time(after)
		if err != nil {
			return errUsage.Errorf("--after %.80q is not a cursor, a message id or a time", after)
		}
		query.AfterTime = start
	}
	return nil
}

func (a *app) watch(ctx context.Context, box *gitmail.Mailbox, query gitmail.WatchQuery, follow bool) error {
	delivered := false
	for arrivals, err := range box.Watch(ctx, query) {
		switch {
		case delivered && errors.Is(err, gitmail.ErrTimeout):
			return nil
		case err != nil:
			return err
		case !follow:
			return a.show(view.Arrivals(arrivals))
		}
		for _, arrival := range arrivals {
			if err := a.show(view.NewArrival(arrival)); err != nil {
				return err
			}
		}
		delivered = true
	}
	return nil
}

func (a *app) noteMissing(ctx context.Context, box *gitmail.Mailbox) error {
	exists, err := box.Exists(ctx)
	if err == nil && !exists {
		a.note("there is no mailbox '%s' yet; waiting all the same.", box.Name())
	}
	return err
}

func waitCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "wait",
		Short: "Return as soon as there is unread mail",
		Long: `List your unread mail, oldest first, as soon as there is any. Nothing is marked.
If --timeout passes with none, stdout is empty and the exit code is 1.

A wait for certain mail also ends that way, early, if other mail needs you first,
or if those whom you wait for have gone. Stderr says which.`,
		Example: `  git mail wait
  git mail wait --new --from maya --timeout 10m
  git mail wait --reply-to 1a2b3c --all`,
		Args: cobra.NoArgs,
	}
	var query gitmail.WaitQuery
	addDuration(cmd, &query.Timeout, "timeout", "give up after this long (default 60s)")
	cmd.Flags().BoolVar(&query.New, "new", false, "ignore the mail that is already there")
	addNonEmpty(cmd, &query.From, "from", "only mail from `NAME`")
	addNonEmpty(cmd, &query.ReplyTo, "reply-to", "only replies to the message `ID`")
	cmd.Flags().BoolVar(&query.All, "all", false, "with --reply-to, wait for a reply from everyone in its To")
	addNonEmpty(cmd, &query.Channel, "channel", "wait for others' posts in the channel `PATH` instead")
	cmd.RunE = a.withMailbox(func(ctx context.Context, box *gitmail.Mailbox, _ []string) error {
		if err := a.noteMissing(ctx, box); err != nil {
			return err
		}
		messages, err := session.Wait(ctx, box, query)
		if err != nil {
			return err
		}
		return a.show(view.Rows(gitmail.Page[gitmail.Message]{Items: messages}))
	})
	return cmd
}
