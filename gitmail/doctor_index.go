package gitmail

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"git-mail/gitmail/internal/index"
	"git-mail/refs"
)

const fixHint = "run 'git mail doctor --fix'"

// checkIndexes compares each index with its chain. It leaves that of a damaged
// chain alone: it may be the last way to the mail behind the damage.
func (c *checkup) checkIndexes(ctx context.Context) (string, error) {
	for _, name := range c.whole {
		if flaw, err := c.indexFlaw(ctx, name); err != nil {
			return "", err
		} else if flaw != "" {
			c.dropIndex(name, Finding{Detail: fmt.Sprintf("the index of '%s' %s", name, flaw)})
		}
	}
	before, after, _ := strings.Cut(filepath.Base(index.Path(c.store.repo, "*")), "*")
	files, _ := os.ReadDir(c.store.repo.StatePath())
	for _, file := range files {
		name := strings.TrimSuffix(strings.TrimPrefix(file.Name(), before), after)
		if file.Name() == before+name+after && c.tips != nil && c.tips[name] == "" {
			c.dropIndex(name, Finding{OK: true, Detail: fmt.Sprintf("the index of '%s' has outlived its mail, and only takes up space", name)})
		}
	}
	return "no index disagrees with the mail", nil
}

// dropIndex reports an index that had better go, and in a repair removes it.
// The next reader makes a new one.
func (c *checkup) dropIndex(name string, finding Finding) {
	if !c.repair {
		finding.Hint = fixHint
	} else if err := index.Remove(c.store.repo, name); err != nil {
		finding.Hint = fmt.Sprintf("remove it by hand, since git-mail cannot: %v", err)
	} else {
		finding.OK, finding.Fixed = true, true
	}
	c.found = append(c.found, finding)
}

// indexFlaw says what is wrong with an index that readers would not mend by
// themselves, or gives "".
func (c *checkup) indexFlaw(ctx context.Context, name string) (string, error) {
	if file, err := os.Open(index.Path(c.store.repo, name)); errors.Is(err, os.ErrNotExist) {
		return "", nil
	} else if err != nil {
		return "cannot be opened, so every query reads all its mail", nil
	} else if err := file.Close(); err != nil {
		return "", err
	}
	saved, err := c.answers(ctx, name, false)
	if err != nil {
		return "", err
	}
	replayed, err := c.answers(ctx, name, true)
	// Mail that arrived between the two leaves nothing to compare.
	if err != nil || saved.tip != replayed.tip || saved == replayed {
		return "", err
	}
	return "disagrees with its mail", nil
}

// indexAnswers stands for what a view says of a chain at one tip.
type indexAnswers struct {
	tip    refs.ID
	digest [sha256.Size]byte
}

func (c *checkup) answers(ctx context.Context, name string, unsaved bool) (answers indexAnswers, err error) {
	source := index.Source{Repo: c.store.repo, Name: name, Unsaved: unsaved, Progress: func(done, total int) {
		c.store.progress(Progress{Task: "checking the index of " + name, Done: done, Total: total})
	}}
	err = index.Read(ctx, source, func(v *index.View) error {
		sum := sha256.New()
		for _, list := range []index.List{index.Mail, index.Received, index.Inbox, index.Unread, index.Sent} {
			for record := range v.Newest(list, "") {
				_, _ = fmt.Fprintln(sum, list, record.Message, record.Flags, v.Find(record.Message) != nil)
			}
		}
		for record := range v.LastInThreads("") {
			_, _ = fmt.Fprintln(sum, v.Thread(record.Thread), len(v.Members(record.Thread)))
		}
		// Empty text is in every message, so this reads all that a search would.
		for record := range v.Candidates("", "") {
			_, _ = fmt.Fprintln(sum, record.Message)
		}
		err := json.NewEncoder(sum).Encode(v.Summary)
		answers = indexAnswers{tip: v.Tip, digest: [sha256.Size]byte(sum.Sum(nil))}
		return err
	})
	return answers, err
}
