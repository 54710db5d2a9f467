package bridge

import (
	"context"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"git-mail/cli/internal/hint"
	"git-mail/gitmail/claim"
	"git-mail/gitmail/session"
)

// guard judges a call of one of Pi's own tools that takes a path.
func (b *bridge) guard(ctx context.Context, live *session.Session, toolName, path string) result {
	access := claim.Access{Paths: []string{asPiReads(path)}, Dir: b.dir}
	switch toolName {
	case "write", "edit":
		access.Write = true
	case "read", "grep", "find", "ls":
	default:
		return result{}
	}
	block, err := live.Guard(ctx, access)
	b.warn(err)
	return result{Block: hint.Tools.Reword(block)}
}

// asPiReads gives the file that Pi's tools take a model's path for.
func asPiReads(path string) string {
	path = strings.TrimPrefix(strings.Map(plainSpace, path), "@")
	if home, err := os.UserHomeDir(); err == nil && (path == "~" || strings.HasPrefix(path, "~/")) {
		return filepath.Join(home, path[1:])
	}
	if address, err := url.Parse(path); err == nil && strings.HasPrefix(path, "file://") {
		path = address.Path
	}
	// Pi drops "link/.." without looking where the link leads.
	return filepath.Clean(path)
}

func plainSpace(r rune) rune {
	if r >= '\u2000' && r <= '\u200a' || strings.ContainsRune("\u00a0\u202f\u205f\u3000", r) {
		return ' '
	}
	return r
}
