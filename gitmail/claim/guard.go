package claim

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"git-mail/gitmail"
	"git-mail/refs"
)

const (
	// guardPatience is how long an edit waits for the claims' lock.
	guardPatience = 2 * time.Second
	// maxRemarks bounds what a model is told of one access.
	maxRemarks = 5
)

// Access is what one of an agent's tools is about to do.
type Access struct {
	// Paths are literal. Those that are not absolute start at Dir.
	Paths []string
	Dir   string
	Write bool
}

// Verdict holds texts for the model. The zero Verdict lets the access pass. Paths,
// which a peer may have chosen, stand in double quotes. In Block they have lines
// of their own, apart from the advice.
type Verdict struct {
	// Block, if set, says why the tool must not run.
	Block string
	// Caution is a warning about a tool that may run.
	Caution string
}

// Guard judges an access. It applies the project boundary, blocks a write to
// what another holds in the same worktree, and cautions of a claim in another
// worktree. A write that passes holds its files until [EndTurn].
//
// A failure never blocks the access. Claims that cannot be read count as none,
// and a write passes even if its hold cannot be recorded.
func Guard(ctx context.Context, box *gitmail.Mailbox, access Access) Verdict {
	repo := box.Store().Repository()
	var said remarks
	var files []area
	for _, name := range access.Paths {
		if name == "" || len(name) > maxPathLength {
			continue
		}
		found, missing := resolve(access.Dir, name)
		p := locate(repo, filepath.Join(found, filepath.Join(missing...)))
		switch {
		case p.project != "":
			said.checkBoundary(repo, name, p.project, access.Write)
		case p.Base != "" && access.Write:
			files = append(files, p.area)
		}
	}
	if len(said.blocks) == 0 && len(files) > 0 {
		said.checkWrite(ctx, box, files)
	}
	if len(said.blocks) > 0 {
		return Verdict{Block: joinRemarks(said.blocks)}
	}
	return Verdict{Caution: joinRemarks(said.cautions)}
}

// remarks are the sentences of a [Verdict].
type remarks struct{ blocks, cautions []string }

func joinRemarks(all []string) string {
	all = slices.Compact(all)
	if len(all) > maxRemarks {
		all = append(all[:maxRemarks], fmt.Sprintf("There are %d more like these.", len(all)-maxRemarks))
	}
	return strings.Join(all, "\n")
}

// boundaryRule gives the last valid value of a boundary setting, or the default.
func boundaryRule(repo *refs.Repo, key, byDefault string) string {
	rule := byDefault
	for _, setting := range repo.Config() {
		if !strings.EqualFold(setting.Key, key) {
			continue
		}
		value := strings.ToLower(setting.Value)
		if slices.Contains([]string{"allow", "warn", "deny"}, value) {
			rule = value
		}
	}
	return rule
}

// checkBoundary judges an access to a file of another project.
func (r *remarks) checkBoundary(repo *refs.Repo, name, project string, write bool) {
	key := "mail.boundary.read"
	byDefault := "warn"
	doing := "Reading"
	if write {
		key = "mail.boundary.write"
		byDefault = "deny"
		doing = "Writing"
	}
	fact := fmt.Sprintf("%.200q is in another project, '%s'", name, project)
	advice := fmt.Sprintf("Its agents are listed by 'git mail map' and reached with --to NAME@%s.", project)
	switch boundaryRule(repo, key, byDefault) {
	case "warn":
		r.cautions = append(r.cautions, fmt.Sprintf("%s. %s", fact, advice))
	case "deny":
		const denied = "%s in another project is denied (%s, which is the user's to change). %s\n%s."
		r.blocks = append(r.blocks, fmt.Sprintf(denied, doing, key, advice, fact))
	}
}

// checkWrite judges a write by the claims. If it cannot have their lock, it
// judges all the same, and records nothing.
func (r *remarks) checkWrite(ctx context.Context, box *gitmail.Mailbox, files []area) {
	ctx, cancel := context.WithTimeout(ctx, guardPatience)
	defer cancel()
	judged := false
	_ = change(ctx, box.Store(), func(t *table) error {
		judged = true
		for holder, contests := range r.judge(t, box.Name(), files) {
			if err := addContests(t.repo, holder, contests); err != nil {
				return err
			}
		}
		return nil
	})
	if !judged {
		r.judge(load(box.Store().Repository()), box.Name(), files)
	}
}

// judge holds all of files for the actor or, if a claim is in the way, none. It
// gives the blocked writes that each holder has yet to be told of.
func (r *remarks) judge(t *table, actor string, files []area) map[string][]Contest {
	news := map[string][]Contest{}
	for _, file := range files {
		here, _ := t.rivals(actor, file)
		for _, e := range here {
			const blocked = "The file was not written, since it is claimed. Write to %s, or work on something else " +
				"first; do not get around this through the shell.\n%.200q: %s."
			r.blocks = append(r.blocks, fmt.Sprintf(blocked, e.Actor, file.Base, t.sentence(e)))
			contest := Contest{Path: file.Base, By: actor}
			if !slices.Contains(e.Contested, contest) {
				e.Contested = append(e.Contested, contest)
				news[e.Actor] = append(news[e.Actor], contest)
				t.changed = true
			}
		}
	}
	if len(r.blocks) == 0 {
		for _, file := range files {
			r.hold(t, actor, file)
		}
	}
	return news
}

// hold claims a file until the end of the turn, unless the actor has claimed it already.
// It cautions of each holder in another worktree, but only once while the claim lasts.
func (r *remarks) hold(t *table, actor string, file area) {
	own := t.filter(func(e *entry) bool { return e.Actor == actor && e.same(file) })
	if len(own) == 0 {
		own = t.grant(actor, []area{file}, DefaultTTL)
		own[0].Turn = true
	}
	_, elsewhere := t.rivals(actor, file)
	for _, e := range elsewhere {
		if !slices.Contains(own[0].Cautioned, e.Actor) {
			own[0].Cautioned = append(own[0].Cautioned, e.Actor)
			t.changed = true
			const caution = "%s holds %.200q in another worktree, %.200q. " +
				"Your change to %.200q may cause a merge conflict; consider writing to %s."
			r.cautions = append(r.cautions, fmt.Sprintf(caution, e.Actor, e.path(), e.WorkTree, file.Base, e.Actor))
		}
	}
}

// EndTurn drops the holds that the mailbox's writes took. What it claimed with [Take] stays.
// It is plumbing for package session.
func EndTurn(box *gitmail.Mailbox) error {
	held := func(e *entry) bool { return e.Turn && e.Actor == box.Name() }
	if len(load(box.Store().Repository()).filter(held)) == 0 {
		return nil
	}
	return change(context.Background(), box.Store(), func(t *table) error {
		t.remove(held)
		return nil
	})
}
