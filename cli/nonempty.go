package cli

import (
	"errors"

	"github.com/spf13/cobra"
)

var errEmpty = errors.New("give a value, or leave the flag out")

// addNonEmpty adds a flag that may be left out but not given empty. A script
// whose variable is unset must not silently widen a filter or lose a safeguard.
func addNonEmpty(cmd *cobra.Command, value *string, name, usage string) {
	cmd.Flags().Var(parsedFlag[string]{value, "TEXT", func(text string) (string, error) {
		if text == "" {
			return "", errEmpty
		}
		return text, nil
	}}, name, usage)
}
