package exchange

import (
	"context"
	"os"

	"git-mail/gitmail/internal/format"
	"git-mail/refs"
)

const (
	day = 24 * 60 * 60
	// maxClockLead is how far ahead another clone's clock may be, in seconds. No entry is dated
	// before its parent, so one from the far future would sort a chain among the code for good.
	maxClockLead = 10 * 365 * day
	// earliestNow is the start of 2026. A clock that says less is behind.
	earliestNow = 1_767_225_600
)

func (p *peer) now() int64 { return max(p.ledger.Now().Unix(), earliestNow) }

// latestToPull is the latest date that this clone takes from another.
func (p *peer) latestToPull() int64 { return p.now() + maxClockLead }

// latestToPush is the latest date that other clones can be expected to take. This
// clock may be the wrong one, so it is believed only up to a time that something
// else has seen: this program's file, or the remote's mail, as far as objects holds it.
func (x *exchange) latestToPush(ctx context.Context, objects *refs.Repo) (int64, error) {
	now := x.now()
	seen := max(earliestNow, installedAt())
	tips, err := objects.ReadAll(ctx, allTips(x.theirs))
	for _, tip := range tips {
		if newest := newestTime(tip); newest <= now+maxClockLead {
			seen = max(seen, newest)
		}
	}
	return min(now, seen) + maxClockLead, err
}

// tooLateToPush is [datedAfter] for local refs, and gives the date that it went by. It
// reads the remote's tips only if this program's file does not vouch for all the refs.
func (x *exchange) tooLateToPush(
	ctx context.Context, tips map[string]refs.ID,
) (ahead map[string]int64, latest int64, err error) {
	latest = min(x.now(), max(earliestNow, installedAt())) + maxClockLead
	ahead, err = datedAfter(ctx, x.repo, tips, latest)
	if err != nil || len(ahead) == 0 {
		return nil, latest, err
	}
	latest, err = x.latestToPush(ctx, x.repo)
	if err != nil {
		return nil, 0, err
	}
	ahead, err = datedAfter(ctx, x.repo, tips, latest)
	return ahead, latest, err
}

// installedAt gives the date of this program's file, or 0.
func installedAt() int64 {
	path, err := os.Executable()
	if err != nil {
		return 0
	}
	info, err := os.Stat(path)
	if err != nil {
		return 0
	}
	return info.ModTime().Unix()
}

// newestTime gives the latest true time in all of a commit's history, which its
// committer date tells without a walk. It gives 0 for an object that git-mail did not write.
func newestTime(object refs.Object) int64 {
	commit, err := refs.ParseCommit(object.Data)
	if err != nil || object.Kind != refs.KindCommit || !format.IsCommitter(commit.Committer) {
		return 0
	}
	return format.Unshifted(commit.Committer.Time)
}

// datedAfter gives those of the refs whose history holds a time after latest, each with its newest time.
func datedAfter(
	ctx context.Context, objects *refs.Repo, tips map[string]refs.ID, latest int64,
) (map[string]int64, error) {
	var names []string
	for ref, tip := range tips {
		if _, ok := chainOf(ref); ok && tip.Valid() {
			names = append(names, ref)
		}
	}
	commits, err := objects.ReadAll(ctx, tipsOf(tips, names))
	ahead := map[string]int64{}
	for i, commit := range commits {
		if newest := newestTime(commit); newest > latest {
			ahead[names[i]] = newest
		}
	}
	return ahead, err
}
