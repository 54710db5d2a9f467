package main

import (
	"cmp"
	"io"
	"path/filepath"
	"strings"

	"github.com/cpuguy83/go-md2man/v2/md2man"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// writeManPages writes a page for a command and for each one below it. Git
// answers `git mail --help` with git-mail(1).
func writeManPages(command *cobra.Command, share string) error {
	for _, child := range documented(command) {
		if err := writeManPages(child, share); err != nil {
			return err
		}
	}
	return writeFile(filepath.Join(share, "man", "man1", pageName(command)+".1"), func(w io.Writer) error {
		_, err := w.Write(md2man.Render([]byte(manPage(command))))
		return err
	})
}

// manPage gives a page in the Markdown that md2man reads.
func manPage(command *cobra.Command) string {
	page := `% "` + strings.ToUpper(pageName(command)) + `" "1" "" "git-mail" "git-mail manual"` + "\n"
	add := func(title, text string) {
		if text != "" {
			page += "\n# " + title + "\n" + text + "\n"
		}
	}
	synopsis := command.UseLine()
	if !command.Runnable() {
		synopsis = command.CommandPath() + " COMMAND [flags]"
	}
	add("NAME", pageName(command)+" - "+escape(command.Short))
	add("SYNOPSIS", escape(typed(synopsis)))
	add("DESCRIPTION", markdown(cmp.Or(command.Long, command.Short+".")))
	add("COMMANDS", commandList(command))
	add("OPTIONS", flagList(command.NonInheritedFlags()))
	add("COMMON OPTIONS", flagList(command.InheritedFlags()))
	add("EXAMPLES", examples(command))
	if command.HasParent() {
		add("SEE ALSO", "**"+pageName(command.Parent())+"**(1)")
	}
	return page
}

func commandList(parent *cobra.Command) string {
	list := ""
	ungrouped := &cobra.Group{}
	for _, group := range append([]*cobra.Group{ungrouped}, parent.Groups()...) {
		if group.Title != "" {
			list += "\n### " + strings.TrimSuffix(group.Title, ":") + "\n"
		}
		for _, command := range documented(parent) {
			if command.GroupID == group.ID {
				list += definition("**"+pageName(command)+"**(1)", command.Short)
			}
		}
	}
	return list
}

func flagList(flags *pflag.FlagSet) string {
	list := ""
	flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Hidden {
			return
		}
		value, usage := pflag.UnquoteUsage(flag)
		term := strings.TrimSpace("**--" + flag.Name + "** " + escape(value))
		if flag.Shorthand != "" {
			term = "**-" + flag.Shorthand + "**, " + term
		}
		list += definition(term, usage)
	})
	return list
}

func definition(term, text string) string { return "\n" + term + "\n: " + escape(text) + "\n" }
