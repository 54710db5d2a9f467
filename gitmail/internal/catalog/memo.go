package catalog

import (
	"iter"

	"git-mail/gitmail/internal/index/kv"
	"git-mail/refs"
)

// Refs yields, in no order, the name and the tip of every chain that can be read and is not retired.
func (v *View) Refs() iter.Seq2[string, refs.ID] {
	return func(yield func(string, refs.ID) bool) {
		for key, data := range v.table.Descend(keyChain, "") {
			name := string(key)
			if !v.listing.IsRetired(name) && !yield(name, decodeChain(data).tip) {
				return
			}
		}
	}
}

// Memo gives what [View.SetMemo] kept for one of [View.Refs] at its present tip, or nil.
// It is valid as long as the view.
func (v *View) Memo(name string) []byte {
	d := kv.Decoder(v.table.Get(keyMemo + name))
	if len(d) == 0 || d.ID() != v.chain(name).tip {
		return nil
	}
	return d
}

// SetMemo keeps what follows from a chain's entries up to tip, so that a listing of many chains need not
// open each. It keeps nothing for a chain that has moved on, or of which a reader must be warned.
func (v *View) SetMemo(name string, tip refs.ID, memo []byte) {
	state := v.chain(name)
	if state.tip != tip || state.doubted || len(state.damaged) > 0 {
		return
	}
	v.table.Put(keyMemo+name, append(kv.Encoder{}.ID(tip), memo...))
	v.work++
}
