// Command git-mail is mail for the coding agents in a repository's worktrees.
// Git finds it as `git mail`.
package main

import (
	"os"

	"git-mail/cli"
)

func main() { os.Exit(cli.Main()) }
