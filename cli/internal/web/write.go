package web

import (
	"net/http"
	"slices"

	"git-mail/cli/internal/hint"
	"git-mail/cli/internal/view"
	"git-mail/gitmail"
)

// draft is mail from the person: a reply if ReplyTo is set, a broadcast to
// every live agent if Live is, and otherwise a new message.
type draft struct {
	To, Cc        []string
	Channel       string
	Subject, Body string
	Files         []gitmail.File
	// Key lets the page send again when it has not heard how the first try went.
	Key        string
	Live       bool
	ReplyTo    string
	SenderOnly bool
}

func (s *Server) send(r *http.Request, d draft) (any, error) {
	ctx := r.Context()
	person := s.store.Person()
	mail := gitmail.Draft{
		To: d.To, Cc: d.Cc, Channel: d.Channel, Subject: d.Subject, Body: d.Body, Files: d.Files, Key: d.Key,
	}
	var receipt gitmail.Receipt
	var err error
	switch {
	case d.ReplyTo != "" && d.SenderOnly:
		receipt, err = person.Reply(ctx, d.ReplyTo, gitmail.ReplySender, mail)
	case d.ReplyTo != "":
		receipt, err = person.Reply(ctx, d.ReplyTo, gitmail.ReplyAll, mail)
	case d.Live:
		receipt, err = person.Broadcast(ctx, gitmail.AgentQuery{Live: true}, mail)
	default:
		receipt, err = person.Send(ctx, mail)
	}
	return hint.Page.Receipt(view.NewReceipt(receipt)), err
}

// marking can name no mailbox: only the person's own is ever marked.
type marking struct {
	Mark gitmail.Mark
	IDs  []string
}

func (s *Server) mark(r *http.Request, m marking) (any, error) {
	ids, err := s.store.Person().Mark(r.Context(), m.Mark, m.IDs...)
	return view.Marked(m.Mark, ids), err
}

type reaction struct{ ID, Emoji string }

func (s *Server) react(r *http.Request, with reaction) (any, error) {
	receipt, err := s.store.Person().React(r.Context(), with.ID, with.Emoji)
	return hint.Page.Receipt(view.NewReceipt(receipt)), err
}

// deletion has no way to force: the page never deletes a live mailbox.
type deletion struct {
	Names  []string
	DryRun bool
}

// deleted is a deletion, with what each of its mailboxes held.
type deleted struct {
	view.Deletion
	Mailboxes []view.MailboxSummary `json:"mailboxes"`
}

func (s *Server) delete(r *http.Request, d deletion) (any, error) {
	all, err := s.store.Mailboxes(r.Context())
	if err != nil {
		return nil, err
	}
	done, err := s.store.DeleteMailboxes(r.Context(), gitmail.DeleteQuery{Names: d.Names, DryRun: d.DryRun})
	result := view.NewDeletion(done, d.DryRun)
	spared := func(m gitmail.MailboxSummary) bool { return !slices.Contains(result.Deleted, m.Name) }
	return deleted{result, view.Each(slices.DeleteFunc(all, spared), view.NewMailboxSummary)}, err
}
