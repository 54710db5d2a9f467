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

// checkIndexes compares each index with its chain. Where an entry is damaged it
// leaves the index alone, as the last record of what lies behind the damage.
func (c *checkup) checkIndexes(ctx context.Context) (string, error) {
	for _, name := range c.replayable {
		if err := c.checkIndex(ctx, name); err != nil {
			return "", err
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

func (c *checkup) checkIndex(ctx context.Context, name string) error {
	subject := "the index of '" + name + "' "
	file, err := os.Open(index.Path(c.store.repo, name))
	if errors.Is(err, os.ErrNotExist) {
		return nil
	} else if err != nil {
		c.dropIndex(name, Finding{Detail: subject + "cannot be opened, so every query reads all its mail"})
		return nil
	}
	defer file.Close()
	saved, err := c.answers(ctx, name, false)
	if err != nil {
		return err
	}
	if wasReplaced(file) {
		c.found = append(c.found, Finding{OK: true, Fixed: true, Detail: subject + "could not be used, and was thrown away to be made anew"})
		return nil
	}
	// Mail that arrives between the two leaves nothing to compare.
	replayed, err := c.answers(ctx, name, true)
	if err == nil && saved.tip == replayed.tip && saved != replayed {
		c.dropIndex(name, Finding{Detail: subject + "disagrees with its mail"})
	}
	return err
}

func wasReplaced(file *os.File) bool {
	held, heldErr := file.Stat()
	named, namedErr := os.Stat(file.Name())
	return heldErr == nil && (namedErr != nil || !os.SameFile(held, named))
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
		for record := range v.Candidates(index.Sought{}, "") {
			_, _ = fmt.Fprintln(sum, record.Message)
		}
		err := json.NewEncoder(sum).Encode(v.Summary)
		answers = indexAnswers{tip: v.Tip, digest: [sha256.Size]byte(sum.Sum(nil))}
		return err
	})
	return answers, err
}
