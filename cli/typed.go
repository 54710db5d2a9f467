package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// typedPart is a flag with its value, or a plain argument, as it stood on the command line.
type typedPart struct {
	// flag is nil for an argument.
	flag  *pflag.Flag
	value string
	// apart says that the value was the word after the flag.
	apart bool
}

// typedParts gives what cobra's parsing forgets: the order, and the repeats. It leaves out the command's own name.
func typedParts(command *cobra.Command, words []string) (parts []typedPart) {
	names := strings.Count(command.CommandPath(), " ")
	for i := 0; i < len(words) && words[i] != "--"; i++ {
		name, value, joined := strings.Cut(words[i], "=")
		flag := lookUpFlag(command, name)
		switch {
		case flag == nil && names > 0:
			names--
		case flag == nil:
			parts = append(parts, typedPart{value: words[i]})
		case joined || flag.NoOptDefVal != "" || i == len(words)-1:
			parts = append(parts, typedPart{flag: flag, value: value})
		default:
			i++
			parts = append(parts, typedPart{flag: flag, value: words[i], apart: true})
		}
	}
	return parts
}

// lookUpFlag gives the command's flag that is spelled so, with its dashes, or nil.
func lookUpFlag(command *cobra.Command, spelled string) *pflag.Flag {
	if name, isLong := strings.CutPrefix(spelled, "--"); isLong {
		return command.Flags().Lookup(name)
	}
	if len(spelled) == 2 && spelled[0] == '-' {
		return command.Flags().ShorthandLookup(spelled[1:])
	}
	return nil
}

// checkFlagValues refuses what cobra would quietly misread: a flag that takes the
// next flag for its value, and a second value that drops the first.
func checkFlagValues(command *cobra.Command, words []string) error {
	given := map[string]string{}
	for _, part := range typedParts(command, words) {
		if part.flag == nil {
			continue
		}
		name := part.flag.Name
		next, _, _ := strings.Cut(part.value, "=")
		isOneWord := len(strings.Fields(part.value)) == 1
		if part.apart && isOneWord && strings.HasPrefix(next, "--") && lookUpFlag(command, next) != nil {
			return errUsage.Errorf("--%s has no value, since %s follows it", name, next).
				Hintf("give it one; a shell drops an empty $variable without quotes. "+
					"If that is the value, write --%s=%.80s", name, part.value)
		}
		first, repeated := given[name]
		if repeated && first != part.value && looksRepeatable(part.flag) {
			return errUsage.Errorf("--%s was given twice, as %.80q and %.80q", name, first, part.value).
				Hintf("it takes one value here; give only that")
		}
		given[name] = part.value
	}
	return nil
}

// looksRepeatable reports whether a flag holds one value where a user may expect several to add up.
// Any other, such as --actor or --limit, can be given again to override an alias or a wrapper.
func looksRepeatable(flag *pflag.Flag) bool {
	_, isList := flag.Value.(pflag.SliceValue)
	names := []string{"subject", "to", "from", "channel", "role", "mailbox", "reply-to", "text", "batch"}
	return !isList && slices.Contains(names, flag.Name)
}
