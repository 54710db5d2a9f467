package web

import (
	"context"
	"crypto/sha256"
	"fmt"

	"git-mail/cli/internal/view"
	"git-mail/gitmail"
	"git-mail/gitmail/claim"
)

// overview is all that the page shows beside lists of mail.
type overview struct {
	Project  string `json:"project"`
	CanWrite bool   `json:"canWrite"`
	// Access says why the page cannot write, if it cannot.
	Access access `json:"access"`
	// Version changes whenever a ref moves.
	Version string `json:"version"`
	view.Needs
	Mailboxes []view.Backlog `json:"mailboxes"`
	Channels  []view.Channel `json:"channels"`
	Requests  []view.Request `json:"requests"`
	Claims    []view.Claim   `json:"claims"`
	// Sync is nil unless mail.remote is set.
	Sync *view.SyncState `json:"sync,omitempty"`
	// Retired names the mailboxes that are not among Mailboxes, and yet take mail.
	Retired         []string `json:"retired"`
	SuggestRetiring bool     `json:"suggestRetiring"`
	// Offline counts the mailboxes that no live session holds, the retired aside.
	Offline int `json:"offline"`
	// Brief says that the offline mailboxes, the channels and the version are left out.
	Brief bool `json:"brief,omitempty"`
}

const maxWaiting = 5

// overview reads no offline mailbox if it is brief.
func (s *Server) overview(ctx context.Context, brief bool) (overview, error) {
	granted := accessOf(ctx)
	o := overview{Project: s.store.Project(), CanWrite: granted == readWrite, Access: granted, Brief: brief}
	// The version is read first, so that it is never ahead of what it describes.
	parts := []func(context.Context, *overview) error{
		s.addVersion, s.addTeam, s.addRequests, s.addClaims,
	}
	for _, add := range parts {
		if err := add(ctx, &o); err != nil {
			return overview{}, err
		}
	}
	return o, nil
}

func (s *Server) addVersion(ctx context.Context, o *overview) error {
	if o.Brief {
		return nil
	}
	tips, err := s.store.Repository().List(ctx)
	o.Version = fmt.Sprintf("%.8x", sha256.Sum256(fmt.Append(nil, tips)))
	return s.store.Explain(err)
}

// addTeam adds what 'git mail overview' shows, the offline mailboxes and the channels.
func (s *Server) addTeam(ctx context.Context, o *overview) error {
	team, err := s.monitor.Overview(ctx, gitmail.OverviewQuery{Unread: maxWaiting, Offline: !o.Brief})
	shown := view.NewOverview(team)
	o.Needs = shown.Needs
	o.Mailboxes = shown.Agents
	o.Offline = shown.Offline
	o.Sync = shown.Sync
	o.Retired = append([]string{}, team.Retired...)
	o.SuggestRetiring = team.SuggestRetiring
	o.Channels = view.Each(team.Channels, view.NewChannel)
	return err
}

func (s *Server) addRequests(ctx context.Context, o *overview) error {
	open, err := s.store.OpenRequests(ctx)
	o.Requests = view.Each(open, view.NewRequest)
	return err
}

func (s *Server) addClaims(_ context.Context, o *overview) error {
	held, err := claim.List(s.store, claim.Paths{})
	o.Claims = view.Each(held, view.NewClaim)
	return err
}
