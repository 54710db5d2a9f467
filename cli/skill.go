package cli

import (
	"github.com/spf13/cobra"

	"git-mail/cli/internal/view"
	"git-mail/skill"
)

func skillCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "skill",
		Short: "Print the page that teaches an agent to use git-mail",
		Long: "Print SKILL.md, in the Agent Skills format. " +
			"'git mail setup' installs it for the harnesses that it knows.",
		Example: "  git mail skill\n  git mail skill --reference",
		Args:    cobra.NoArgs,
	}
	reference := cmd.Flags().Bool("reference", false, "print the page on channels, requests, claims and dispatch")
	cmd.RunE = func(*cobra.Command, []string) error {
		if *reference {
			return a.show(view.SkillPage{Markdown: skill.Reference})
		}
		return a.show(view.SkillPage{Markdown: skill.Main})
	}
	return cmd
}
