package cli

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func withDescendants(command *cobra.Command) []*cobra.Command {
	all := []*cobra.Command{command}
	for _, child := range command.Commands() {
		all = append(all, withDescendants(child)...)
	}
	return all
}

func TestHabitsNameCommandsAndFlagsThatExist(t *testing.T) {
	root := Command()
	root.InitDefaultVersionFlag()
	longFlag := regexp.MustCompile(`--([a-z-]+)`)
	for _, row := range slices.Concat(verbHabits, pathHabits, argumentHabits) {
		command, rest, err := root.Find(strings.Fields(row.instead)[2:])
		require.NoError(t, err, row.instead)
		isSubcommand := len(rest) > 0 && regexp.MustCompile(`^[a-z]`).MatchString(rest[0])
		assert.False(t, isSubcommand, "no such subcommand: %s", row.instead)
		for _, named := range longFlag.FindAllStringSubmatch(row.instead, -1) {
			assert.NotNil(t, command.Flag(named[1]), row.instead)
		}
	}
	for _, row := range flagHabits {
		hasFlag := func(command *cobra.Command) bool { return command.Flag(row.instead) != nil }
		assert.True(t, slices.ContainsFunc(withDescendants(root), hasFlag), row.instead)
	}
}
