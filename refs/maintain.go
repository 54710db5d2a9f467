package refs

import (
	"context"
	"slices"
)

// maybeMaintain asks git now and then whether the repository needs packing, as
// git's own commands do. Git estimates the loose objects from those whose hash
// starts with 17, so only a new one of those, or a new pack, can change its answer.
func (r *Repo) maybeMaintain(stored []Object) {
	sampled := slices.ContainsFunc(stored, func(o Object) bool { return o.Kind == KindCommit && o.ID[:2] == "17" })
	if !sampled && !needsPack(stored) {
		return
	}
	if isFalse(r.configValue("maintenance.auto")) || checkWritable(r.CommonDir()) != nil {
		return
	}
	cmd := gitCommand(context.Background(), r.CommonDir(), "maintenance", "run", "--auto", "--quiet")
	detach(cmd, nil)
	if cmd.Start() == nil {
		go func() { _ = cmd.Wait() }()
	}
}
