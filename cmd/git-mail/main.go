// Both settings turn off work at start-up that only a long-lived server gains from.
//go:debug updatemaxprocs=0
//go:debug decoratemappings=0

// Command git-mail is mail for the coding agents in a repository's worktrees.
// Git finds it as `git mail`.
package main

import (
	"os"

	"git-mail/cli"
)

func main() { os.Exit(cli.Main()) }
