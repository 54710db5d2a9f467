package refs

import (
	"context"
	"sync"
	"sync/atomic"
)

// Witness knows whether any update that was made with its context has taken
// effect. A program that is told to stop can then say truly what it has done.
type Witness struct {
	// committing is held for reading by each update that is moving refs.
	committing sync.RWMutex
	wrote      atomic.Bool
}

type witnessKey struct{}

// WithWitness gives a context whose updates, in any repository, the witness sees.
func WithWitness(ctx context.Context) (context.Context, *Witness) {
	w := &Witness{}
	return context.WithValue(ctx, witnessKey{}, w), w
}

func witnessOf(ctx context.Context) *Witness {
	if w, ok := ctx.Value(witnessKey{}).(*Witness); ok {
		return w
	}
	return &Witness{}
}

// Wrote waits for the updates that are moving refs, and reports whether any has taken effect.
func (w *Witness) Wrote() bool {
	w.committing.Lock()
	defer w.committing.Unlock()
	return w.wrote.Load()
}
