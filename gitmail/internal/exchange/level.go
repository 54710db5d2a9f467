package exchange

import (
	"maps"
	"time"

	"git-mail/refs"
)

// levelLifetime is how long a follower goes without checking that its mail can still be read.
const levelLifetime = time.Minute

// level is a state in which a sync found nothing to do. While it holds, a follower's poll only lists the remote.
type level struct {
	// stamp is the repository's [refs.Repo.Stamp].
	stamp   string
	tips    map[string]refs.ID
	foundAt time.Time
}

func (l level) holds(stamp string, theirs map[string]refs.ID) bool {
	return stamp != "" && stamp == l.stamp && time.Since(l.foundAt) < levelLifetime && maps.Equal(theirs, l.tips)
}

// noteIfLevel is for a round that has skipped nothing, and began when the repository had that stamp.
func (x *exchange) noteIfLevel(stamp string) {
	if len(x.result.PulledRefs)+len(x.result.PushedRefs) == 0 && maps.Equal(x.ours, x.theirs) {
		x.level = level{stamp: stamp, tips: x.theirs, foundAt: time.Now()}
	}
}
