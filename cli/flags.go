package cli

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"git-mail/cli/internal/when"
	"git-mail/gitmail"
)

// textLimit is how much of a list is shown as text unless --limit says otherwise.
const textLimit = 50

// pagingFlags is a list command's --limit.
type pagingFlags struct {
	cmd   *cobra.Command
	limit int
}

func addPaging(cmd *cobra.Command) *pagingFlags {
	p := &pagingFlags{cmd: cmd}
	cmd.Flags().IntVar(&p.limit, "limit", 0, "show at most `N`; 0 shows all (default 50 as text, all as JSON)")
	return p
}

func (p *pagingFlags) paging(a *app) gitmail.Paging {
	if a.json() || p.cmd.Flags().Changed("limit") {
		return gitmail.Paging{Limit: p.limit}
	}
	return gitmail.Paging{Limit: textLimit, Count: true}
}

// idFlags is --message. A command that has it takes ids as plain arguments too.
type idFlags struct{ ids []string }

func addMessageFlag(cmd *cobra.Command, usage string) *idFlags {
	f := &idFlags{}
	cmd.Flags().StringSliceVar(&f.ids, "message", nil, usage)
	return f
}

func (f *idFlags) all(args []string) ([]string, error) {
	var ids []string
	for _, list := range slices.Concat(f.ids, args) {
		for id := range strings.SplitSeq(list, ",") {
			// A quoted "$ids" is one argument. A blank one stays, to be refused.
			if several := strings.Fields(id); len(several) > 1 && allLookLikeIDs(several) {
				ids = append(ids, several...)
			} else {
				ids = append(ids, id)
			}
		}
	}
	if len(ids) == 0 {
		return nil, errUsage.Errorf("no message id was given").
			Hintf("'git mail inbox' lists the ids, and with --unread only the new ones; a shell drops an unquoted #id")
	}
	return ids, nil
}

// looksLikeID reports whether text is six or more hex digits.
func looksLikeID(text string) bool {
	return len(text) >= 6 && strings.Trim(strings.ToLower(text), "0123456789abcdef") == ""
}

func allLookLikeIDs(words []string) bool {
	return !slices.ContainsFunc(words, func(word string) bool { return !looksLikeID(word) })
}

func (f *idFlags) one(args []string) (string, error) {
	ids, err := f.all(args)
	if err != nil {
		return "", err
	}
	if len(ids) > 1 {
		return "", errUsage.Errorf("one message id is wanted, and %d were given", len(ids)).
			Hintf("run the command once for each")
	}
	return ids[0], nil
}

// parsedFlag is a flag whose text is turned into a value as it is set.
type parsedFlag[T any] struct {
	value *T
	kind  string
	parse func(string) (T, error)
}

func (f parsedFlag[T]) String() string { return "" }
func (f parsedFlag[T]) Type() string   { return f.kind }

func (f parsedFlag[T]) Set(text string) (err error) {
	*f.value, err = f.parse(text)
	return err
}

func addDuration(cmd *cobra.Command, value *time.Duration, name, usage string) {
	cmd.Flags().Var(parsedFlag[time.Duration]{value, "DURATION", when.Duration}, name, usage)
}

func addTime(cmd *cobra.Command, value *time.Time, name, usage string) {
	cmd.Flags().Var(parsedFlag[time.Time]{value, "TIME", when.Time}, name, usage)
}

// addOptional adds a flag that leaves value nil unless it is given.
func addOptional(cmd *cobra.Command, value **string, name, usage string) {
	parse := func(text string) (*string, error) { return &text, nil }
	cmd.Flags().Var(parsedFlag[*string]{value, "TEXT", parse}, name, usage)
}

// addOnce is like addOptional, but refuses a repeat, which would silently drop the first value.
func addOnce(cmd *cobra.Command, value **string, name, usage string) {
	cmd.Flags().Var(parsedFlag[*string]{value, "TEXT", func(text string) (*string, error) {
		if *value != nil {
			return nil, errors.New("it can be given only once")
		}
		return &text, nil
	}}, name, usage)
}

// addFolder adds a flag that names a folder.
func addFolder(cmd *cobra.Command, value *string, name, usage string) {
	cmd.Flags().Var(parsedFlag[string]{value, "TEXT", func(text string) (string, error) {
		switch text {
		case "":
			return "", errEmpty
		case "-":
			return "", errors.New("it names a folder; leave the flag out, or write ./- for a folder of that name")
		}
		return localPath(text), nil
	}}, name, usage)
}

// argumentOr gives an optional argument, or otherwise if it was left out.
func argumentOr(args []string, index int, otherwise string) string {
	if index < len(args) {
		return args[index]
	}
	return otherwise
}
