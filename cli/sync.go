package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"git-mail/cli/internal/view"
	"git-mail/gitmail"
)

func syncCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "sync [REMOTE]",
		Short: "Exchange mail with other clones through a git remote",
		Long: `Fetch, check, merge and push refs/agent-mail/*, and nothing else. REMOTE is the
name, URL or path of a bare repository; without it, mail.remote in git's config.
There is no default to origin: everyone who can read the remote can read all the
mail. A repository that holds only mail is best.

A sync never conflicts. A ref that fails the checks is named and skipped. Mail
from another clone is shown as such, and never has the user's authority.`,
		Example: `  git mail sync git@example.com:team/app-mail.git
  git config mail.remote git@example.com:team/app-mail.git
  git mail sync --follow`,
		Args: cobra.MaximumNArgs(1),
	}
	follow := cmd.Flags().Bool("follow", false, "keep syncing; as JSON, one line for each sync that moved something")
	var interval time.Duration
	addDuration(cmd, &interval, "interval", "with --follow, look at the remote this often (default 5s)")
	cmd.RunE = a.withStore(func(ctx context.Context, store *gitmail.Store, args []string) error {
		options := gitmail.SyncOptions{FirstSync: func(address string) {
			a.note("first sync with %s: everyone who can read that repository can read all the mail. One that holds only mail is best.", address)
		}}
		switch {
		case len(args) == 1 && args[0] == "":
			return errUsage.Errorf("the remote is empty")
		case len(args) == 1:
			options.Remote = args[0]
		}
		if *follow {
			return a.follow(ctx, store, options, interval)
		} else if cmd.Flags().Changed("interval") {
			return errUsage.Errorf("--interval needs --follow")
		}
		if isTerminal(a.stderr) {
			options.Progress = a.stderr
		}
		result, err := store.Sync(ctx, options)
		if err == nil {
			return a.print(view.NewSync(result))
		} else if result.Pulled > 0 && !a.json() {
			a.note("pulled %s before this failure.", view.Count(result.Pulled, "message"))
		}
		return err
	})
	return cmd
}

// follow prints the first sync, each that moves something, and each that ends a
// run of failures. Of such a run it reports each new cause once.
func (a *app) follow(ctx context.Context, store *gitmail.Store, options gitmail.SyncOptions, interval time.Duration) error {
	var failure error
	quiet := false
	for result, err := range store.Follow(ctx, options, interval) {
		// Only the error that ends the following comes without a remote.
		if result.Remote == "" {
			return err
		}
		if result.Moved() || err == nil && !quiet {
			if err := a.print(view.NewSync(result)); err != nil {
				return err
			}
		}
		if err != nil && (failure == nil || view.NewFailure(failure).Code != view.NewFailure(err).Code) {
			a.warn(err)
		}
		failure, quiet = err, err == nil
	}
	return nil
}
