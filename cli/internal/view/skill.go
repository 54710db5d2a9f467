package view

import "strings"

// SkillPage is a page of the skill.
type SkillPage struct {
	Markdown string `json:"markdown"`
}

// Text writes the page as it is.
func (p SkillPage) Text(t *Text) { t.Printf("%s", strings.TrimSuffix(p.Markdown, "\n")) }
