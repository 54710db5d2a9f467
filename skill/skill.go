// Package skill holds the pages that teach an agent to use git-mail, in the
// Agent Skills format.
package skill

import _ "embed" // for the pages

// Main is SKILL.md: the conventions, and the commands for plain mail.
//
//go:embed SKILL.md
var Main string

// Reference is reference.md, which an agent opens only when it needs channels,
// requests, claims or dispatch.
//
//go:embed reference.md
var Reference string
