package bridge

import (
	"context"

	"git-mail/cli/internal/harness"
	"git-mail/cli/internal/hint"
	"git-mail/cli/internal/view"
	"git-mail/gitmail/claim"
	"git-mail/gitmail/session"
)

// guard judges a call of one of Pi's own tools that takes a path.
func (b *bridge) guard(ctx context.Context, live *session.Session, toolName, path string) result {
	guarded := harness.Pi.Tool(toolName)
	if guarded == nil {
		return result{}
	}
	access := claim.Access{Paths: []string{harness.PiPath(path)}, Dir: b.dir, Write: guarded.Writes}
	block, err := live.Guard(ctx, access)
	b.warn(err)
	return result{Block: view.Denial(hint.Tools.Reword(block))}
}
