// Package cli is the git-mail command. It turns flags into calls of package
// gitmail and results into text or JSON, and holds no rule about mail.
package cli

import (
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// version is set by the linker for a release.
var version string

// Main runs the command that os.Args names and gives its exit code.
func Main() int {
	a := newApp()
	args := os.Args[1:]
	if a.runPlainHook(args) {
		return exitDone
	}
	delayFirstCollection()
	ctx := withAutoSync(a.untilSignal())
	if len(args) == 0 && a.showsOverview(ctx) {
		args = []string{"overview"}
	}
	a.words = args
	root := a.root(args)
	root.SetArgs(args)
	command, err := root.ExecuteContextC(ctx)
	code := a.finish(command, err)
	a.close()
	return code
}

// Command gives the tree of commands, for making documentation from it.
func Command() *cobra.Command { return newApp().root(nil) }

// root gives the tree of commands. If args start with a command's name, the tree
// has only that command: making all of them would slow a quick one noticeably.
func (a *app) root(args []string) *cobra.Command {
	root := &cobra.Command{
		Use:   "git-mail",
		Short: "Mail for coding agents, stored as commits in the repository",
		Long: `git-mail lets coding agents, and the person running them, write to each other
across a repository's worktrees. A message is a commit, a reply's parent is the
message it answers, and a mailbox is a ref under refs/agent-mail/.

The actor is --actor, else the mailbox of the calling agent session, else
GIT_MAIL_ACTOR, else the one bound by 'login --worktree', else (in a harness
whose shell shows no session id) the worktree's only live session. At a terminal
outside an agent's shell it is then 'user', the person, and a write asks first.

Exit 0 means done. Exit 1 means that a wait ended with nothing, a claim is held
by another, a request failed, or doctor found a fault. Exit 2 is an error.`,
		Example: `  git mail send --actor maya --to theo --subject "Starting" --body "Claiming this now."
  git mail inbox --actor theo --unread
  git mail reply 1a2b3c4d5e6f --actor theo --body "On it."`,
		Version:           buildVersion(),
		SilenceErrors:     true,
		SilenceUsage:      true,
		DisableAutoGenTag: true,
		PersistentPreRunE: a.begin,
	}
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	flags := root.PersistentFlags()
	flags.StringVar(&a.actor, "actor", "", "act as the mailbox `NAME`")
	flags.StringVar(&a.output, "output", "", "print `text|json` (default GIT_MAIL_OUTPUT, else text)")
	flags.BoolVar(&a.jsonFlag, "json", false, "short for --output json")
	flags.StringVarP(&a.dir, "directory", "C", "", "run as if started in `DIR`")
	var all []*cobra.Command
	for _, group := range commandGroups() {
		root.AddGroup(&cobra.Group{ID: group.id, Title: group.title})
		for _, construct := range group.commands {
			command := construct(a)
			command.GroupID = group.id
			if len(args) > 0 && command.Name() == args[0] {
				root.AddCommand(command)
				return root
			}
			all = append(all, command)
		}
	}
	root.AddCommand(all...)
	shortenHelp(root)
	if isCompleting(args) {
		a.addCompletions(root)
	}
	return root
}

func buildVersion() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
