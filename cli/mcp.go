package cli

import (
	"github.com/spf13/cobra"

	"git-mail/cli/internal/mcp"
)

func mcpCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "mcp",
		Short: "Serve the mail tools to an MCP client on stdin and stdout",
		Long: `Serve the Model Context Protocol, for a harness to start: 'git mail setup' lists
it in their settings. Each call acts as the session that makes it. A client that
has no hooks gets a session for as long as the server runs, and hears of new
mail in the tools' results. With --actor, every call acts as that mailbox.`,
		Example: "  git-mail mcp\n  git-mail mcp -C ~/src/app --actor desktop",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if isTerminal(a.stdin) {
				a.note("this server is for an MCP client to start, and now waits for one; Ctrl-D ends it")
			}
			options := mcp.Options{Version: buildVersion(), Dir: ".", Warn: a.warn, Actor: a.actor}
			return mcp.Serve(cmd.Context(), a.stdin, a.stdout, options)
		},
	}
}
