package tool

import "sync"

// Warnings gathers what a store left out during one call, such as a project that
// a broadcast could not reach. A model sees no stderr, and would take the result for whole.
type Warnings struct {
	mu    sync.Mutex
	notes []string
}

// Hear is for [gitmail.WithWarnings].
func (w *Warnings) Hear(err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.notes = append(w.notes, err.Error())
}

// AddTo puts the warnings after a result. It leaves out those that do not fit, and never cuts the result.
func (w *Warnings) AddTo(result Result) Result {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, line := range noteLines(w.notes) {
		if len(result.Text)+len(line) < maxResult {
			result.Text += "\n" + line
		}
	}
	return result
}
