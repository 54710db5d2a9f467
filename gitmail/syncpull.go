package gitmail

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"git-mail/gitmail/internal/chain"
	"git-mail/gitmail/internal/format"
	"git-mail/gitmail/internal/inspect"
	"git-mail/refs"
)

const (
	// maxClockLead is how far ahead another clone's clock may be. No entry is dated
	// before its parent, so one from the far future would sort a chain among the code for good.
	maxClockLead = 10 * 365 * 24 * time.Hour
	// maxSecondLooks bounds the waits for a push that was caught half done.
	maxSecondLooks = 3
)

// subjectOf names the chain that a ref is or is the tombstone of, and reports
// whether such a ref can be ours.
func subjectOf(ref string) (string, bool) {
	if name, ok := strings.CutPrefix(ref, format.TombstonePrefix); ok {
		return name, format.ValidName(name) && name != User
	}
	return ref, format.IsChain(ref)
}

// skipStrangers skips the remote's refs that cannot be ours by their names, and
// any of ours that git could not create beside them.
func (x *exchange) skipStrangers() {
	for ref := range x.theirs {
		if _, ok := subjectOf(ref); ok {
			continue
		}
		x.skipTheirs(ref, fmt.Errorf("the name was %w", format.ErrForeign))
		if folder, _, nested := strings.Cut(ref, "/"); nested && x.ours[folder] != "" {
			x.skipTheirs(folder, fmt.Errorf("%.300q is in its way", x.store.repo.RefName(ref)))
		}
	}
}

func (x *exchange) skipTheirs(ref string, cause error) {
	code, hint := ErrDamaged, "nothing moves for it until it is deleted there; the next sync then sends this clone's"
	switch {
	case errors.Is(cause, format.ErrNewer):
		code, hint = ErrNewerFormat, "upgrade git-mail"
	case errors.Is(cause, format.ErrForeign):
		code = ErrForeignRef
	}
	if damage := (*chain.Damage)(nil); errors.As(cause, &damage) {
		cause = fmt.Errorf("object %s: %w", damage.ID, damage.Err)
	}
	x.skipped[ref] = code.Errorf("skipped %.300q on %s: %.500s", x.store.repo.RefName(ref), x.remote, cause.Error()).Hintf("%s", hint)
}

// skipOurs skips a local ref if err is about it alone, and gives err otherwise.
func (x *exchange) skipOurs(ref string, err error) error {
	var failure *Error
	if err = x.store.Explain(err); !isUnusableChain(err) || !errors.As(err, &failure) {
		return err
	}
	x.skipped[ref] = failure.Code.Errorf("skipped %s here: %w", x.store.repo.RefName(ref), err).Hintf("%s", failure.Hint)
	return nil
}

// unsettled names, sorted, the chains for which the two sides differ. A chain
// and its tombstone move together, so to skip either is to skip both.
func (x *exchange) unsettled() []string {
	names := map[string]bool{}
	for _, side := range []map[string]refs.ID{x.ours, x.theirs} {
		for ref := range side {
			name, ok := subjectOf(ref)
			if ok && x.ours[ref] != x.theirs[ref] && x.skipped[name] == nil && x.skipped[x.standingOf(name).grave()] == nil {
				names[name] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(names))
}

// arrivals is what a pull brought into the repository.
type arrivals struct {
	// tips are the remote's refs that passed, by name.
	tips map[string]refs.ID
	// rests names the local refs on which their history may rest.
	rests   []string
	objects map[refs.ID]refs.Object
	// holders lists, for each new message, the chains that deliver it.
	holders  map[refs.ID][]string
	messages map[refs.ID]*format.Message
}

// pull brings in the objects of the remote's refs that pass inspection, and
// skips the other refs. It moves none.
func (x *exchange) pull(ctx context.Context) (*arrivals, error) {
	came := &arrivals{
		tips: map[string]refs.ID{}, objects: map[refs.ID]refs.Object{}, holders: map[refs.ID][]string{}, messages: map[refs.ID]*format.Message{},
	}
	wanted, err := x.wanted(ctx)
	if err != nil || len(wanted) == 0 {
		return came, err
	}
	known, err := x.store.soundTips(ctx, x.ours)
	if err != nil {
		return nil, err
	}
	if x.quarantine == nil {
		if x.quarantine, err = x.store.repo.Quarantine(); err != nil {
			return nil, err
		}
	}
	fresh, err := x.fetch(ctx, wanted, known)
	if err != nil {
		return nil, err
	}
	came.rests = slices.Collect(maps.Keys(known))
	if err := x.inspect(ctx, wanted, fresh, came); err != nil {
		return nil, err
	}
	if err := x.checkWhole(ctx, came); err != nil {
		return nil, err
	}
	return came, x.quarantine.Admit(ctx, slices.Collect(maps.Values(came.objects)))
}

// wanted names the remote's refs that may hold something that this clone lacks.
func (x *exchange) wanted(ctx context.Context) (wanted []string, err error) {
	for _, name := range x.unsettled() {
		at := x.standingOf(name)
		behind, err := x.store.descends(ctx, name, at.ours, at.theirs)
		if err != nil {
			if err := x.skipOurs(name, err); err != nil {
				return nil, err
			}
			continue
		}
		if !behind {
			wanted = append(wanted, name)
		}
		if at.theirGrave != "" && at.theirGrave != at.ourGrave {
			wanted = append(wanted, at.grave())
		}
	}
	return slices.DeleteFunc(wanted, func(ref string) bool {
		cause := x.refused[remoteRef{ref, x.theirs[ref]}]
		if cause != nil {
			x.skipTheirs(ref, cause)
		}
		return cause != nil
	}), nil
}

// soundTips gives those of the refs that are chains with a readable tip.
func (s *Store) soundTips(ctx context.Context, tips map[string]refs.ID) (map[string]refs.ID, error) {
	names := slices.DeleteFunc(slices.Collect(maps.Keys(tips)), func(name string) bool { return !format.IsChain(name) })
	objects, err := s.repo.ReadAll(ctx, tipsOf(tips, names))
	sound := map[string]refs.ID{}
	for i, object := range objects {
		if _, err := format.ParseEntry(object); err == nil {
			sound[names[i]] = object.ID
		}
	}
	return sound, err
}

// tipsOf gives the values of those of the named refs that exist.
func tipsOf(tips map[string]refs.ID, names []string) (ids []refs.ID) {
	for _, name := range names {
		if tips[name] != "" {
			ids = append(ids, tips[name])
		}
	}
	return ids
}

// fetch brings refs into the quarantine and lists their fresh objects. It goes by
// what arrived and not by git's verdict, which a damaged ref in this clone spoils.
// One broken ref fails git's whole fetch, so it then tries each half.
func (x *exchange) fetch(ctx context.Context, wanted []string, known map[string]refs.ID) ([]refs.ID, error) {
	tips := tipsOf(x.theirs, wanted)
	refusal := x.remote.Fetch(ctx, x.quarantine, tips, tipsOf(known, wanted))
	fresh, lack := x.quarantine.Reachable(ctx, tips, slices.Collect(maps.Values(known)))
	if !errors.Is(lack, refs.ErrMissing) {
		return fresh, lack
	}
	// A remote that has moved on, or a transfer that failed, is no reason to skip a ref.
	switch now, err := x.list(ctx); {
	case err != nil:
		return nil, err
	case !slices.Equal(tipsOf(now, wanted), tips):
		return nil, errOutdated
	case refusal != nil && !errors.Is(refusal, refs.ErrMissing):
		return nil, x.unreachable(refusal)
	case len(wanted) == 1:
		x.skipTheirs(wanted[0], cmp.Or(refusal, lack))
		return nil, nil
	}
	first, err := x.fetch(ctx, wanted[:len(wanted)/2], known)
	if err != nil {
		return nil, err
	}
	second, err := x.fetch(ctx, wanted[len(wanted)/2:], known)
	return append(first, second...), err
}

func (x *exchange) inspect(ctx context.Context, wanted []string, fresh []refs.ID, came *arrivals) error {
	rules := inspect.Rules{Latest: x.store.now().Add(maxClockLead).Unix(), Text: checkArrivedText, Files: checkArrivedFiles, Profile: checkArrivedProfile}
	inspector, err := inspect.New(ctx, x.quarantine, fresh, rules)
	if err != nil {
		return err
	}
	passed := map[string]inspect.Findings{}
	for _, ref := range wanted {
		if x.skipped[ref] != nil {
			continue
		}
		var damage *chain.Damage
		if passed[ref], err = inspector.Ref(ctx, ref, x.theirs[ref]); errors.As(err, &damage) {
			x.refused[remoteRef{ref, x.theirs[ref]}] = err
			x.skipTheirs(ref, err)
		} else if err != nil {
			return err
		}
	}
	for _, name := range x.unsettled() {
		for _, ref := range []string{name, x.standingOf(name).grave()} {
			if findings, ok := passed[ref]; ok {
				came.add(ref, x.theirs[ref], findings)
			}
		}
	}
	return nil
}

func (a *arrivals) add(ref string, tip refs.ID, findings inspect.Findings) {
	a.tips[ref] = tip
	for _, object := range findings.Objects {
		a.objects[object.ID] = object
	}
	for _, m := range findings.Delivered {
		a.messages[m.ID], a.holders[m.ID] = m, append(a.holders[m.ID], ref)
	}
}

func checkArrivedText(m *format.Message) error {
	if len(m.Body) > MaxBodySize {
		return CheckBody(m.Body)
	}
	if m.Trailers.Get(format.KeySignal) == signalReaction {
		return checkEmoji(m.Subject)
	}
	return checkLine("the subject", m.Subject, MaxSubjectLength)
}

func checkArrivedProfile(fields format.Fields) error {
	change := ProfileChange{Alias: new(fields.String(format.FieldAlias)), Role: new(fields.String(format.FieldRole)), Title: new(fields.String(format.FieldTitle))}
	_, err := change.values()
	return cmp.Or(err, checkLabel("the description", fields.String(fieldDescription), MaxDescriptionLength))
}

func checkArrivedFiles(arrived []inspect.File) error {
	files, size := make([]File, len(arrived)), int64(0)
	for i, file := range arrived {
		files[i].Name, size = file.Name, size+file.Size
	}
	if size > MaxAttachmentsSize {
		return fmt.Errorf("attachments of %d bytes are over the limit", size)
	}
	return checkFiles(files)
}

// checkWhole guards against a listing that was made while another clone's push
// was moving its refs one by one. If a new message lacks one of its owners, and
// that ref has moved since, the round starts over.
func (x *exchange) checkWhole(ctx context.Context, came *arrivals) error {
	lacking := map[string]bool{}
	for id, m := range came.messages {
		for _, owner := range slices.Concat([]string{m.From, format.ChannelRef(m.Trailers.Get(format.KeyChannel))}, m.To, m.Cc) {
			if format.IsChain(owner) && x.skipped[owner] == nil && !slices.Contains(came.holders[id], owner) {
				lacking[owner] = true
			}
		}
	}
	if len(lacking) == 0 || x.secondLooks == maxSecondLooks {
		return nil
	}
	now, err := x.list(ctx)
	if err != nil {
		return err
	}
	for owner := range lacking {
		if now[owner] != x.theirs[owner] {
			x.secondLooks++
			return errOutdated
		}
	}
	return nil
}
