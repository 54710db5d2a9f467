package gitmail_test

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"git-mail/gitmail"
	"git-mail/refs"
	"git-mail/testdata/scratch"
)

func errorOf[T any](_ T, err error) error { return err }

func noteTo(names ...string) gitmail.Draft { return gitmail.Draft{To: names, Body: "A note."} }

func assertExplained(t *testing.T, code gitmail.Code, err error) {
	t.Helper()
	failure, ok := errors.AsType[*gitmail.Error](err)
	require.True(t, ok, "want %s, got %v", code, err)
	require.ErrorIs(t, fmt.Errorf("wrapped: %w", err), code)
	require.NotErrorIs(t, err, gitmail.ErrUnconfirmed)
	assert.NotEmpty(t, failure.Message, code)
	assert.NotEmpty(t, failure.Hint, code)
}

func TestOpenSaysWhatIsMissing(t *testing.T) {
	assertExplained(t, gitmail.ErrNoRepository, errorOf(gitmail.Open(t.Context(), t.TempDir())))
	assertExplained(t, gitmail.ErrNoRepository, errorOf(gitmail.Open(t.Context(), filepath.Join(t.TempDir(), "absent"))))

	repo := scratch.New(t)
	t.Setenv("PATH", t.TempDir())
	_, err := gitmail.Open(t.Context(), repo.Dir)
	assertExplained(t, gitmail.ErrNoGit, err)
	assert.ErrorIs(t, err, exec.ErrNotFound)
}

func TestARefusalHasACodeAndStoresNothing(t *testing.T) {
	ctx := t.Context()
	repo := scratch.New(t)
	store := openStore(t, repo)
	maya := openMailbox(t, store, "maya")
	theo := openMailbox(t, store, "theo")
	eli := openMailbox(t, store, "eli")
	sent := must(maya.Send(ctx, noteTo("theo")))
	must(maya.Register(ctx, gitmail.ProfileChange{Alias: new("twin")}))
	must(eli.Register(ctx, gitmail.ProfileChange{Alias: new("twin")}))
	repo.Git("commit", "--quiet", "--allow-empty", "--message", "Code")
	repo.Git("update-ref", "refs/agent-mail/code", "HEAD")
	before := repo.Git("for-each-ref") + repo.Git("count-objects")

	for code, err := range map[gitmail.Code]error{
		gitmail.ErrInvalidName:  errorOf(store.Mailbox("../maya")),
		gitmail.ErrInvalidInput: errorOf(maya.Inbox(ctx, gitmail.InboxQuery{Paging: gitmail.Paging{Cursor: "next"}})),
		gitmail.ErrTooLarge: errorOf(maya.Send(ctx, gitmail.Draft{
			To: []string{"theo"}, Body: strings.Repeat("x", gitmail.MaxBodySize+1),
		})),
		gitmail.ErrNoMailbox:         errorOf(openMailbox(t, store, "nobody").Inbox(ctx, gitmail.InboxQuery{})),
		gitmail.ErrUnregistered:      errorOf(maya.Send(ctx, gitmail.Draft{To: []string{"theo"}, Body: "x", Strict: true})),
		gitmail.ErrNoRecipients:      errorOf(maya.Send(ctx, noteTo())),
		gitmail.ErrUnknownMessage:    errorOf(eli.Reply(ctx, sent.ID, gitmail.ReplyAll, noteTo())),
		gitmail.ErrUnknownAttachment: errorOf(sent.Attachment("plan.md")),
		gitmail.ErrAmbiguous:         errorOf(theo.Send(ctx, noteTo("twin"))),
		gitmail.ErrNotAllowed:        errorOf(openMailbox(t, store, gitmail.User).Send(ctx, noteTo("maya"))),
		gitmail.ErrForeignRef:        errorOf(maya.Send(ctx, noteTo("theo", "code"))),
	} {
		assertExplained(t, code, err)
	}
	assert.Equal(t, before, repo.Git("for-each-ref")+repo.Git("count-objects"))
}

func TestAnEndedContextStoresNothing(t *testing.T) {
	scratch.EachKind(t, func(t *testing.T, repo *scratch.Repo) {
		store := openStore(t, repo)
		maya := openMailbox(t, store, "maya")
		sent := must(maya.Send(t.Context(), noteTo("maya")))
		before := repo.Git("for-each-ref")

		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		for name, err := range map[string]error{
			"send":     errorOf(maya.Send(ctx, noteTo("theo"))),
			"reply":    errorOf(maya.Reply(ctx, sent.ID, gitmail.ReplyAll, noteTo("theo"))),
			"mark":     errorOf(maya.Mark(ctx, gitmail.MarkRead, sent.ID)),
			"register": errorOf(maya.Register(ctx, gitmail.ProfileChange{Role: new("lead")})),
			"login":    errorOf(store.Login(ctx, gitmail.ProfileChange{})),
			"wait":     errorOf(maya.Wait(ctx, gitmail.WaitQuery{New: true})),
		} {
			require.ErrorIs(t, err, context.Canceled, name)
		}
		assert.Equal(t, before, repo.Git("for-each-ref"))

		inbox, err := maya.Inbox(t.Context(), gitmail.InboxQuery{Unread: true})
		require.NoError(t, err, "the store outlives the context of a call")
		assert.Len(t, inbox.Items, 1)
	})
}

func TestAContextEndsTheWaitForTheLock(t *testing.T) {
	repo := scratch.New(t)
	holder := openStore(t, repo)
	maya := openMailbox(t, openStore(t, repo), "maya")
	require.NoError(t, holder.Repository().Update(t.Context(), func(*refs.Tx) error {
		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		defer cancel()
		assert.ErrorIs(t, errorOf(maya.Send(ctx, noteTo("theo"))), context.DeadlineExceeded)
		return nil
	}))
	assert.Empty(t, repo.Git("for-each-ref"))
	assert.NoError(t, errorOf(maya.Send(t.Context(), noteTo("theo"))), "the abandoned wait holds no lock")
}

func TestATimeoutIsToldFromTheCallersDeadline(t *testing.T) {
	maya := openMailbox(t, openStore(t, scratch.New(t)), "maya")
	_, err := maya.Wait(t.Context(), gitmail.WaitQuery{Timeout: time.Millisecond})
	require.ErrorIs(t, err, gitmail.ErrTimeout)

	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err = maya.Wait(ctx, gitmail.WaitQuery{})
	require.ErrorIs(t, err, context.DeadlineExceeded)
	assert.NotErrorIs(t, err, gitmail.ErrTimeout)
}
