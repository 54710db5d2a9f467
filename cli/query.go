package cli

import (
	"context"

	"github.com/spf13/cobra"

	"git-mail/cli/internal/view"
	"git-mail/gitmail"
	"git-mail/gitmail/session"
)

func queryCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "query NAME [status|last-text]",
		Short: "See what an agent is doing, at no cost to it",
		Long: `Show what an agent's session has published: its state (the default), or the text
that ended its latest turn. No turn is started. The last text is kept on this
machine only.`,
		Example: "  git mail query theo status\n  git mail query theo last-text",
		Args:    cobra.RangeArgs(1, 2),
		RunE: a.withStore(func(ctx context.Context, store *gitmail.Store, args []string) error {
			what := argumentOr(args, 1, "status")
			if what != "status" && what != "last-text" {
				return errUsage.Errorf("%.80q cannot be queried: use status or last-text", what)
			}
			published, err := session.Query(ctx, store, args[0])
			if err != nil {
				return err
			}
			if what == "status" {
				return a.show(view.Identity{Agent: view.NewAgent(published.Agent)})
			}
			// A query needs no actor, but an agent's own text is not a peer's.
			if box, _, err := session.Identify(store, a.caller()); err == nil {
				a.reader = box.Name()
			}
			return a.show(view.NewLastText(published))
		}),
	}
}
