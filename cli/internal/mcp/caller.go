package mcp

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"git-mail/gitmail"
	"git-mail/gitmail/session"
)

// otherHarness stands for any client that git-mail does not know.
const otherHarness session.Harness = "mcp"

// caller is what a request says of the session behind it.
type caller struct {
	harness session.Harness
	// thread comes with each of Codex's calls. For a subagent, root is its parent's.
	thread, root string
}

func harnessOf(client *sdk.Implementation) session.Harness {
	if client == nil {
		return otherHarness
	}
	for prefix, harness := range map[string]session.Harness{
		"claude-code": session.Claude, "codex": session.Codex, "gemini-cli": session.Gemini, "opencode": session.OpenCode,
	} {
		if strings.HasPrefix(strings.ToLower(client.Name), prefix) {
			return harness
		}
	}
	return otherHarness
}

func callerOf(request *sdk.CallToolRequest) caller {
	from := caller{harness: harnessOf(request.ClientInfo())}
	if from.thread, _ = request.Params.Meta["threadId"].(string); from.thread != "" {
		from.harness = session.Codex
		from.root, _ = request.Params.Meta["sessionId"].(string)
	}
	return from
}

// mayHaveHooks reports whether a hook may yet start the session: a harness
// starts its servers first.
func (c caller) mayHaveHooks() bool {
	return c.harness != otherHarness && c.harness != session.OpenCode
}

// mailboxOf also names the caller's session if it is one that no hook serves.
func (s *server) mailboxOf(ctx context.Context, store *gitmail.Store, from caller) (box *gitmail.Mailbox, unhooked session.Ref, err error) {
	if s.Actor != "" {
		box, err = store.Mailbox(s.Actor)
		return box, unhooked, err
	}
	live, unhooked, err := s.sessionOf(ctx, store, from)
	if err != nil {
		return nil, unhooked, err
	}
	if unhooked != (session.Ref{}) {
		// A heartbeat that fails is no reason to refuse the call.
		_ = live.Update(ctx, session.Activity{})
	}
	box, err = live.Mailbox()
	return box, unhooked, err
}

// inOwnWorkTree gives a mailbox in the worktree where its session now works, if
// that is not the server's. Paths in a call start there.
func (s *server) inOwnWorkTree(ctx context.Context, box *gitmail.Mailbox) *gitmail.Mailbox {
	here := box.Store().Repository()
	agent, err := box.Agent(ctx)
	if err != nil || s.Actor != "" || agent.WorkTree == "" || agent.WorkTree == here.WorkTree() {
		return nil
	}
	store, err := s.open(ctx, agent.WorkTree)
	if err != nil {
		return nil
	}
	if moved, err := store.Mailbox(box.Name()); err == nil && store.Repository().CommonDir() == here.CommonDir() {
		return moved
	}
	store.Close()
	return nil
}

// sessionOf gives the session that hooks have started for the caller. If there
// is none, it starts one that lasts as long as the server, and names it too.
func (s *server) sessionOf(ctx context.Context, store *gitmail.Store, from caller) (*session.Session, session.Ref, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	ref, started := s.own[from.thread]
	if live := session.Find(store, ref); started && live != nil {
		return live, ref, nil
	}
	// OpenCode has no hooks, so a session in its environment is an outer agent's.
	if from.harness != session.OpenCode {
		if live := session.Serving(store, session.Ref{Harness: from.harness, ID: from.thread}); live != nil {
			return live, session.Ref{}, nil
		}
	}
	// The session is this process's, not the client's, which may run a server for each of several agents.
	info := session.Info{Ref: cmp.Or(ref, from.newRef()), PID: os.Getpid()}
	if info.Cwd, _ = filepath.Abs(s.Dir); from.root != from.thread {
		info.ParentID = from.root
	}
	live, err := session.Start(ctx, store, info)
	if err == nil {
		s.own[from.thread] = info.Ref
	}
	return live, info.Ref, err
}

// newRef uses the harness's own id where that is known, so that the agent's
// shell acts as the same mailbox.
func (c caller) newRef() session.Ref {
	if c.harness == session.Claude {
		c.thread = os.Getenv("CLAUDE_CODE_SESSION_ID")
	}
	return session.Ref{Harness: c.harness, ID: cmp.Or(c.thread, rand.Text())}
}

func (s *server) endSessions(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.own) == 0 {
		return nil
	}
	store, err := s.open(ctx, s.Dir)
	if err != nil {
		// The worktree is gone. The sessions go offline with this process all the same.
		return nil
	}
	defer store.Close()
	for _, ref := range s.own {
		if live := session.Find(store, ref); live != nil {
			err = errors.Join(err, live.End(ctx, ""))
		}
	}
	return err
}
