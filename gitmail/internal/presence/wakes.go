package presence

import (
	"slices"
	"time"

	"git-mail/refs"
)

// One cause may wake a mailbox WakeBudget times within WakeWindow. That stops
// agents from keeping each other busy for ever.
const (
	WakeBudget = 10
	WakeWindow = 30 * time.Minute
)

const wakesSuffix = ".wakes"

// Wakes are the times at which a mailbox was lately woken, by cause.
type Wakes map[string][]time.Time

// LoadWakes gives the wakes within the window that ends now.
func LoadWakes(repo *refs.Repo, actor string, now time.Time) Wakes {
	var stored Wakes
	ReadJSON(Path(repo, actor, wakesSuffix), &stored)
	// A time far in the future, left by a clock that was wrong, is outside the window too.
	outside := func(t time.Time) bool { return now.Sub(t).Abs() >= WakeWindow }
	wakes := Wakes{}
	for cause, times := range stored {
		recent := slices.DeleteFunc(times, outside)
		if len(recent) > 0 {
			wakes[cause] = recent
		}
	}
	return wakes
}

// Spent reports whether a cause has used up its budget.
func (w Wakes) Spent(cause string) bool { return len(w[cause]) >= WakeBudget }

// Add records one more wake of actor.
func (w Wakes) Add(repo *refs.Repo, actor, cause string, now time.Time) error {
	times := append(w[cause], now)
	w[cause] = times[max(0, len(times)-WakeBudget):]
	return WriteJSON(repo, Path(repo, actor, wakesSuffix), w)
}
