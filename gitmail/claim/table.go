package claim

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"sync"
	"time"

	"git-mail/gitmail"
	"git-mail/gitmail/internal/presence"
	"git-mail/refs"
)

const (
	tableFile = "claims.json"
	lockName  = "claims.lock"
	// holderSuffix names an empty file that marks a mailbox as a holder. Its claims count
	// only while that file exists, so [presence.Forget] ends them by removing it.
	holderSuffix = ".holder"
)

// entry is a claim as it is stored.
type entry struct {
	area
	Actor string
	Turn  bool `json:",omitempty"`
	Since time.Time
	TTL   time.Duration
	// Session and Process identify the live session that took the claim, if one did.
	Session string           `json:",omitempty"`
	Process presence.Process `json:",omitzero"`
	// Contested are the blocked writes that have been passed on to the holder.
	Contested []Contest `json:",omitempty"`
	// Cautioned are the holders in other worktrees that this one has been told of.
	Cautioned []string `json:",omitempty"`
}

func (e *entry) expiry(now time.Time) time.Time {
	from := e.Since
	if e.Session != "" {
		from = now
	}
	return from.Add(e.TTL).UTC().Truncate(time.Second)
}

// table is the claims in force at one moment.
type table struct {
	repo    *refs.Repo
	now     time.Time
	entries []*entry
	holders map[string]holder
	changed bool
}

type holder struct {
	// session is nil unless it is live.
	session *presence.Session
	// marked says that the mailbox's holderSuffix file exists.
	marked bool
}

// load needs no lock. A table that cannot be read is empty.
func load(repo *refs.Repo) *table {
	t := &table{repo: repo, now: time.Now(), holders: map[string]holder{}}
	if !presence.ReadJSON(repo.StatePath(tableFile), &t.entries) {
		t.entries = nil
	}
	live := sync.OnceValue(func() sessions { return presence.Live(repo) })
	t.remove(func(e *entry) bool { return e == nil || !t.inForce(e) && !followSession(e, live) })
	return t
}

// followSession gives a claim to the name under which its session has gone on, if there is one.
func followSession(e *entry, live func() sessions) bool {
	if e.Session == "" {
		return false
	}
	moved := live().find(func(s *presence.Session) bool {
		return s.ID == e.Session && s.Process == e.Process && s.Actor != e.Actor
	})
	if moved != nil {
		e.Actor = moved.Actor
	}
	return moved != nil
}

// change runs edit on the table under its lock, and saves it unless edit fails.
func change(ctx context.Context, store *gitmail.Store, edit func(*table) error) error {
	lock, err := store.Repository().Lock(ctx, lockName)
	if err != nil {
		return store.Explain(err)
	}
	defer lock.Release()
	t := load(store.Repository())
	if err := edit(t); err != nil {
		return store.Explain(err)
	}
	if !t.changed {
		return nil
	}
	return store.Explain(t.save())
}

// save writes the table before it marks new holders. In the other order, a crash
// between the two would bring back the old claims of a mailbox that was forgotten.
func (t *table) save() error {
	if err := writeList(t.repo, t.repo.StatePath(tableFile), t.entries); err != nil {
		return err
	}
	for _, e := range t.entries {
		h := t.holder(e.Actor)
		if h.marked {
			continue
		}
		if err := t.repo.WriteState(presence.Path(t.repo, e.Actor, holderSuffix), nil); err != nil {
			return err
		}
		h.marked = true
		t.holders[e.Actor] = h
	}
	return nil
}

// writeList stores an empty list as no file, which is the cheapest to read.
func writeList[T any](repo *refs.Repo, path string, list []T) error {
	if len(list) > 0 {
		return presence.WriteJSON(repo, path, list)
	}
	if err := os.Remove(path); !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return nil
}

func (t *table) holder(actor string) holder {
	h, known := t.holders[actor]
	if !known {
		if session := presence.Load(t.repo, actor); session.Live() {
			h.session = session
		}
		h.marked = exists(presence.Path(t.repo, actor, holderSuffix))
		t.holders[actor] = h
	}
	return h
}

func (t *table) inForce(e *entry) bool {
	h := t.holder(e.Actor)
	switch {
	case !h.marked:
		return false
	case e.Session == "":
		return t.now.Before(e.Since.Add(e.TTL))
	default:
		return h.session != nil && h.session.ID == e.Session && h.session.Process == e.Process
	}
}

// allied reports whether two mailboxes are one, or a subagent and its parent.
func (t *table) allied(a, b string) bool {
	under := func(child, parent string) bool {
		session := t.holder(child).session
		return session != nil && session.Parent == parent
	}
	return a == b || under(a, b) || under(b, a)
}

// overlapping gives, for each of areas, the claims in any worktree that overlap it.
// It goes through the claims once, however many areas there are.
func (t *table) overlapping(areas []area) [][]*entry {
	found := make([][]*entry, len(areas))
	wanted := newMatcher(areas)
	for _, e := range t.entries {
		for _, i := range wanted.overlapping(e.area) {
			found[i] = append(found[i], e)
		}
	}
	return found
}

// rivals gives others' claims that overlap any of areas: those in the same
// worktree, and those in another.
func (t *table) rivals(actor string, areas []area) (here, elsewhere []*entry) {
	wanted := newMatcher(areas)
	for _, e := range t.entries {
		overlapped := wanted.overlapping(e.area)
		if len(overlapped) == 0 || t.allied(actor, e.Actor) {
			continue
		}
		if slices.ContainsFunc(overlapped, func(i int) bool { return areas[i].WorkTree == e.WorkTree }) {
			here = append(here, e)
		} else {
			elsewhere = append(elsewhere, e)
		}
	}
	return here, elsewhere
}

// blocks reports whether a claim that overlaps an area keeps the actor out of it.
func (t *table) blocks(e *entry, actor string, a area) bool {
	return e.WorkTree == a.WorkTree && !t.allied(actor, e.Actor)
}

// grant replaces whatever claims the actor has on exactly those areas.
func (t *table) grant(actor string, areas []area, ttl time.Duration) []*entry {
	replaced := map[areaKey]bool{}
	for _, a := range areas {
		replaced[a.key()] = true
	}
	t.remove(func(e *entry) bool { return e.Actor == actor && replaced[e.key()] })
	granted := make([]*entry, len(areas))
	for i, a := range areas {
		granted[i] = t.add(actor, a, ttl)
	}
	return granted
}

func (t *table) add(actor string, a area, ttl time.Duration) *entry {
	e := &entry{area: a, Actor: actor, Since: t.now, TTL: ttl}
	if session := t.holder(actor).session; session != nil {
		e.Session = session.ID
		e.Process = session.Process
	}
	t.entries = append(t.entries, e)
	t.changed = true
	return e
}

func filter[T any](all []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(item T) bool { return !keep(item) })
}

func (t *table) remove(unwanted func(*entry) bool) []*entry {
	removed := filter(t.entries, unwanted)
	if len(removed) > 0 {
		t.entries = slices.DeleteFunc(t.entries, unwanted)
		t.changed = true
	}
	return removed
}

func (t *table) describe(entries []*entry) []Claim {
	claims := make([]Claim, len(entries))
	for i, e := range entries {
		claims[i] = Claim{
			Path: e.path(), WorkTree: e.WorkTree, Actor: e.Actor, Turn: e.Turn, Renewed: e.Session != "",
			ClaimedAt: e.Since.UTC().Truncate(time.Second), ExpiresAt: e.expiry(t.now),
		}
	}
	slices.SortFunc(claims, func(a, b Claim) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.WorkTree, b.WorkTree), cmp.Compare(a.Actor, b.Actor))
	})
	return claims
}
