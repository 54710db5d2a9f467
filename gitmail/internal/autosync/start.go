package autosync

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"time"

	"git-mail/gitmail/internal/ledger"
	"git-mail/gitmail/internal/peers"
	"git-mail/gitmail/internal/shell"
	"git-mail/refs"
)

const (
	// lookAgain is how often a process that lasts makes sure of the follower, which may have been killed.
	lookAgain = 10 * time.Second
)

// Command gives the command that runs an automatic follower in its working directory.
type Command func() (*exec.Cmd, error)

// Starter starts a follower when one is wanted and none runs. A nil Starter does nothing.
type Starter struct {
	ledger  *ledger.Ledger
	repo    *refs.Repo
	command Command
	stop    func()
}

// NewStarter gives nil, and touches no file, unless mail.autoSync is on.
func NewStarter(l *ledger.Ledger, command Command) *Starter {
	// Codex says so when its sandbox has no network. Its hooks run outside, and start the follower.
	if command == nil || AutoRemote(l.Repo) == "" || os.Getenv("CODEX_SANDBOX_NETWORK_DISABLED") == "1" {
		return nil
	}
	s := &Starter{ledger: l, repo: l.Repo, command: command}
	s.stop = repeat(lookAgain, func(ctx context.Context) { s.ensureAsNowSet(ctx) })
	return s
}

// Close makes sure of the follower once more, after all that the process has written.
func (s *Starter) Close() {
	if s != nil {
		s.stop()
		s.Ensure(context.Background())
	}
}

// Ensure does not wait for the follower. If one leads, it costs one look at that one's beacon.
func (s *Starter) Ensure(ctx context.Context) {
	if s == nil {
		return
	}
	wrote := s.ledger.Wrote.Swap(false)
	if isCovered(s.repo) {
		return
	}
	if err := s.startIfWanted(ctx, s.repo, wrote); err != nil {
		s.ledger.Skip(fmt.Errorf("mail.autoSync could not start its follower: %w", err))
	}
}

// ensureAsNowSet is for a process that has lasted, so that the setting may have
// been turned off. It reports false if no follower runs though one may be wanted.
func (s *Starter) ensureAsNowSet(ctx context.Context) bool {
	wrote := s.ledger.Wrote.Swap(false)
	if isCovered(s.repo) {
		return true
	}
	now, err := reopen(ctx, s.repo)
	if err != nil {
		return false
	}
	defer now.Close()
	// Close reports a failure that lasts.
	return AutoRemote(now) != "" && s.startIfWanted(ctx, now, wrote) == nil
}

func (s *Starter) startIfWanted(ctx context.Context, repo *refs.Repo, wrote bool) error {
	if !isWanted(ctx, repo, wrote) {
		return nil
	}
	cmd, err := s.command()
	if err != nil {
		return err
	}
	cmd.Dir = home(repo)
	cmd.Env = slices.DeleteFunc(cmd.Environ(), shell.BelongsToCaller)
	// An editor's terminal sets this to a program that opens a dialog. Empty, it also overrides core.askPass.
	cmd.Env = append(cmd.Env, "GIT_ASKPASS=")
	refs.Detach(cmd)
	if err := cmd.Start(); err != nil {
		return err
	}
	go func() { _ = cmd.Wait() }()
	return nil
}

// isWanted goes by the refs, unless this process wrote to them. So any command makes
// up for one that was killed, or that could not reach the network.
func isWanted(ctx context.Context, repo *refs.Repo, wrote bool) bool {
	remote := AutoRemote(repo)
	if remote == "" {
		return false
	}
	record := RecordOf(repo, remote)
	if wrote || IsAttended(repo) || record.owesPoll(time.Now()) || peers.SeemsLive(repo) {
		return true
	}
	moved, _, _ := record.Moved(ctx)
	return len(moved) > 0
}
