package gitmail

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"git-mail/gitmail/internal/format"
	"git-mail/gitmail/internal/index"
	"git-mail/gitmail/internal/projects"
	"git-mail/refs"
)

// Crossing is the outcome of delivering a message in another repository. Each
// repository gets it for all of its recipients or for none.
type Crossing struct {
	Project string
	// Err is nil if it was delivered. Sending again with the same Key tries again.
	Err error
}

// isQualified reports whether an address is in another project.
func isQualified(address string) bool { return strings.Contains(address, "@") }

// deliverInOtherProjects delivers copies of a stored message in the other projects that it is for.
func (s *Store) deliverInOtherProjects(ctx context.Context, receipt *Receipt) {
	var names []string
	for _, address := range slices.Concat(receipt.To, receipt.Cc) {
		if _, project, qualified := strings.Cut(address, "@"); qualified && !slices.Contains(names, project) {
			names = append(names, project)
		}
	}
	for _, project := range names {
		err := s.inProject(ctx, project, func(other *Store) error {
			return s.deliverInProject(ctx, other, project, receipt)
		})
		receipt.Projects = append(receipt.Projects, Crossing{Project: project, Err: err})
		if err != nil {
			receipt.Notes = append(receipt.Notes, fmt.Sprintf("not delivered in the project '%s': %v", project, err))
		}
	}
}

func (s *Store) deliverInProject(ctx context.Context, other *Store, project string, receipt *Receipt) error {
	// A reply can come back only to a repository that is listed.
	home, err := projects.Enrol(s.repo.CommonDir())
	if err != nil {
		return err
	}
	duplicate, err := s.copyFor(ctx, receipt.stored, home, project)
	if err != nil {
		return err
	}
	files := make([]File, len(receipt.Attachments))
	for i, attachment := range receipt.Attachments {
		data, err := s.ReadAttachment(ctx, attachment)
		if err != nil {
			return err
		}
		files[i] = File{Name: attachment.Name, Data: data}
	}
	var muted []string
	err = other.update(ctx, func(c *change) error {
		if receipt.Repeated {
			if done, err := other.hasCopy(ctx, &duplicate); done || err != nil {
				return err
			}
		}
		message := duplicate
		muted = other.spendWakes(&message, receipt.Wake)
		_, err := c.post(ctx, message, nil, files, nil)
		return err
	})
	receipt.Notes = append(receipt.Notes, mutedNotes(muted)...)
	return err
}

// copyFor gives a message as the project there sees it: without a parent, and
// with each address as it is spelled there.
func (s *Store) copyFor(ctx context.Context, original *format.Message, home, there string) (format.Message, error) {
	respell := func(addresses ...string) []string {
		respelled := slices.Clone(addresses)
		for i, address := range addresses {
			if name, project, qualified := strings.Cut(address, "@"); !qualified {
				respelled[i] = name + "@" + home
			} else if project == there {
				respelled[i] = name
			}
		}
		return respelled
	}
	answers := string(original.Parent)
	if original.Parent != "" {
		parents, err := s.ledger.Messages(ctx, original.From, []refs.ID{original.Parent})
		if err != nil {
			return format.Message{}, err
		}
		if parents[0] != nil {
			answers = cmp.Or(parents[0].Trailers.Get(format.KeyOrigin), answers)
		}
	}
	// What means something only in this repository stays behind.
	local := []string{format.KeyNonce, format.KeyKey, format.KeyKind, format.KeyChannel, format.KeyWake, format.KeyQuiet}
	trailers := slices.DeleteFunc(slices.Clone(original.Trailers), func(t format.Trailer) bool {
		return slices.Contains(local, t.Key)
	})
	if !original.IsSignal() {
		trailers = trailers.With(format.KeyKind, format.KindCopy)
	}
	return format.Message{
		From: respell(original.From)[0], To: respell(original.To...), Cc: respell(original.Cc...),
		Subject: original.Subject, Body: original.Body,
		Trailers: slices.Clip(trailers.With(format.KeyOrigin, string(original.ID)).With(format.KeyInReplyTo, answers)),
	}, nil
}

// hasCopy reports whether an earlier try has delivered this copy.
func (s *Store) hasCopy(ctx context.Context, duplicate *format.Message) (bool, error) {
	recipients := slices.Concat(duplicate.To, duplicate.Cc)
	name := recipients[slices.IndexFunc(recipients, format.ValidName)]
	var records []*index.Record
	if err := s.ledger.View(ctx, name, func(v *index.View) error {
		records = slices.Collect(filter{from: duplicate.From}.apply(v.OfKind(format.KindCopy)))
		return nil
	}); err != nil {
		return false, err
	}
	copies, err := s.ledger.Messages(ctx, name, messageIDs(records))
	return slices.ContainsFunc(copies, func(m *format.Message) bool {
		return m != nil && m.Trailers.Get(format.KeyOrigin) == duplicate.Trailers.Get(format.KeyOrigin)
	}), err
}
