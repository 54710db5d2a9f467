package main

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
)

// gitBash is the function that git's own completion calls for `git mail <TAB>`.
const gitBash = `
_git_mail()
{
    local start=${__git_cmd_idx:-1}
    __gitcomp_nl "$(git-mail __completeNoDesc "${words[@]:start+1:cword-start}" 2>/dev/null | grep -v '^:')"
}
`

// writeCompletions writes each shell's script where that shell looks for it.
// Fish passes `git mail` on to git-mail's completion by itself.
func writeCompletions(root *cobra.Command, share string) error {
	bash := func(w io.Writer) error { return bashScript(root, w) }
	zsh := func(w io.Writer) error { return zshScript(root, w) }
	fish := func(w io.Writer) error { return root.GenFishCompletion(w, true) }
	return errors.Join(
		writeFile(filepath.Join(share, "bash-completion", "completions", "git-mail"), bash),
		writeFile(filepath.Join(share, "zsh", "site-functions", "_git-mail"), zsh),
		writeFile(filepath.Join(share, "fish", "vendor_completions.d", "git-mail.fish"), fish),
	)
}

func bashScript(root *cobra.Command, w io.Writer) error {
	if err := root.GenBashCompletionV2(w, true); err != nil {
		return err
	}
	_, err := io.WriteString(w, gitBash)
	return err
}

// zshScript changes cobra's script to ask git-mail for the candidates. Cobra's
// runs the line's first word, and under zsh's git completion that word is
// "mail", which is another program.
func zshScript(root *cobra.Command, w io.Writer) error {
	var script strings.Builder
	if err := root.GenZshCompletion(&script); err != nil {
		return err
	}
	before, after, found := strings.Cut(script.String(), "${words[1]} __complete")
	if !found {
		return errors.New("cobra's zsh script no longer runs ${words[1]}")
	}
	head, rest, _ := strings.Cut(before, "\n")
	_, err := io.WriteString(w, head+"\n#description mail for coding agents\n"+rest+"git-mail __complete"+after)
	return err
}

func writeFile(path string, write func(io.Writer) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	writeErr := write(file)
	return errors.Join(writeErr, file.Close())
}
