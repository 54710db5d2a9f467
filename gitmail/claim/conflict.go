package claim

import (
	"fmt"
	"strings"
)

const (
	// maxPathsNamed bounds the paths that one caution names.
	maxPathsNamed = 3
	// maxInFull is how many peers get a caution of their own. The rest share one.
	maxInFull = maxRemarks - 2
)

// peer is another mailbox, with the worktree in which it has claimed or changed something.
type peer struct {
	actor, workTree string
	changed         bool
}

// conflict is the paths that a peer has claimed or changed in another worktree, and that one write touches.
type conflict struct {
	peer
	branch string
	paths  []string
}

// conflicts gathers a write's coming merge conflicts by peer, so that any number of files takes few words.
type conflicts struct {
	all    []*conflict
	byPeer map[peer]*conflict
	claims map[*entry]bool
}

func newConflicts() *conflicts {
	return &conflicts{byPeer: map[peer]*conflict{}, claims: map[*entry]bool{}}
}

func (c *conflicts) addChange(set *changeSet, file area) {
	found := c.with(peer{actor: set.owner.Actor, workTree: set.WorkTree, changed: true})
	if len(found.paths) == 0 {
		found.branch = set.branch()
	}
	found.paths = append(found.paths, file.Base)
}

func (c *conflicts) addClaim(e *entry) {
	if c.claims[e] {
		return
	}
	c.claims[e] = true
	found := c.with(peer{actor: e.Actor, workTree: e.WorkTree})
	found.paths = append(found.paths, e.path())
}

func (c *conflicts) with(p peer) *conflict {
	if c.byPeer[p] == nil {
		c.byPeer[p] = &conflict{peer: p}
		c.all = append(c.all, c.byPeer[p])
	}
	return c.byPeer[p]
}

func (c *conflicts) cautions() []string {
	var cautions, others []string
	for i, found := range c.all {
		if i < maxInFull {
			cautions = append(cautions, found.caution())
		} else {
			others = append(others, fmt.Sprintf("%s (%s)", found.actor, found.where()))
		}
	}
	if len(others) > 0 {
		const caution = "Your change may also conflict with the work of %s."
		cautions = append(cautions, fmt.Sprintf(caution, someOf(others, "%s", maxRemarks)))
	}
	return cautions
}

func (c *conflict) caution() string {
	verb := "holds"
	if c.changed {
		verb = "has changed"
	}
	const caution = "%s %s %s in another worktree, %s. Your change may cause a merge conflict; consider writing to %s."
	return fmt.Sprintf(caution, c.actor, verb, someOf(c.paths, "%.100q", maxPathsNamed), c.where(), c.actor)
}

func (c *conflict) where() string {
	if c.branch == "" {
		return fmt.Sprintf("at %.200q", c.workTree)
	}
	return fmt.Sprintf("on branch %.100q", c.branch)
}

// someOf lists the first few items in a format, and counts the rest.
func someOf(items []string, format string, few int) string {
	var named []string
	for _, item := range items[:min(len(items), few)] {
		named = append(named, fmt.Sprintf(format, item))
	}
	list := strings.Join(named, ", ")
	if len(items) > few {
		return fmt.Sprintf("%s and %d more", list, len(items)-few)
	}
	return list
}
