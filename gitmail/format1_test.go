package gitmail_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"git-mail/gitmail"
	"git-mail/testdata/scratch"
)

// testdata/stores/format-1.bundle is frozen: it stands for the mail in users'
// repositories. If a test here fails, mend the code, and never the bundle.

const (
	format1SealKey = "the seal key of the format-1 set"

	format1First  = "73a6c7531307"
	format1Reply  = "8ba0f710c7c3"
	format1Thanks = "bb8ad4131a57"
	format1User   = "2c462d0951a1"
	format1Copy   = "740896d47c4f"
)

func format1Repo(t *testing.T) *scratch.Repo {
	bundle, err := filepath.Abs("../testdata/stores/format-1.bundle")
	require.NoError(t, err)
	repo := scratch.New(t)
	repo.Git("fetch", "--quiet", bundle, "refs/agent-mail/*:refs/agent-mail/*")
	return repo
}

// openFormat1 fails the test if anything in the store is skipped as damaged.
func openFormat1(t *testing.T, repo *scratch.Repo, options ...gitmail.Option) *gitmail.Store {
	return openStore(t, repo, append(options, gitmail.WithWarnings(func(err error) { t.Error(err) }))...)
}

// outline gives each message's sender and subject, and its marks.
func outline(messages []gitmail.Message) []string {
	var lines []string
	for _, m := range messages {
		line := m.From + ": " + m.Subject
		if m.Read {
			line += " (read)"
		}
		if m.Archived {
			line += " (archived)"
		}
		lines = append(lines, line)
	}
	return lines
}

func TestFormat1OpensWhole(t *testing.T) {
	for name, way := range map[string]struct {
		backend string
		options []gitmail.Option
	}{
		"in-process":       {},
		"plumbing":         {backend: "git"},
		"without an index": {options: []gitmail.Option{gitmail.WithoutIndex()}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("GIT_MAIL_BACKEND", way.backend)
			store := openFormat1(t, format1Repo(t), way.options...)
			for _, check := range []func(*testing.T, *gitmail.Store){
				checkFormat1Inboxes, checkFormat1Message, checkFormat1Thread, checkFormat1Profiles,
				checkFormat1Channels, checkFormat1Requests, checkFormat1Copy,
			} {
				check(t, store)
			}
		})
	}
}

func checkFormat1Inboxes(t *testing.T, store *gitmail.Store) {
	const subject = "[app-1a2] Starting ✓"
	for name, want := range map[string][]string{
		"maya": {"ravi@api: From afar", "theo: Answered", "user: Approved", "theo: " + subject + " (read)"},
		"theo": {"maya: Later (read)", "maya: Answered", "maya: Refused", "maya: " + subject, "maya: " + subject + " (read)"},
		// Two histories were merged. They marked the reply read and unread at one Seq.
		"eli":  {"theo: Here", "maya: There", "theo: " + subject, "maya: " + subject + " (archived)"},
		"nia":  {"theo: " + subject, "maya: " + subject},
		"user": nil,
	} {
		inbox, err := openMailbox(t, store, name).Inbox(t.Context(), gitmail.InboxQuery{All: true})
		require.NoError(t, err)
		assert.Equal(t, want, outline(inbox.Items), name)
	}
}

func checkFormat1Message(t *testing.T, store *gitmail.Store) {
	m, err := openMailbox(t, store, "eli").Message(t.Context(), format1First)
	require.NoError(t, err)
	assert.Equal(t, "\n  Claiming this.\r\n\n# ------------------------ >8 ------------------------\n\nTo: user\n", m.Body)
	assert.Equal(t, []string{"theo"}, m.To)
	assert.Equal(t, []string{"eli", "nia"}, m.Cc)
	assert.Equal(t, time.Date(2026, 1, 1, 9, 0, 0, 0, time.UTC), m.CreatedAt)
	assert.Equal(t, gitmail.Notify, m.Wake)
	assert.Equal(t, "main 005c28032f4a0aaf6a49d84bc138e44209e49046", m.Branch+" "+m.Head)
	files := map[string]string{}
	for _, attachment := range m.Attachments {
		data, err := store.ReadAttachment(t.Context(), attachment)
		require.NoError(t, err)
		files[attachment.Name] = string(data)
	}
	assert.Equal(t, map[string]string{"plan.md": "# Plan\n", "données.bin": "\x00\xff\n"}, files)
}

func checkFormat1Thread(t *testing.T, store *gitmail.Store) {
	thread, err := openMailbox(t, store, "theo").Thread(t.Context(), format1Thanks)
	require.NoError(t, err)
	require.NoError(t, store.AddReactions(t.Context(), thread))
	require.Len(t, thread, 3, "a signal of an unknown kind is not mail")
	for i, parent := range []string{"", format1First, format1Reply} {
		assert.Equal(t, parent, thread[i].InReplyTo)
		assert.Equal(t, format1First, thread[i].ThreadID)
	}
	assert.Equal(t, []gitmail.Reaction{{Emoji: "👍", From: []string{"maya"}, Synced: []string{"maya"}}},
		thread[1].Reactions)
}

func checkFormat1Profiles(t *testing.T, store *gitmail.Store) {
	for name, want := range map[string][]any{
		"maya": {"Maya Ñ", "lead", "Parser", true, true},
		"eli":  {"", "tester", "Merging", true, false},
		"theo": {"", "", "", true, true},
		"nia":  {"", "", "", false, true},
	} {
		a, err := openMailbox(t, store, name).Agent(t.Context())
		require.NoError(t, err)
		assert.Equal(t, want, []any{a.Alias, a.Role, a.Title, a.Registered, a.Discoverable}, name)
	}
	reminder, _, err := openMailbox(t, store, "maya").Reminder(t.Context())
	require.NoError(t, err)
	assert.EqualValues(t, "15", reminder)
}

func checkFormat1Channels(t *testing.T, store *gitmail.Store) {
	theo := openMailbox(t, store, "theo")
	channels, err := theo.Channels(t.Context(), "")
	require.NoError(t, err)
	assert.Equal(t, []gitmail.Channel{
		{Path: "build", Description: "Builds", Members: []string{"maya"}},
		{
			Path:        "build/api",
			Description: "The API's builds",
			Members:     []string{"maya", "theo"},
			Posts:       2,
			Joined:      true,
			Unread:      1,
		},
	}, channels)
	posts, err := theo.Posts(t.Context(), "build/api", gitmail.PostsQuery{})
	require.NoError(t, err)
	assert.Equal(t, []string{"maya: Red (read)", "maya: Green"}, outline(posts.Items))
}

func checkFormat1Requests(t *testing.T, store *gitmail.Store) {
	requests, err := openMailbox(t, store, "maya").Requests(t.Context())
	require.NoError(t, err)
	var got [][]string
	for _, r := range requests {
		got = append(got, []string{string(r.Kind), r.To, string(r.State), string(r.Reason), r.Answer})
	}
	assert.Equal(t, [][]string{
		{"compact", "theo", "failed", "error", "no room"},
		{"ask", "theo", "answered", "", "8080"},
		{"ask", "theo", "failed", "offline", ""},
	}, got)
}

func checkFormat1Copy(t *testing.T, store *gitmail.Store) {
	m, err := openMailbox(t, store, "maya").Message(t.Context(), format1Copy)
	require.NoError(t, err)
	assert.Equal(t, "copy", m.Kind)
	assert.Equal(t, "0123456789abcdef0123456789abcdef01234567", m.Trailer("Origin"))
}

func TestFormat1SealsVerifyOnlyWithTheirKey(t *testing.T) {
	repo := format1Repo(t)
	fromUser := func() bool {
		m, err := openMailbox(t, openFormat1(t, repo), "maya").Message(t.Context(), format1User)
		require.NoError(t, err)
		return m.FromUser()
	}
	assert.False(t, fromUser())
	state := filepath.Join(repo.Dir, ".git", "agent-mail")
	require.NoError(t, os.MkdirAll(state, 0o755))
	require.NoError(t, os.WriteFile(filepath.Join(state, "seal.key"), []byte(format1SealKey), 0o600))
	assert.True(t, fromUser())
}

func TestFormat1CanBeWrittenToAndKeepsWhatIsUnknown(t *testing.T) {
	repo := format1Repo(t)
	store := openFormat1(t, repo)
	theo := openMailbox(t, store, "theo")
	before := repo.Git("rev-parse", "refs/agent-mail/theo")

	retry, err := openMailbox(t, store, "maya").Send(t.Context(), gitmail.Draft{
		To: []string{"theo"}, Body: "Again", Key: "start",
	})
	require.NoError(t, err)
	assert.Equal(t, format1First, retry.ID)

	reply, err := theo.Reply(t.Context(), format1Thanks, gitmail.ReplyAll, gitmail.Draft{Body: "Done."})
	require.NoError(t, err)
	assert.Equal(t, format1First, reply.ThreadID)
	_, err = theo.Mark(t.Context(), gitmail.MarkRead, format1Thanks)
	require.NoError(t, err)
	_, err = theo.Register(t.Context(), gitmail.ProfileChange{Role: new("reviewer")})
	require.NoError(t, err)

	assert.Contains(t, strings.Fields(repo.Git("rev-list", "--first-parent", "refs/agent-mail/theo")), before)
	assert.Contains(t, repo.Git("show", "refs/agent-mail/theo:profile.json"), `"value":{"cats":2}`)
	assert.Equal(t, "one", repo.Git("show", "refs/agent-mail/theo:pins"))
	repo.Fsck()
}
