package refs

import (
	"context"
	"slices"
	"strconv"
)

// maybeMaintain asks git now and then whether the repository needs packing, as
// git's own commands do. Git estimates the loose objects from those whose hash
// starts with 17, so only a new one of those, or a new pack, can change its answer.
func (r *Repo) maybeMaintain(stored []Object) {
	sampled := slices.ContainsFunc(stored, func(o Object) bool { return o.Kind == KindCommit && o.ID[:2] == "17" })
	if !sampled && !needsPack(stored) {
		return
	}
	if !r.wantsMaintenance() || checkWritable(r.CommonDir()) != nil {
		return
	}
	// Left to itself, git would move flushed refs into a file that it does not flush.
	cmd := r.Porcelain(context.Background(), "-c", "core.fsync=all", "maintenance", "run", "--auto", "--quiet")
	detach(cmd, nil)
	if cmd.Start() == nil {
		go func() { _ = cmd.Wait() }()
	}
}

// wantsMaintenance reads the settings that git's commands check before they ask.
// `git maintenance run --auto` itself does not, and its newer tasks ignore gc.auto.
func (r *Repo) wantsMaintenance() bool {
	if value, set := r.lookUpConfig("maintenance.auto"); set {
		return !isFalse(value)
	}
	threshold, err := strconv.Atoi(r.configValue("gc.auto"))
	return err != nil || threshold > 0
}
