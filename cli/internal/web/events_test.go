package web

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"git-mail/gitmail"
	"git-mail/gitmail/claim"
	"git-mail/testdata/scratch"
)

// restedStamp dates the refs' files back, as if nothing had been written for a while.
func (s *site) restedStamp() string {
	earlier := time.Now().Add(-time.Minute)
	for _, name := range []string{"refs/agent-mail", "config"} {
		path := filepath.Join(s.repo.Dir, ".git", name)
		if info, err := os.Stat(path); err == nil && info.ModTime().After(earlier.Add(30*time.Second)) {
			require.NoError(s.t, os.Chtimes(path, earlier, earlier))
		}
	}
	stamp := s.stamp()
	require.NotEmpty(s.t, stamp)
	return stamp
}

// looksAgain reports whether a few signals of the watch have the page make a new overview.
func (s *site) looksAgain(stamp string, expires time.Time) bool {
	ctx, cancel := context.WithCancel(s.t.Context())
	defer cancel()
	changes := make(chan struct{})
	go func() {
		defer cancel()
		for range 3 {
			select {
			case changes <- struct{}{}:
			case <-ctx.Done():
			}
		}
	}()
	return s.awaitChange(ctx, changes, stamp, expires) == nil
}

func TestAnIdlePageLooksAgainOnlyAfterAChange(t *testing.T) {
	s := newSite(t)
	s.mail("maya", "theo", "Hello")
	later := time.Now().Add(time.Hour)
	assert.True(t, s.looksAgain(s.restedStamp(), time.Now().Add(-time.Second)), "once it has expired")
	for name, change := range map[string]func(){
		"mail":    func() { s.mail("maya", "eli", "Hello") },
		"git":     func() { s.repo.Git("update-ref", "-d", "refs/agent-mail/theo") },
		"session": func() { s.live("ada") },
		"claim": func() {
			paths := claim.Paths{Dir: s.repo.Dir, Names: []string{"a"}}
			_, err := claim.Take(t.Context(), s.box("maya"), paths, time.Hour)
			require.NoError(t, err)
		},
	} {
		stamp := s.restedStamp()
		assert.False(t, s.looksAgain(stamp, later), "before "+name)
		change()
		assert.True(t, s.looksAgain(stamp, later), "after "+name)
	}
}

func TestABriefOverviewComesFirstOnlyIfAskedForAndManyAreOffline(t *testing.T) {
	s := newSite(t)
	s.live("maya")
	s.mail("theo", "user", "Hello")
	assert.False(t, s.followAt("/api/events?brief=1")().Brief)

	var names []string
	for i := range briefFrom {
		names = append(names, fmt.Sprint("old", i))
	}
	_, err := s.box("maya").Send(t.Context(), gitmail.Draft{To: names, Body: "Text"})
	require.NoError(t, err)
	next := s.followAt("/api/events?brief=1")
	brief := next()
	assert.True(t, brief.Brief)
	require.Len(t, brief.Mailboxes, 1)
	assert.Equal(t, "maya", brief.Mailboxes[0].Actor)
	assert.Equal(t, briefFrom+1, brief.Offline)
	assert.Equal(t, 1, brief.NeedsYou)

	whole := next()
	assert.False(t, whole.Brief)
	assert.Len(t, whole.Mailboxes, briefFrom+2)
	assert.Equal(t, whole, s.follow()())
}

func TestOnlyWhatTimeDoesToOfflineMailboxesMayBeShownLater(t *testing.T) {
	var ahead atomic.Int64
	clock := func() time.Time { return time.Now().Add(time.Duration(ahead.Load())) }
	s := serve(t, scratch.New(t), Options{}, gitmail.WithClock(clock))
	s.live("maya")
	s.live("zara")
	var current latest
	// stalled keeps each overview for half an hour, as with very many offline mailboxes.
	stalled := func(later time.Duration) (names []string) {
		ahead.Add(int64(later))
		_, err := s.refresh(t.Context(), &current)
		require.NoError(t, err)
		if !current.keepUntil.After(clock()) {
			current.keepUntil = clock().Add(30 * time.Minute)
		}
		var o overview
		require.NoError(t, json.Unmarshal(current.line, &o))
		for _, mailbox := range o.Mailboxes {
			if mailbox.Stalled {
				names = append(names, mailbox.Actor)
			}
		}
		return names
	}
	s.mail("eli", "zara", "Hello")
	assert.Empty(t, stalled(0))
	assert.Equal(t, []string{"zara"}, stalled(11*time.Minute), "a live agent")

	s.mail("eli", "theo", "Hello")
	assert.Equal(t, []string{"zara"}, stalled(0))
	assert.Equal(t, []string{"zara"}, stalled(11*time.Minute), "the overview is kept")
	assert.Equal(t, []string{"zara", "theo"}, stalled(20*time.Minute), "but not for ever")

	_, err := s.box("theo").Register(t.Context(), gitmail.ProfileChange{Role: new("docs")})
	require.NoError(t, err)
	stalled(0)
	assert.Contains(t, string(current.line), `"role":"docs"`, "a ref has moved")
}
