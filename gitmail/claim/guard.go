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
// what another holds in the same worktree, and cautions of what another has
// claimed or changed in another worktree. A write that passes holds its files until
// [EndTurn], and counts as a change of the mailbox's session for as long as that lives.
//
// A failure never blocks the access. Claims that cannot be read count as none,
// and a write passes even if its hold cannot be recorded.
func Guard(ctx context.Context, box *gitmail.Mailbox, access Access) Verdict {
	repo := box.Store().Repository()
	var said remarks
	var files []area
	seen := map[areaKey]bool{}
	places := newLocator(repo)
	for _, name := range access.Paths {
		if name == "" || len(name) > maxPathLength || strings.Contains(name, "\x00") {
			continue
		}
		found, missing := resolve(access.Dir, name)
		p := places.locate(filepath.Join(found, filepath.Join(missing...)))
		switch {
		case p.project != "":
			said.checkBoundary(repo, name, p.project, access.Write)
		case p.Base != "" && access.Write && !seen[p.key()]:
			seen[p.key()] = true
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
		const shown = maxRemarks - 1
		all = append(all[:shown], fmt.Sprintf("There are %d more like these.", len(all)-shown))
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
		past := loadChanges(t.repo, box.Name())
		for holder, contests := range r.judge(t, past, box.Name(), files) {
			if err := addContests(t.repo, holder, contests); err != nil {
				return err
			}
		}
		if len(r.blocks) == 0 {
			// The holds are worth saving even if this fails.
			_ = past.record(files)
		}
		return nil
	})
	if !judged {
		repo := box.Store().Repository()
		r.judge(load(repo), loadChanges(repo, box.Name()), box.Name(), files)
	}
}

// judge holds all of files for the actor or, if a claim is in the way, none. It
// gives the blocked writes that each holder has yet to be told of.
func (r *remarks) judge(t *table, past *changes, actor string, files []area) map[string][]Contest {
	claims := t.overlapping(files)
	news := r.block(t, actor, files, claims)
	if len(r.blocks) > 0 {
		return news
	}
	own := t.hold(actor, files, claims)
	coming := newConflicts()
	for i, rivals := range past.rivals(files) {
		var warned []*changeSet
		for _, set := range rivals {
			if past.warnOnce(set, files[i]) {
				coming.addChange(set, files[i])
				warned = append(warned, set)
			}
		}
		for _, e := range t.newlyCautioned(own[i], claims[i]) {
			// A hold that a write took says no more than the change does.
			said := inWorkTree(warned, e.WorkTree) || e.Turn && inWorkTree(rivals, e.WorkTree)
			if !said {
				coming.addClaim(e)
			}
		}
	}
	// These come first since, unlike those of the boundary, they are not given again.
	r.cautions = append(coming.cautions(), r.cautions...)
	return nil
}

// block objects to each claim that is in the way of a file. Claims are those that overlap each file.
func (r *remarks) block(t *table, actor string, files []area, claims [][]*entry) map[string][]Contest {
	news := map[string][]Contest{}
	contested := map[*entry]map[Contest]bool{}
	for i, file := range files {
		for _, e := range claims[i] {
			if !t.blocks(e, actor, file) {
				continue
			}
			const blocked = "The file was not written, since it is claimed. Write to %s, or work on something else " +
				"first; do not get around this through the shell.\n%.200q: %s."
			r.blocks = append(r.blocks, fmt.Sprintf(blocked, e.Actor, file.Base, t.sentence(e)))
			if contested[e] == nil {
				contested[e] = setOf(e.Contested)
			}
			contest := Contest{Path: file.Base, By: actor}
			if !contested[e][contest] {
				e.Contested = append(e.Contested, contest)
				news[e.Actor] = append(news[e.Actor], contest)
				t.changed = true
			}
		}
	}
	return news
}

func setOf[T comparable](items []T) map[T]bool {
	set := make(map[T]bool, len(items))
	for _, item := range items {
		set[item] = true
	}
	return set
}

// hold claims each file until the end of the turn, unless the actor has claimed it
// already. It gives the actor's claim on each.
func (t *table) hold(actor string, files []area, claims [][]*entry) []*entry {
	own := make([]*entry, len(files))
	for i, file := range files {
		found := slices.IndexFunc(claims[i], func(e *entry) bool { return e.Actor == actor && e.same(file) })
		if found >= 0 {
			own[i] = claims[i][found]
			continue
		}
		own[i] = t.add(actor, file, DefaultTTL)
		own[i].Turn = true
	}
	return own
}

// newlyCautioned gives those of claims that are others'. Since none was in the way of own,
// they lie in other worktrees. It gives each holder only once while own lasts.
func (t *table) newlyCautioned(own *entry, claims []*entry) []*entry {
	var fresh []*entry
	for _, e := range claims {
		if t.allied(own.Actor, e.Actor) || slices.Contains(own.Cautioned, e.Actor) {
			continue
		}
		own.Cautioned = append(own.Cautioned, e.Actor)
		t.changed = true
		fresh = append(fresh, e)
	}
	return fresh
}

// EndTurn drops the holds that the mailbox's writes took. What it claimed with [Take] stays.
// It is plumbing for package session.
func EndTurn(box *gitmail.Mailbox) error {
	held := func(e *entry) bool { return e.Turn && e.Actor == box.Name() }
	if !slices.ContainsFunc(load(box.Store().Repository()).entries, held) {
		return nil
	}
	return change(context.Background(), box.Store(), func(t *table) error {
		t.remove(held)
		return nil
	})
}
