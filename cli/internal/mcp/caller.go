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

	"git-mail/cli/internal/autoretire"
	"git-mail/cli/internal/harness"
	"git-mail/gitmail"
	"git-mail/gitmail/session"
)

// otherHarness stands for any client that git-mail does not know.
const otherHarness session.Harness = "mcp"

// caller is what a request says of the session behind it.
type caller struct {
	// harness is nil for a client that git-mail does not know.
	harness *harness.Harness
	// sessionID is set if the harness names the session in each call.
	sessionID string
	// parentID is set as well if that session is a subagent.
	parentID string
	// callID is set if the harness's hooks know the call by it, and so tell which subagent made it.
	callID string
}

// harnessOf recognises a harness by the name that it gives as a client, or gives nil.
func harnessOf(client *sdk.Implementation) *harness.Harness {
	if client == nil {
		return nil
	}
	name := strings.ToLower(client.Name)
	for _, h := range harness.All() {
		if h.Client.Prefix != "" && strings.HasPrefix(name, h.Client.Prefix) {
			return h
		}
	}
	return nil
}

// callerOf goes by the session id in a call, if there is one, and otherwise by the client's name.
func callerOf(request *sdk.CallToolRequest) caller {
	for _, h := range harness.All() {
		sessionID, _ := request.Params.Meta[h.Client.SessionKey].(string)
		if h.Client.SessionKey == "" || sessionID == "" {
			continue
		}
		from := caller{harness: h, sessionID: sessionID}
		// A session that is no subagent gives its own id here.
		parentID, _ := request.Params.Meta[h.Client.ParentKey].(string)
		if parentID != sessionID {
			from.parentID = parentID
		}
		return from
	}
	from := caller{harness: harnessOf(request.ClientInfo())}
	if from.harness != nil {
		from.callID, _ = request.Params.Meta[from.harness.Client.CallKey].(string)
	}
	return from
}

func (c caller) harnessName() session.Harness {
	if c.harness == nil {
		return otherHarness
	}
	return session.Harness(c.harness.Name)
}

// mcpOnly reports whether it is known that no hook starts the caller's sessions.
func (c caller) mcpOnly() bool { return c.harness != nil && c.harness.Identity.MCPOnly }

// mayHaveHooks reports whether a hook may yet start the session. A harness
// starts its MCP servers before it runs any hook.
func (c caller) mayHaveHooks() bool { return c.harness != nil && !c.mcpOnly() }

// mailboxOf gives the mailbox that a call acts as. If no hook serves the
// caller's session, unhooked names it, and the server must give it its notices.
func (s *server) mailboxOf(
	ctx context.Context, store *gitmail.Store, from caller,
) (box *gitmail.Mailbox, unhooked session.Ref, err error) {
	if s.Actor != "" {
		box, err = store.Mailbox(s.Actor)
		return box, session.Ref{}, err
	}
	live, unhooked, err := s.sessionOf(ctx, store, from)
	if err != nil {
		return nil, session.Ref{}, err
	}
	if unhooked != (session.Ref{}) {
		// A heartbeat that fails is no reason to refuse the call.
		_ = live.Update(ctx, session.Activity{})
	}
	box, err = live.Mailbox()
	return box, unhooked, err
}

// inOwnWorkTree opens a mailbox again in the worktree where its session now
// works, so that the paths in a call start there. The caller must close its
// store. It gives nil if that is the server's worktree, or cannot be opened.
func (s *server) inOwnWorkTree(ctx context.Context, box *gitmail.Mailbox, warn func(error)) *gitmail.Mailbox {
	here := box.Store().Repository()
	agent, err := box.BriefAgent(ctx)
	worksElsewhere := err == nil && agent.WorkTree != "" && agent.WorkTree != here.WorkTree()
	if s.Actor != "" || !worksElsewhere {
		return nil
	}
	store, err := s.open(ctx, agent.WorkTree, warn)
	if err != nil {
		return nil
	}
	moved, err := store.Mailbox(box.Name())
	sameRepository := store.Repository().CommonDir() == here.CommonDir()
	if err != nil || !sameRepository {
		store.Close()
		return nil
	}
	return moved
}

// sessionOf gives the session that hooks have started for the caller. If there
// is none, it starts one that lasts as long as the server, and unhooked names it.
func (s *server) sessionOf(
	ctx context.Context, store *gitmail.Store, from caller,
) (live *session.Session, unhooked session.Ref, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	ref, started := s.own[from.sessionID]
	if started {
		live = session.Find(store, ref)
		if live != nil {
			return live, ref, nil
		}
	}
	// If the harness has no hooks, any session in its environment is that of the agent who started it.
	if !from.mcpOnly() {
		live = session.Serving(store, session.Ref{Harness: from.harnessName(), ID: from.sessionID})
		if live != nil {
			return live.Maker(from.callID), session.Ref{}, nil
		}
	}
	// The session ends with this process rather than with the client, which may run a server for each agent.
	info := session.Info{Ref: cmp.Or(ref, from.newRef()), PID: os.Getpid(), ParentID: from.parentID}
	info.Cwd, _ = filepath.Abs(s.Dir)
	live, err = session.Start(ctx, store, info)
	if err == nil {
		s.own[from.sessionID] = info.Ref
		autoretire.StartIfDue(store)
		if live.NeedsKeeping() {
			s.keeping.Go(func() { s.keep(info.Ref) })
		}
	}
	return live, info.Ref, err
}

// keep shows that the server is running, for as long as it has a session.
func (s *server) keep(ref session.Ref) {
	store, err := s.open(s.lifetime, s.Dir)
	if err != nil {
		return
	}
	defer store.Close()
	if live := session.Find(store, ref); live != nil {
		// Without it, only a death that cannot be seen is noticed later.
		_ = live.Keep(s.lifetime)
	}
}

// newRef uses the harness's own id where that is known, so that the agent's
// shell acts as the same mailbox.
func (c caller) newRef() session.Ref {
	id := c.sessionID
	if c.harness != nil && c.harness.Client.IDVariable != "" {
		id = os.Getenv(c.harness.Client.IDVariable)
	}
	return session.Ref{Harness: c.harnessName(), ID: cmp.Or(id, rand.Text())}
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
