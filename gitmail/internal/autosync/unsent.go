package autosync

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"time"

	"git-mail/gitmail/internal/chain"
	"git-mail/gitmail/internal/format"
	"git-mail/gitmail/internal/ledger"
	"git-mail/refs"
)

// MaxCounted bounds the messages that are read to say what has not left.
const MaxCounted = 100

// Unsent is what this clone has and the remote lacked when it was last synced.
type Unsent struct {
	// Mail holds the newest messages that were written here, signals aside.
	Mail []refs.ID
	// More says that there is more than was looked at.
	More bool
	// Redaction says that the remote lacks one, so that it may still hold the text.
	Redaction bool
	// Oldest is when the oldest in Mail was sent.
	Oldest time.Time
	// Urgency also goes by signals, marks and mail from elsewhere.
	Urgency Urgency
}

// Moved gives those of our refs that are not where the remote has them.
func Moved(ours, theirs map[string]refs.ID) map[string]refs.ID {
	moved := map[string]refs.ID{}
	for name, tip := range ours {
		if theirs[name] != tip {
			moved[name] = tip
		}
	}
	return moved
}

// Moved is the function of that name for the refs as they are, and gives the remote's beside any that
// has moved. Once it has found none, it reads no ref until one may have moved or the record has changed.
func (r Record) Moved(ctx context.Context) (moved, theirs map[string]refs.ID, err error) {
	stamp := r.stamp()
	if level, _ := os.ReadFile(r.stem + ".level"); stamp != "" && stamp == string(level) {
		return nil, nil, nil
	}
	ours, err := r.repo.List(ctx)
	if err != nil {
		return nil, nil, err
	}
	theirs = r.Tips()
	moved = Moved(ours, theirs)
	if len(moved) == 0 && stamp != "" {
		// Without the file, the refs are only compared again.
		_ = r.repo.WriteState(r.stem+".level", []byte(stamp))
	}
	return moved, theirs, nil
}

// stamp is like [refs.Repo.Stamp], and also changes with the remote's refs as they are recorded.
func (r Record) stamp() string {
	ours := r.repo.Stamp()
	theirs, err := os.Stat(r.stem + ".tips")
	if ours == "" || err != nil {
		return ""
	}
	return fmt.Sprintln(ours, theirs.ModTime().UnixNano(), theirs.Size())
}

// FindUnsent looks at the messages that moved refs reach and the remote's do not, whatever the refs' names.
func FindUnsent(ctx context.Context, l *ledger.Ledger, moved, theirs map[string]refs.ID) (Unsent, error) {
	if len(moved) == 0 {
		return Unsent{}, nil
	}
	unsent := Unsent{Urgency: Marks, Redaction: moved[format.RedactionsRef] != ""}
	if unsent.Redaction {
		// Until this is pushed, anyone can fetch the text.
		unsent.Urgency = Waking
	}
	// A mailbox that has come back is on the remote among the retired ones.
	namesakes := map[string]refs.ID{format.RetiredRef: theirs[format.RetiredRef]}
	for name := range moved {
		namesakes[name] = theirs[name]
	}
	objects, err := messagesBeyond(ctx, l.Repo, moved, namesakes)
	if err != nil || !ledger.OwnedWithin(objects, moved) {
		objects, err = messagesBeyond(ctx, l.Repo, moved, theirs)
	}
	unsent.More = len(objects) > MaxCounted
	for _, object := range objects[:min(len(objects), MaxCounted)] {
		message, err := format.ParseMessage(object)
		if err != nil {
			continue
		}
		unsent.Urgency = max(unsent.Urgency, urgencyOf(message))
		if message.IsSignal() || !l.IsLocal(message) {
			continue
		}
		unsent.Mail = append(unsent.Mail, message.ID)
		if sent := time.Unix(message.Sent, 0).UTC(); unsent.Oldest.IsZero() || sent.Before(unsent.Oldest) {
			unsent.Oldest = sent
		}
	}
	return unsent, err
}

// messagesBeyond gives, newest first, at most one more than [MaxCounted].
func messagesBeyond(ctx context.Context, repo *refs.Repo, moved, theirs map[string]refs.ID) ([]refs.Object, error) {
	tips, err := repo.ReadAll(ctx, slices.Collect(maps.Values(moved)))
	if err != nil {
		return nil, err
	}
	var roots, known []refs.ID
	for _, tip := range tips {
		// Another program's ref may lead into all of the code's history.
		if _, err := format.ParseEntry(tip); err == nil || tip.ID == moved[format.RetiredRef] {
			roots = append(roots, tip.ID)
		}
	}
	if len(roots) == 0 {
		return nil, nil
	}
	for name, tip := range theirs {
		if format.IsChain(name) {
			// A redaction may have stored that entry again. On an error, this is still the entry itself.
			tip, _ = chain.Locate(ctx, repo, name, tip, moved[name])
		}
		known = append(known, tip)
	}
	ids, err := ledger.ListCommits(ctx, repo, roots, known, "--max-count="+strconv.Itoa(MaxCounted+1),
		"--fixed-strings", "--committer=<"+format.Email("message")+">")
	if err != nil {
		return nil, err
	}
	return repo.ReadAll(ctx, ids)
}

// urgencyOf goes by whether the message starts a turn or ends a wait, somewhere.
func urgencyOf(m *format.Message) Urgency {
	has := func(key string) bool { return m.Trailers.Get(key) != "" }
	const running = "running"
	switch {
	case m.Trailers.Get(format.KeyState) == running, m.ConcernsReaction():
		return Mail
	case m.From == format.User, has(format.KeyWake), has(format.KeyAwaits), has(format.KeyAsker):
		return Waking
	case has(format.KeyDeadline), has(format.KeyState):
		// It is a request, or a request's end.
		return Waking
	default:
		return Mail
	}
}
