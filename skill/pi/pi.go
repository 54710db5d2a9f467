// Package pi holds the extension that connects the Pi coding agent to git-mail.
package pi

import _ "embed" // for the extension's source

// Extension is the source of the extension: one TypeScript file, which Pi
// loads from its extensions folder with no build step.
//
//go:embed git-mail.ts
var Extension string
