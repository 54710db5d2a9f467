package format

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// User is the mailbox of the person who runs the agents.
const User = "user"

// Prefixes of the refs that are not mailboxes.
const (
	ChannelPrefix   = "channel+"
	TombstonePrefix = "deleted+"
)

// MaxChannelPath is the longest channel path, in bytes.
const MaxChannelPath = 200

func isLowerOrDigit(c rune) bool { return c >= 'a' && c <= 'z' || c >= '0' && c <= '9' }

// ValidName reports whether name can be a mailbox, a segment of a channel's
// path or a project.
func ValidName(name string) bool {
	return name != "" && len(name) <= 64 && isLowerOrDigit(rune(name[0])) && !isDeviceName(name) &&
		!strings.ContainsFunc(name, func(c rune) bool { return !isLowerOrDigit(c) && c != '_' && c != '-' })
}

// isDeviceName reports whether Windows could not make a ref file of that name.
func isDeviceName(name string) bool {
	if len(name) == 4 && name[3] >= '0' && name[3] <= '9' {
		return name[:3] == "com" || name[:3] == "lpt"
	}
	return slices.Contains([]string{"con", "prn", "aux", "nul"}, name)
}

// ValidAddress reports whether address is a name, or a name@project.
func ValidAddress(address string) bool {
	name, project, qualified := strings.Cut(address, "@")
	return ValidName(name) && (!qualified || ValidName(project))
}

// ValidChannel reports whether path, such as build/api, can be a channel.
func ValidChannel(path string) bool {
	return len(path) <= MaxChannelPath && !slices.ContainsFunc(strings.Split(path, "/"), func(s string) bool { return !ValidName(s) })
}

// ChannelRef gives the name of a channel's ref within the namespace.
func ChannelRef(path string) string { return ChannelPrefix + strings.ReplaceAll(path, "/", "+") }

// ChannelPath is the inverse of [ChannelRef]. It reports false for any other ref.
func ChannelPath(ref string) (string, bool) {
	path, ok := strings.CutPrefix(ref, ChannelPrefix)
	path = strings.ReplaceAll(path, "+", "/")
	return path, ok && ValidChannel(path) && !strings.Contains(ref, "/")
}

// IsChain reports whether a ref of that name is a mailbox or a channel.
func IsChain(ref string) bool {
	_, isChannel := ChannelPath(ref)
	return isChannel || ValidName(ref)
}

// specialToGit matches the names that git's fsck refuses or inspects, and the
// short names that Windows may give them.
var specialToGit = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^(\.git(modules|attributes)?|(g[a-z0-9]{0,5})?~[0-9]+)[. ]*(:|$)`)
})

// ValidAttachmentName reports whether name is a plain file name that is safe in
// a git tree, in a folder and on a terminal.
func ValidAttachmentName(name string) bool {
	return strings.Trim(name, ". ") != "" && len(name) <= 255 && utf8.ValidString(name) && !specialToGit().MatchString(name) &&
		!strings.ContainsFunc(name, func(c rune) bool { return c == '/' || c == '\\' || unicode.In(c, unicode.Cc, unicode.Cf) })
}
