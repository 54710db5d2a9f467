// Listcommands prints every command and flag as JSON. It is compiled against
// both the release and this checkout, so it may use only released names.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"git-mail/cli"
)

// listing has the fields of the check's type surface.
type listing struct {
	Offers  []string
	Demands map[string][]string
}

func main() {
	root := cli.Command()
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	root.InitDefaultVersionFlag()
	all := &listing{Demands: map[string][]string{}}
	all.addCommand(root)
	if err := json.NewEncoder(os.Stdout).Encode(all); err != nil {
		log.Fatal(err)
	}
}

func (l *listing) offer(format string, args ...any) {
	l.Offers = append(l.Offers, fmt.Sprintf(format, args...))
}

func (l *listing) addCommand(command *cobra.Command) {
	path := command.CommandPath()
	l.offer("%s is a command", path)
	l.Demands[path] = nil
	for _, alias := range command.Aliases {
		l.offer("%s has the alias %s", path, alias)
	}
	for count := range 4 {
		if command.ValidateArgs(slices.Repeat([]string{"word"}, count)) == nil {
			l.offer("%s takes %d arguments", path, count)
		}
	}
	command.InitDefaultHelpFlag()
	command.LocalFlags().VisitAll(func(flag *pflag.Flag) { l.addFlag(path, flag) })
	command.InheritedFlags().VisitAll(func(flag *pflag.Flag) { l.addFlag(path, flag) })
	for _, child := range command.Commands() {
		l.addCommand(child)
	}
}

func (l *listing) addFlag(path string, flag *pflag.Flag) {
	name := path + " --" + flag.Name
	l.offer("%s is a %s with the default %q", name, flag.Value.Type(), flag.DefValue)
	if flag.Shorthand != "" {
		l.offer("%s has the shorthand -%s", name, flag.Shorthand)
	}
	if flag.NoOptDefVal == "" {
		l.offer("%s takes the next word as its value", name)
	} else {
		l.offer("%s alone means %s", name, flag.NoOptDefVal)
	}
	if flag.Annotations[cobra.BashCompOneRequiredFlag] != nil {
		l.Demands[path] = append(l.Demands[path], "--"+flag.Name)
	}
}
