package cli

import (
	"context"

	"github.com/spf13/cobra"

	"git-mail/cli/internal/view"
	"git-mail/gitmail"
)

func init() { addCommands(groupPeople, agentsCommand) }

// audienceFlags pick agents, for a listing or a broadcast.
type audienceFlags struct {
	gitmail.AgentQuery
	scope string
}

func addAudience(cmd *cobra.Command) *audienceFlags {
	f := &audienceFlags{}
	cmd.Flags().StringVar(&f.Role, "role", "", "only agents with this `ROLE`")
	cmd.Flags().BoolVar(&f.Live, "live", false, "only agents whose session is running")
	cmd.Flags().StringVar(&f.scope, "scope", "project", "only agents within this `cwd|worktree|project`")
	return f
}

func (f *audienceFlags) query(store *gitmail.Store) (gitmail.AgentQuery, error) {
	return store.Within(gitmail.Scope(f.scope), ".", f.AgentQuery)
}

func agentsCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "agents",
		Short:   "List the mailboxes, and who is live",
		Example: "  git mail agents\n  git mail agents --live --role reviewer --json",
		Args:    cobra.NoArgs,
	}
	audience := addAudience(cmd)
	cmd.Flags().BoolVar(&audience.Foreground, "foreground", false, "leave out subagents")
	cmd.Flags().BoolVar(&audience.Subagents, "subagents", false, "only subagents")
	cmd.MarkFlagsMutuallyExclusive("foreground", "subagents")
	cmd.RunE = a.withStore(func(ctx context.Context, store *gitmail.Store, _ []string) error {
		query, err := audience.query(store)
		if err != nil {
			return err
		}
		agents, err := store.Agents(ctx, query)
		if err != nil {
			return err
		}
		return a.print(view.Agents(agents))
	})
	return cmd
}
