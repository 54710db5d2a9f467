package catalog

import (
	"bytes"
	"context"
	"maps"
	"slices"

	"git-mail/gitmail/internal/chain"
	"git-mail/gitmail/internal/fault"
	"git-mail/gitmail/internal/format"
	"git-mail/gitmail/internal/index"
	"git-mail/gitmail/internal/index/kv"
	"git-mail/refs"
)

// chainState says how far the catalog has read one chain.
type chainState struct {
	// tip is the entry up to which every delivery is filed.
	tip refs.ID
	// pending is the entry up to which some are, in a file that was saved half way.
	pending refs.ID
	// doubted says that the tip is not where git-mail left the chain.
	doubted bool
	// damaged maps each object that could not be used to the reason.
	damaged map[refs.ID]string
}

func (s *chainState) noteDamage(id refs.ID, reason error) {
	if s.damaged == nil {
		s.damaged = map[refs.ID]string{}
	}
	s.damaged[id] = reason.Error()
}

func (v *View) storeChain(name string) { v.table.Put(keyChain+name, v.chains[name].appendTo(nil)) }

func (s *chainState) appendTo(data kv.Encoder) kv.Encoder {
	doubted := uint64(0)
	if s.doubted {
		doubted = 1
	}
	data = data.ID(s.tip).ID(s.pending).Number(doubted)
	if len(s.damaged) == 0 {
		return data
	}
	for _, id := range slices.Sorted(maps.Keys(s.damaged)) {
		data = data.ID(id).Text(s.damaged[id])
	}
	return data
}

func decodeChain(data []byte) *chainState {
	d := kv.Decoder(data)
	s := &chainState{tip: d.ID()}
	s.pending = d.ID()
	s.doubted = d.Number() != 0
	if len(d) > 0 {
		s.damaged = map[refs.ID]string{}
	}
	for len(d) > 0 {
		id := d.ID()
		s.damaged[id] = d.Text()
	}
	return s
}

// chain gives the state of a chain that can be read.
func (v *View) chain(name string) *chainState {
	if state := v.chains[name]; state != nil {
		return state
	}
	return decodeChain(v.table.Get(keyChain + name))
}

// loadChains takes out of tips the chains that have not moved and have nothing wrong, and loads
// the states of all others. For the former, which are nearly all, it allocates nothing.
func (v *View) loadChains(tips map[string]refs.ID) {
	v.chains = map[string]*chainState{}
	var sound []byte
	for name, data := range v.table.Descend(keyChain, "") {
		sound = (&chainState{tip: tips[string(name)]}).appendTo(sound[:0])
		if bytes.Equal(data, sound) {
			delete(tips, string(name))
		} else {
			v.chains[string(name)] = decodeChain(data)
		}
	}
}

// catchUp reads the chains that have moved. One that is gone, or no longer holds what was read of it, is forgotten.
func (v *View) catchUp(ctx context.Context) error {
	listing, err := v.ledger.ListWhole(ctx)
	if err != nil {
		return err
	}
	v.listing = listing
	if err := v.checkRedactions(); err != nil {
		return err
	}
	tips := listing.Tips()
	v.loadChains(tips)
	maps.DeleteFunc(tips, func(name string, _ refs.ID) bool { return !format.IsChain(name) })
	stale, err := v.staleChains(ctx, tips)
	if err != nil {
		return err
	}
	var moved []string
	for name, tip := range tips {
		if known := v.chains[name]; known == nil || known.tip != tip || stale[name] {
			moved = append(moved, name)
		}
	}
	slices.Sort(moved)
	news := arrivals{}
	reached := map[string]*chainState{}
	for i, name := range moved {
		// The walks are the first half of the work, and each has an equal share of it.
		const share = 1000
		progress := func(done, total int) { v.progress(i*share+done*share/total, 2*share*len(moved)) }
		state, err := v.walk(ctx, name, tips[name], stale, news, progress)
		if failure := v.ledger.SkipChain(err); failure != nil {
			return failure
		}
		if err == nil {
			reached[name] = state
		} else if v.chains[name] != nil {
			stale[name] = true
		}
		progress(1, 1)
	}
	v.forget(stale)
	if err := v.fileAll(ctx, reached, news); err != nil {
		return err
	}
	v.warn(ctx, reached)
	return nil
}

// checkRedactions refuses a file from before a redaction, since even its free pages may tell of the text.
func (v *View) checkRedactions() error {
	current := string(v.listing.Refs[format.RedactionsRef])
	if v.table.Get(keyState) == nil {
		v.table.Put(keyWiped, []byte(current))
	}
	if string(v.table.Get(keyWiped)) != current {
		return kv.ErrUnusable
	}
	return nil
}

// progress reports on a catching up that has proved long.
func (v *View) progress(done, total int) {
	if v.walked >= chain.ProgressEvery {
		v.ledger.Progress("indexing all mail", done, total)
	}
}

// staleChains gives the chains of which what is known cannot be built on, as far as that shows without a walk.
func (v *View) staleChains(ctx context.Context, tips map[string]refs.ID) (map[string]bool, error) {
	stale := map[string]bool{}
	for name, state := range v.chains {
		mended, err := index.Mended(ctx, v.ledger.Repo, state.damaged)
		if err != nil {
			return nil, err
		}
		interrupted := state.pending != "" && state.pending != tips[name]
		if tips[name] == "" || interrupted || mended {
			stale[name] = true
		}
	}
	return stale, nil
}

// walk adds a chain's new deliveries to news, and gives its state as it will be once they are filed.
// If the chain has been rewritten, it counts as stale, and all its deliveries are new.
func (v *View) walk(
	ctx context.Context, name string, tip refs.ID, stale map[string]bool, news arrivals, progress func(done, total int),
) (*chainState, error) {
	state := &chainState{pending: tip}
	if known := v.chains[name]; known != nil && !stale[name] {
		state.tip = known.tip
		state.damaged = known.damaged
	}
	var deliveries []delivery
	visit := func(entry *format.Entry) {
		v.work++
		v.walked++
		if entry.Kind == format.Deliver {
			deliveries = append(deliveries, delivery{entry.Message, entry.Time, index.PlaceOf(entry)})
		}
	}
	span, err := chain.Walk(ctx, v.ledger.Repo, name, state.tip, tip, visit, progress)
	if err != nil {
		return nil, err
	}
	if !span.Continues && !span.Supersedes {
		stale[name] = true
		return v.walk(ctx, name, tip, stale, news, progress)
	}
	for _, damage := range span.Damaged {
		state.noteDamage(damage.ID, damage.Err)
	}
	news.add(name, deliveries)
	state.doubted = !v.ledger.CheckTip(ctx, name, tip)
	return state, nil
}

// warn says what a reader of each chain would be told. Those just reached have been checked for a rewrite.
func (v *View) warn(ctx context.Context, reached map[string]*chainState) {
	var troubled []string
	for name, state := range v.chains {
		if state.doubted || len(state.damaged) > 0 {
			troubled = append(troubled, name)
		}
	}
	slices.Sort(troubled)
	for _, name := range troubled {
		state := v.chains[name]
		for id, reason := range state.damaged {
			v.ledger.Skip(fault.DamagedObject(name, id, reason))
		}
		if state.doubted && reached[name] == nil {
			v.ledger.CheckTip(ctx, name, state.tip)
		}
	}
}

// CheckHolders warns of each chain that holds one of the records and has lost its newest entry.
// Catching up does not notice that in a chain which has not moved, and to read every tip would cost too much.
func (v *View) CheckHolders(ctx context.Context, records []*Record) error {
	var names []string
	for _, record := range records {
		names = append(names, record.Holders()...)
	}
	slices.Sort(names)
	names = slices.Compact(names)
	tips := make([]refs.ID, len(names))
	for i, name := range names {
		tips[i] = v.chain(name).tip
	}
	objects, err := v.ledger.Repo.ReadAll(ctx, tips)
	for i, object := range objects {
		if object.Kind == refs.KindCommit {
			continue
		}
		_, damage := chain.ReadEntry(ctx, v.ledger.Repo, names[i], object.ID)
		if err := v.ledger.SkipChain(damage); err != nil {
			return err
		}
	}
	return err
}
