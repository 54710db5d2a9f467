package cli

import (
	"context"
	"errors"
	"strconv"

	"github.com/spf13/cobra"

	"git-mail/gitmail"
)

const (
	exitDone = 0
	// exitNo is an answer, not an error: nothing came, or what was asked for is refused.
	exitNo          = 1
	exitError       = 2
	exitInterrupted = 130
)

// errUsage is the code of arguments that make no sense.
const errUsage gitmail.Code = "usage"

// answeredNo ends a command with exit 1. Its cause, if any, is printed.
type answeredNo struct{ cause error }

func (n answeredNo) Error() string { return "the answer is no" }

// exitWith ends a command with that code, and prints nothing.
type exitWith int

func (e exitWith) Error() string { return "exit " + strconv.Itoa(int(e)) }

// neverFails annotates a command that reports a failure and still exits 0.
const neverFails = "never-fails"

// finish reports how a command ended and gives the exit code.
func (a *app) finish(command *cobra.Command, err error) int {
	if code, ok := errors.AsType[exitWith](err); ok {
		return int(code)
	}
	code := a.reportEnding(command, err)
	if _, ok := command.Annotations[neverFails]; ok {
		return exitDone
	}
	return code
}

// reportEnding prints the error, if any, and gives the exit code that goes with it.
func (a *app) reportEnding(command *cobra.Command, err error) int {
	var no answeredNo
	switch {
	case err == nil:
		return exitDone
	case errors.As(err, &no):
		if no.cause != nil {
			a.report(no.cause)
		}
		return exitNo
	case errors.Is(err, gitmail.ErrTimeout):
		a.report(err)
		return exitNo
	case errors.Is(err, context.Canceled) && !errors.Is(err, gitmail.ErrUnconfirmed):
		return a.reportInterrupt()
	case !a.began:
		// Parsing may have stopped short of the flag that asks for JSON.
		if asksForJSON(a.words) {
			a.jsonFlag = true
		}
		err = usageError(command, a.words, err)
	}
	var failure *gitmail.Error
	if errors.As(err, &failure) && failure.Code == errUsage && failure.Hint == "" {
		failure.Hint = "see '" + spelling(command) + " -h'"
	}
	a.report(err)
	return exitError
}

func asksForJSON(args []string) bool {
	for i, arg := range args {
		afterOutputFlag := i > 0 && args[i-1] == "--output"
		if arg == "--json" || arg == "--output=json" || afterOutputFlag && arg == "json" {
			return true
		}
	}
	return false
}
