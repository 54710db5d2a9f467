package session

import (
	"context"
	"strings"

	"git-mail/gitmail/claim"
	"git-mail/gitmail/internal/presence"
)

// maxCautions bounds the cautions that wait for the next notice. The latest stay.
const maxCautions = 20

// Guard is [claim.Guard] for the session. It gives the reason why the tool must
// not run, or "". A caution goes into the next notice, since not every harness
// takes text ahead of a tool.
func (s *Session) Guard(ctx context.Context, access claim.Access) (block string, err error) {
	box, err := s.Mailbox()
	if err != nil {
		return "", err
	}
	verdict := claim.Guard(ctx, box, access)
	if verdict.Caution == "" {
		return verdict.Block, nil
	}
	return verdict.Block, s.change(ctx, func(record *presence.Session) {
		added := without(strings.Split(verdict.Caution, "\n"), record.Cautions)
		all := append(record.Cautions, added...)
		record.Cautions = all[max(0, len(all)-maxCautions):]
	})
}
