package view

import (
	"fmt"

	"git-mail/gitmail"
)

// Diffstat sums up the commits that a message carries.
type Diffstat struct {
	Commits    int `json:"commits"`
	Files      int `json:"files"`
	Insertions int `json:"insertions"`
	Deletions  int `json:"deletions"`
	// Changes may name fewer than Files.
	Changes []FileChange `json:"changes"`
}

// FileChange is one file's line of a diffstat.
type FileChange struct {
	Path       string `json:"path"`
	Insertions int    `json:"insertions"`
	Deletions  int    `json:"deletions"`
	Binary     bool   `json:"binary"`
}

func newDiffstat(d *gitmail.Diffstat) *Diffstat {
	if d == nil {
		return nil
	}
	return &Diffstat{
		Commits: d.Commits, Files: d.Files, Insertions: d.Insertions, Deletions: d.Deletions,
		Changes: Each(d.Changes, func(c gitmail.FileChange) FileChange { return FileChange(c) }),
	}
}

// text writes the totals as a header of the message with that id, and each file under them.
func (d *Diffstat) text(t *Text, id string) {
	t.Field("Commits", fmt.Sprintf("%d, with %s changed, %s(+), %s(-); 'git mail apply %s' applies them",
		d.Commits, Count(d.Files, "file"), Count(d.Insertions, "insertion"), Count(d.Deletions, "deletion"), id))
	const indent = "          "
	t.peers().Table(Each(d.Changes, func(c FileChange) []string {
		if c.Binary {
			return []string{indent, Line(c.Path), "|", "binary"}
		}
		added := t.Paint(Green, fmt.Sprint("+", c.Insertions))
		removed := t.Paint(Red, fmt.Sprint("-", c.Deletions))
		return []string{indent, Line(c.Path), "|", added, removed}
	}))
	if rest := d.Files - len(d.Changes); rest > 0 {
		t.Printf("%s  and %d more", indent, rest)
	}
}

// Commit is a commit that was made from a patch.
type Commit struct {
	Commit  string `json:"commit"`
	Author  string `json:"author"`
	Subject string `json:"subject"`
}

// Commits converts what an apply made.
func Commits(applied []gitmail.Applied) List[Commit] {
	return NewList(gitmail.Page[gitmail.Applied]{Items: applied}, func(a gitmail.Applied) Commit { return Commit(a) },
		"nothing to apply: this branch has had those changes already")
}

// Cells gives the hash, author and subject.
func (c Commit) Cells(t *Text) []string {
	return []string{"applied", t.Paint(Yellow, fmt.Sprintf("%.12s", c.Commit)), Line(c.Author), Line(c.Subject)}
}
