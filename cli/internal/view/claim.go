package view

import (
	"fmt"
	"strings"
	"time"

	"git-mail/gitmail"
	"git-mail/gitmail/claim"
)

// Claim is one mailbox's hold on a file, a folder or a glob.
type Claim struct {
	Path      string    `json:"path"`
	Actor     string    `json:"actor"`
	WorkTree  string    `json:"worktree"`
	ClaimedAt time.Time `json:"claimedAt"`
	ExpiresAt time.Time `json:"expiresAt"`
	// Turn says that a write took the claim, and Renewed that a live session keeps it going.
	Turn    bool `json:"turn"`
	Renewed bool `json:"renewed"`
}

// NewClaim converts a claim.
func NewClaim(c claim.Claim) Claim {
	return Claim{
		Path: c.Path, Actor: c.Actor, WorkTree: c.WorkTree,
		ClaimedAt: c.ClaimedAt, ExpiresAt: c.ExpiresAt, Turn: c.Turn, Renewed: c.Renewed,
	}
}

// Claims converts a listing.
func Claims(claims []claim.Claim) List[Claim] {
	return NewList(gitmail.Page[claim.Claim]{Items: claims}, NewClaim, "no claims")
}

// Cells gives the path, the holder, the term and the worktree.
func (c Claim) Cells(t *Text) []string {
	return []string{t.Paint(Bold, Line(c.Path)), Line(c.Actor), c.term(), t.Paint(Faint, Line(c.WorkTree))}
}

func (c Claim) term() string {
	switch {
	case c.Turn:
		return "for this turn"
	case c.Renewed:
		return "while the session lives"
	default:
		return "until " + Stamp(c.ExpiresAt)
	}
}

// Overlap is a file that live sessions have changed in more than one worktree.
type Overlap struct {
	Path    string   `json:"path"`
	Changes []Change `json:"changes"`
}

// Change says who changed a file, and where.
type Change struct {
	Actor    string `json:"actor"`
	WorkTree string `json:"worktree"`
	Branch   string `json:"branch"`
}

func newOverlap(o claim.Overlap) Overlap {
	return Overlap{Path: o.Path, Changes: Each(o.Changes, func(c claim.Change) Change { return Change(c) })}
}

// Cells gives the path, and who changed it where.
func (o Overlap) Cells(t *Text) []string {
	changes := Each(o.Changes, func(c Change) string {
		if c.Branch == "" {
			return c.Actor + " in " + c.WorkTree
		}
		return c.Actor + " on " + c.Branch
	})
	return []string{t.Paint(Bold, Line(o.Path)), Line("changed by " + strings.Join(changes, ", "))}
}

// ClaimsAndOverlaps is who holds which files, and which files will have to be merged.
type ClaimsAndOverlaps struct {
	List[Claim]
	Overlaps []Overlap `json:"overlaps"`
}

// NewClaimsAndOverlaps converts both listings.
func NewClaimsAndOverlaps(claims []claim.Claim, overlaps []claim.Overlap) ClaimsAndOverlaps {
	return ClaimsAndOverlaps{List: Claims(claims), Overlaps: Each(overlaps, newOverlap)}
}

// Text writes a table of each.
func (c ClaimsAndOverlaps) Text(t *Text) {
	c.List.Text(t)
	if len(c.Overlaps) > 0 {
		t.Printf("\nin more than one worktree:")
		List[Overlap]{Items: c.Overlaps}.Text(t)
	}
}

// Rows gives the claims and then the overlaps as one list, which one offset pages through.
func (c ClaimsAndOverlaps) Rows() List[Tabular] {
	claims := Each(c.Items, func(held Claim) Tabular { return held })
	overlaps := Each(c.Overlaps, func(o Overlap) Tabular { return o })
	return List[Tabular]{Items: append(claims, overlaps...)}
}

// Grant is what was claimed.
type Grant struct {
	List[Claim]
	// Notes are for the claimant to read. A command prints them to stderr too.
	Notes []string `json:"notes,omitempty"`
}

// NewGrant converts a grant.
func NewGrant(g claim.Grant) Grant {
	return Grant{List: Claims(g.Claims), Notes: Each(g.Elsewhere, func(c claim.Claim) string {
		return fmt.Sprintf("%s holds %q in another worktree, %q; expect a merge conflict.", c.Actor, c.Path, c.WorkTree)
	})}
}

// Text writes a line for each claim.
func (g Grant) Text(t *Text) {
	for _, c := range g.Items {
		t.Printf("claimed %s %s", t.Paint(Bold, Line(c.Path)), c.term())
	}
}

// Release is the claims that were given up.
type Release struct{ List[Claim] }

// Released converts the claims that were given up.
func Released(claims []claim.Claim) Release { return Release{Claims(claims)} }

// Text writes a line for each claim.
func (r Release) Text(t *Text) {
	if len(r.Items) == 0 {
		t.Printf("nothing to release")
	}
	for _, c := range r.Items {
		t.peers().Printf("released %s", t.Paint(Bold, Line(c.Path)))
	}
}
