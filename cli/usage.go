package cli

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// usageError words cobra's complaint about the command line, and names the spelling that was probably meant.
func usageError(command *cobra.Command, words []string, err error) error {
	if misread := checkFlagValues(command, words); misread != nil {
		return misread
	}
	complaint, suggested, _ := strings.Cut(err.Error(), "Did you mean this?")
	args := command.Flags().Args()
	// At the root, cobra looks for the command before it parses anything.
	var verb string
	if _, err := fmt.Sscanf(complaint, "unknown command %q", &verb); err == nil && !command.HasParent() {
		return unknownVerb(command, verb, strings.Fields(suggested))
	}
	if command.HasSubCommands() && len(args) > 0 {
		return unknownVerb(command, args[0], nil)
	}
	if missing, ok := errors.AsType[*pflag.NotExistError](err); ok {
		return unknownFlag(command, missing)
	}
	failure := errUsage.Errorf("%s", strings.Join(strings.Fields(complaint), " "))
	if _, ok := errors.AsType[*pflag.ValueRequiredError](err); ok {
		return failure.Hintf("give it a value; without quotes, a shell drops a #name and an empty $variable")
	}
	taken := argumentsTaken(command, args)
	if taken < len(args) {
		return strayArgument(command, words, args[taken])
	}
	return failure
}

// argumentsTaken gives how many of the first arguments the command accepts. If they are too few, it gives all.
func argumentsTaken(command *cobra.Command, args []string) int {
	for count := len(args); count >= 0; count-- {
		if command.ValidateArgs(args[:count]) == nil {
			return count
		}
	}
	return len(args)
}

// unknownVerb prefers a known habit to the commands that are only spelled alike.
func unknownVerb(parent *cobra.Command, verb string, alike []string) error {
	failure := errUsage.Errorf("unknown command %.80q for %q", verb, spelling(parent))
	typed := strings.ToLower(verb)
	if parent.HasParent() {
		typed = parent.Name() + ":" + typed
	}
	meant := verbHabits.lookUp(typed)
	switch {
	case len(meant) > 0:
		return failure.Hintf("use '%s'", strings.Join(meant, "' or '"))
	case parent.HasParent():
		var names []string
		for _, child := range parent.Commands() {
			names = append(names, child.Name())
		}
		return failure.Hintf("use one of: %s; see '%s -h'", strings.Join(names, ", "), spelling(parent))
	case len(alike) > 0:
		return failure.Hintf("did you mean %s?", strings.Join(alike, " or "))
	default:
		return failure.Hintf("'git mail help --all' lists the commands; to write to someone, use '%s'", sendForm)
	}
}

func unknownFlag(command *cobra.Command, missing *pflag.NotExistError) error {
	typed := "--" + missing.GetSpecifiedName()
	if letters := missing.GetSpecifiedShortnames(); letters != "" {
		typed, _, _ = strings.Cut("-"+letters, "=")
	}
	failure := errUsage.Errorf("unknown flag: %.80s", typed)
	if advice := flagAdvice.lookUp(command.Name() + typed); len(advice) > 0 {
		return failure.Hintf("%s", advice[0])
	}
	if strings.ContainsAny(typed, " \n") {
		return failure.Hintf("a flag and its value are two words, and an argument that starts with - goes after --")
	}
	var usages []string
	for _, flag := range flagsMeant(command, typed) {
		value, _ := pflag.UnquoteUsage(flag)
		usages = append(usages, strings.TrimSpace("--"+flag.Name+" "+value))
	}
	if len(usages) == 0 {
		return failure
	}
	return failure.Hintf("use %s", strings.Join(usages, " or "))
}

// flagsMeant gives the command's flags that an unknown one may stand for.
func flagsMeant(command *cobra.Command, typed string) (meant []*pflag.Flag) {
	bare := strings.ToLower(strings.TrimLeft(typed, "-"))
	if flag := command.Flags().Lookup(bare); flag != nil {
		return []*pflag.Flag{flag}
	}
	names := flagHabits.lookUp("--" + bare)
	if _, err := strconv.Atoi(bare); err == nil {
		names = []string{"limit"}
	} else if len(names) == 0 {
		// A letter may have its value joined to it, as in -n5.
		names = flagHabits.lookUp(fmt.Sprintf("%.2s", typed))
	}
	for _, name := range names {
		if flag := command.Flags().Lookup(name); flag != nil {
			meant = append(meant, flag)
		}
	}
	if len(meant) > 0 || len(bare) < 3 {
		return meant
	}
	command.Flags().VisitAll(func(flag *pflag.Flag) {
		isTypo := levenshtein.ComputeDistance(bare, flag.Name) <= min(2, len(flag.Name)/2)
		if isTypo || strings.HasPrefix(flag.Name, bare) {
			meant = append(meant, flag)
		}
	})
	return meant
}

// strayArgument refuses an argument that the command does not take.
func strayArgument(command *cobra.Command, words []string, stray string) error {
	parts := typedParts(command, words)
	var before typedPart
	if i := slices.Index(parts, typedPart{value: stray}); i > 0 {
		before = parts[i-1]
	}
	return errUsage.Errorf("unexpected argument %.80q", stray).Hintf("%s", strayHint(command, before, stray))
}

// strayHint says where an argument belongs, going by what stands before it.
func strayHint(command *cobra.Command, before typedPart, stray string) string {
	flags := command.Flags()
	var after string
	if before.flag != nil {
		after = before.flag.Name
	}
	lacksBody := flags.Lookup("body") != nil && !flags.Changed("body") && !flags.Changed("body-file")
	name, _, isPair := strings.Cut(stray, "=")
	// An editor or a chat may have made a dash of two hyphens.
	undashed := strings.TrimLeft(name, "–—")
	followsValue := before.apart && after != "actor" && after != "to"
	takesText := command.Name() == "search" || command.Name() == "compact"
	switch {
	case stray == "-" && lacksBody:
		return "read stdin with --body-file -"
	case (isPair || undashed != name) && flags.Lookup(undashed) != nil:
		return "write it as --" + undashed + ", with two hyphens"
	case after == "json" && strings.Contains(stray, ",") && flags.Lookup("body") == nil:
		return "--json takes no list of fields; pick them from its output"
	case after != "" && before.flag.NoOptDefVal != "" && (stray == "true" || stray == "false"):
		return "write --" + after + "=" + stray
	case lacksBody && after != "subject" && isFile(stray):
		return "send a file's text with --body-file FILE"
	case after == "attach" && isFile(stray):
		return "give --attach before each file"
	case (after == "to" || after == "cc") && !lacksBody && flags.Lookup("cc") != nil:
		return "put commas between names, and no spaces, as in --" + after + " theo,ada"
	case followsValue || takesText:
		return "put quotes around a value that has spaces; the form is '" + form(command) + "'"
	default:
		return "use '" + form(command) + "'"
	}
}

// form gives a command with a place for each thing that it is commonly given.
func form(command *cobra.Command) string {
	if known := argumentHabits.lookUp(command.Name()); len(known) > 0 {
		return known[0]
	}
	return spelling(command) + strings.TrimPrefix(command.Use, command.Name())
}

// spelling gives a command as the user types it.
func spelling(command *cobra.Command) string {
	return strings.Replace(command.CommandPath(), "git-mail", "git mail", 1)
}
