package gitmail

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
	repo := c.store.repo
	config, err := refs.Output(repo.Porcelain(ctx, "config", "--list", "--null"))
	if err != nil {
		return "", err
	}
	namespace := repo.RefName("")
	mail := []string{namespace + format.User}
	for name := range c.tips {
		mail = append(mail, namespace+name)
	}
	remotes := refspec.Remotes(string(config))
	for _, name := range slices.Sorted(maps.Keys(remotes)) {
		remote := remotes[name]
		setting := func(key string) string { return shellWord("remote." + name + "." + key) }
		exclude := "keep mail out of it with: git config --add %s '^" + namespace + "*'"
		if remote.Mirror {
			c.fault(fmt.Sprintf("remote '%s' is a mirror: a push to it can publish all mail, and deletes any there that it does not send", name),
				"push to it by refspecs instead, after: git config --unset-all "+setting("mirror"))
		}
		if spec := remote.Push.Sends(mail); spec != "" {
			c.fault(fmt.Sprintf("a push to remote '%s' publishes mail, by the refspec %s", name, spec), fmt.Sprintf(exclude, setting("push")))
		}
		if spec := remote.Fetch.Overwrites(mail); spec != "" {
			hint := "narrow that refspec, in " + setting("fetch") + "; 'git mail sync' merges mail instead"
			if append(remote.Fetch, "^"+namespace+"*").Overwrites(mail) == "" {
				hint = fmt.Sprintf(exclude, setting("fetch"))
			}
			c.fault(fmt.Sprintf("a fetch from remote '%s' overwrites mailboxes, and with --prune deletes them, by the refspec %s", name, spec), hint)
		}
	}
	return "no plain push or fetch moves mail", nil
}
