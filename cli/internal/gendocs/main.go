// Gendocs makes the command reference, the man pages and the shell completions
// from the commands' help. It is a program of its own so that the binary does
// not carry the converters.
//
//	gendocs reference    prints docs/commands.md
//	gendocs share DIR    fills DIR as a prefix's share folder
package main

import (
	"errors"
	"fmt"
	"os"

	"git-mail/cli"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "gendocs:", err)
		os.Exit(2)
	}
}

func run(args []string) error {
	switch {
	case len(args) == 1 && args[0] == "reference":
		_, err := os.Stdout.WriteString(reference(cli.Command()))
		return err
	case len(args) == 2 && args[0] == "share":
		return errors.Join(writeManPages(cli.Command(), args[1]), writeCompletions(cli.Command(), args[1]))
	default:
		return errors.New("usage: gendocs reference | gendocs share DIR")
	}
}
