// Package pi holds the extension that connects the Pi coding agent to git-mail.
package pi

import "git-mail/skill"

// Extension is what [skill.PiExtension] gives. A program that imports this package makes it at each start.
var Extension = skill.PiExtension()
