package cli

import (
	"bufio"
	"context"
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"strings"

	"git-mail/cli/internal/view"
	"git-mail/gitmail"
)

// pagerCommand gives the pager that git would use here, or "" for none.
func (a *app) pagerCommand(ctx context.Context, store *gitmail.Store) string {
	if a.json() || !isTerminal(a.stdout) {
		return ""
	}
	out, _ := store.Repository().Porcelain(ctx, "var", "GIT_PAGER").Output()
	if pager := strings.TrimSpace(string(out)); pager != "cat" {
		return pager
	}
	return ""
}

// errPagerClosed means that the person has seen enough.
var errPagerClosed = errors.New("the pager has ended")

// paged lets produce show results in a pager, or on stdout if pager is empty.
func (a *app) paged(pager string, produce func(show func(view.Result) error) error) error {
	if pager == "" {
		return produce(a.print)
	}
	cmd := exec.Command("sh", "-c", pager)
	// These are git's defaults; a later value in the environment wins.
	cmd.Env = append([]string{"LESS=FRX", "LV=-c"}, os.Environ()...)
	cmd.Stdout, cmd.Stderr = a.stdout, a.stderr
	pipe, err := cmd.StdinPipe()
	if err != nil || cmd.Start() != nil {
		return produce(a.print)
	}
	// An interrupt is now the pager's. Were we to exit, it would fight the shell for the terminal.
	signal.Ignore(os.Interrupt)
	out := bufio.NewWriter(pipe)
	err = produce(func(result view.Result) error {
		if result.Text(view.NewText(out, a.colour())); out.Flush() != nil {
			return errPagerClosed
		}
		return nil
	})
	_ = pipe.Close()
	_ = cmd.Wait()
	const cannotExecute, notFound = 126, 127
	switch code := cmd.ProcessState.ExitCode(); {
	case code == cannotExecute || code == notFound:
		return gitmail.ErrInvalidInput.Errorf("cannot run the pager %q", pager).Hintf("set core.pager or GIT_PAGER, or run 'git --no-pager mail log'")
	case errors.Is(err, errPagerClosed):
		return nil
	default:
		return err
	}
}
