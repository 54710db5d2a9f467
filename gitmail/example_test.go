package gitmail_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"git-mail/gitmail"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// scratchStore opens the mail of a new repository, which remove deletes.
func scratchStore() (store *gitmail.Store, remove func()) {
	dir := must(os.MkdirTemp("", "example"))
	must(exec.Command("git", "init", dir).Output())
	store = must(gitmail.Open(context.Background(), dir))
	return store, func() {
		store.Close()
		os.RemoveAll(dir)
	}
}

func Example() {
	ctx := context.Background()
	store, remove := scratchStore() // or gitmail.Open(ctx, ".")
	defer remove()
	maya := must(store.Mailbox("maya"))
	theo := must(store.Mailbox("theo"))

	sent := must(maya.Send(ctx, gitmail.Draft{To: []string{"theo"}, Subject: "Starting", Body: "Claiming this now."}))

	for _, message := range must(theo.Inbox(ctx, gitmail.InboxQuery{Unread: true})).Items {
		must(theo.Reply(ctx, message.ID, gitmail.ReplyAll, gitmail.Draft{Body: "On it."}))
		must(theo.Mark(ctx, gitmail.MarkRead, message.ID))
	}

	for _, message := range must(maya.Thread(ctx, sent.ID)) {
		fmt.Printf("%s: %s\n", message.From, message.Body)
	}
	// Output:
	// maya: Claiming this now.
	// theo: On it.
}

// A key makes it safe to send again when the outcome of the first try is unknown.
func ExampleMailbox_Send_retry() {
	ctx := context.Background()
	store, remove := scratchStore()
	defer remove()
	maya := must(store.Mailbox("maya"))

	draft := gitmail.Draft{To: []string{"theo"}, Body: "Build 42 passed.", Key: "build-42"}
	first := must(maya.Send(ctx, draft))
	second := must(maya.Send(ctx, draft))
	fmt.Println(second.Repeated, second.ID == first.ID)
	// Output: true true
}

func ExampleDraft_Attach() {
	ctx := context.Background()
	store, remove := scratchStore()
	defer remove()

	draft := gitmail.Draft{To: []string{"theo"}, Body: "The log is attached."}
	if err := draft.Attach("test.log", strings.NewReader("3 passed")); err != nil {
		panic(err)
	}
	sent := must(must(store.Mailbox("maya")).Send(ctx, draft))

	message := must(must(store.Mailbox("theo")).Message(ctx, sent.ID))
	fmt.Printf("%s\n", must(store.ReadAttachment(ctx, must(message.Attachment("test.log")))))
	// Output: 3 passed
}

// A watch that starts at a cursor also gives what came while nobody was watching.
func ExampleMailbox_Watch() {
	ctx := context.Background()
	store, remove := scratchStore()
	defer remove()
	maya := must(store.Mailbox("maya"))
	theo := must(store.Mailbox("theo"))

	cursor := must(theo.Cursor(ctx))
	must(maya.Send(ctx, gitmail.Draft{To: []string{"theo"}, Body: "Ready for review."}))

	for arrivals, err := range theo.Watch(ctx, gitmail.WatchQuery{After: cursor, Timeout: 50 * time.Millisecond}) {
		if err != nil {
			fmt.Println(err)
		}
		for _, arrival := range arrivals {
			fmt.Println(arrival.Body) // Keep arrival.Cursor for the next watch.
		}
	}
	// Output:
	// Ready for review.
	// nothing came within 50ms
}

func ExampleError() {
	store, remove := scratchStore()
	defer remove()

	_, err := must(store.Mailbox("maya")).Send(context.Background(), gitmail.Draft{To: []string{"theo"}})

	fmt.Println(errors.Is(err, gitmail.ErrInvalidInput))
	if failure, ok := errors.AsType[*gitmail.Error](err); ok {
		fmt.Println(failure.Message)
	}
	// Output:
	// true
	// the body is blank
}
