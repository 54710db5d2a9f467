package doctor

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"git-mail/gitmail/internal/format"
	"git-mail/gitmail/internal/refspec"
	"git-mail/refs"
)

// checkRemotes looks for settings under which a plain push or fetch moves mail.
func (c *checkup) checkRemotes(ctx context.Context) (string, error) {
	config, err := refs.Output(c.repo.Porcelain(ctx, "config", "--list", "--null"))
	if err != nil {
		return "", err
	}
	mail := []string{c.repo.RefName(format.User)}
	for name := range c.tips {
		mail = append(mail, c.repo.RefName(name))
	}
	exclusion := "^" + c.repo.RefName("*")
	remotes := refspec.Remotes(string(config))
	for _, name := range slices.Sorted(maps.Keys(remotes)) {
		remote := remotes[name]
		setting := func(key string) string { return shellWord("remote." + name + "." + key) }
		excludeHint := func(key string) string {
			return fmt.Sprintf("keep mail out of it with: git config --add %s '%s'", setting(key), exclusion)
		}
		if remote.Mirror {
			detail := fmt.Sprintf("remote '%s' is a mirror: a push to it can publish all mail, "+
				"and deletes any there that it does not send", name)
			c.fault(detail, "push to it by refspecs instead, after: git config --unset-all "+setting("mirror"))
		}
		if spec := remote.Push.Sends(mail); spec != "" {
			detail := fmt.Sprintf("a push to remote '%s' publishes mail, by the refspec %s", name, spec)
			c.fault(detail, excludeHint("push"))
		}
		if spec := remote.Fetch.Overwrites(mail); spec != "" {
			hint := "narrow that refspec, in " + setting("fetch") + "; 'git mail sync' merges mail instead"
			if append(remote.Fetch, exclusion).Overwrites(mail) == "" {
				hint = excludeHint("fetch")
			}
			detail := fmt.Sprintf("a fetch from remote '%s' overwrites mailboxes, and with --prune deletes them, "+
				"by the refspec %s", name, spec)
			c.fault(detail, hint)
		}
	}
	return "no plain push or fetch moves mail", nil
}
