// Package skill holds the pages that teach an agent to use git-mail, in the
// Agent Skills format.
package skill

import (
	_ "embed" // for the pages

	"git-mail/skill/internal/bridge"
)

// Main is SKILL.md: the conventions, and the commands for plain mail.
//
//go:embed SKILL.md
var Main string

// Reference is reference.md, which an agent opens only when it needs channels,
// requests, claims or dispatch.
//
//go:embed reference.md
var Reference string

//go:embed pi/git-mail.ts
var piSource string

// PiExtension gives the source of the extension for Pi: one TypeScript file, which Pi
// loads from its extensions folder with no build step.
func PiExtension() string { return bridge.Bundle(piSource) }
