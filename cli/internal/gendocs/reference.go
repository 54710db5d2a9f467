package main

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// reference gives one Markdown page on all commands, in the groups of the help.
func reference(root *cobra.Command) string {
	var index, sections strings.Builder
	for _, group := range root.Groups() {
		title := strings.TrimSuffix(group.Title, ":")
		var links []string
		sections.WriteString("\n## " + title + "\n")
		for _, command := range documented(root) {
			if command.GroupID == group.ID {
				links = append(links, "["+command.Name()+"](#"+pageName(command)+")")
				sections.WriteString(section(command))
			}
		}
		index.WriteString("| " + title + " | " + strings.Join(links, ", ") + " |\n")
	}
	return "# Commands\n\n<!-- Made from the commands' help by `make docs`. -->\n\n" + markdown(root.Long) +
		"\n\n| Group | Commands |\n|---|---|\n" + index.String() +
		"\nEvery command takes these flags:\n" + fenced("text", root.PersistentFlags().FlagUsages()) + sections.String()
}

// documented gives the subcommands that the help lists.
func documented(parent *cobra.Command) []*cobra.Command {
	hidden := func(c *cobra.Command) bool { return !c.IsAvailableCommand() }
	return slices.DeleteFunc(slices.Clone(parent.Commands()), hidden)
}

// section describes a command and those below it.
func section(command *cobra.Command) string {
	text := "\n### " + typed(command.CommandPath()) + "\n\n" + markdown(cmp.Or(command.Long, command.Short+".")) + "\n"
	if command.Runnable() {
		text += fenced("text", typed(command.UseLine())+"\n"+command.NonInheritedFlags().FlagUsages())
	}
	text += examples(command)
	for _, child := range documented(command) {
		text += section(child)
	}
	return text
}

func examples(command *cobra.Command) string {
	if command.Example == "" {
		return ""
	}
	return fenced("sh", strings.TrimPrefix(strings.ReplaceAll(command.Example, "\n  ", "\n"), "  "))
}

func pageName(command *cobra.Command) string {
	return strings.ReplaceAll(command.CommandPath(), " ", "-")
}

// typed gives a command as the user types it.
func typed(path string) string { return strings.Replace(path, "git-mail", "git mail", 1) }

func fenced(language, text string) string {
	return "\n```" + language + "\n" + strings.TrimRight(text, "\n") + "\n```\n"
}

// markdown keeps help text as it was written: an indented paragraph keeps its
// layout, and nothing in the others is taken for markup.
func markdown(help string) string {
	paragraphs := strings.Split(help, "\n\n")
	for i, paragraph := range paragraphs {
		if strings.HasPrefix(paragraph, " ") || strings.Contains(paragraph, "\n ") {
			paragraphs[i] = strings.Trim(fenced("text", paragraph), "\n")
		} else {
			paragraphs[i] = escape(paragraph)
		}
	}
	return strings.Join(paragraphs, "\n\n")
}

// escape keeps Markdown from taking any of text for markup.
func escape(text string) string {
	return strings.NewReplacer(
		`\`, `\\`,
		"*", `\*`,
		"<", `\<`,
		"[", `\[`,
		"`", "\\`",
		"~", `\~`,
		"\n#", "\n\\#",
	).Replace(text)
}
