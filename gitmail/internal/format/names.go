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

// The longest name and the longest name of an attachment, in bytes.
const (
	maxName           = 64
	maxAttachmentName = 255
)

func isLowerOrDigit(c rune) bool { return c >= 'a' && c <= 'z' || c >= '0' && c <= '9' }

// ValidName reports whether name can be a mailbox, a segment of a channel's
// path or a project.
func ValidName(name string) bool {
	if name == "" || len(name) > maxName || isDeviceName(name) {
		return false
	}
	forbidden := func(c rune) bool { return !isLowerOrDigit(c) && c != '_' && c != '-' }
	return isLowerOrDigit(rune(name[0])) && !strings.ContainsFunc(name, forbidden)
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
	if len(path) > MaxChannelPath {
		return false
	}
	for segment := range strings.SplitSeq(path, "/") {
		if !ValidName(segment) {
			return false
		}
	}
	return true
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
	onlyDotsAndSpaces := strings.Trim(name, ". ") == ""
	if onlyDotsAndSpaces || len(name) > maxAttachmentName || !utf8.ValidString(name) {
		return false
	}
	forbidden := func(c rune) bool { return c == '/' || c == '\\' || unicode.In(c, unicode.Cc, unicode.Cf) }
	return !strings.ContainsFunc(name, forbidden) && !specialToGit().MatchString(name)
}
