package web

import (
	"bytes"
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"git-mail/cli/internal/view"
	"git-mail/gitmail"
)

const pageSize = 50

type messagePage = gitmail.Page[gitmail.Message]

// list gives a page of a folder's messages, newest first.
func (s *Server) list(r *http.Request) (any, error) {
	page, err := s.folder(r.Context(), r.URL.Query())
	rows := view.Rows(page)
	rows.Cursor = page.Next
	return rows, err
}

func (s *Server) folder(ctx context.Context, query url.Values) (messagePage, error) {
	paging := gitmail.Paging{Limit: pageSize, Cursor: query.Get("cursor")}
	switch folder := query.Get("folder"); folder {
	case "all":
		return s.store.Log(ctx, gitmail.LogQuery{Paging: paging})
	case "search":
		return s.store.Search(ctx, gitmail.SearchQuery{
			Paging: paging, Text: query.Get("text"), From: query.Get("from"), To: query.Get("to"),
		})
	case "mailbox":
		return s.mailboxFolder(ctx, query.Get("name"), query.Get("show"), paging)
	case "channel":
		posts, err := s.store.Posts(ctx, query.Get("name"), gitmail.PostsQuery{Paging: paging})
		slices.Reverse(posts.Items)
		return posts.Page, err
	default:
		return messagePage{}, gitmail.ErrInvalidInput.Errorf("%.80q is not a folder", folder).
			Hintf("use all, search, mailbox or channel")
	}
}

func (s *Server) mailboxFolder(ctx context.Context, name, show string, paging gitmail.Paging) (messagePage, error) {
	box, err := s.store.Mailbox(name)
	if err != nil {
		return messagePage{}, err
	}
	switch show {
	case "all":
		return s.store.Log(ctx, gitmail.LogQuery{Paging: paging, Mailbox: box.Name()})
	case "inbox", "unread", "received":
		return box.Inbox(ctx, gitmail.InboxQuery{Paging: paging, Unread: show == "unread", All: show == "received"})
	case "sent":
		sent, err := box.Sent(ctx, paging)
		messages := view.Each(sent.Items, func(m gitmail.SentMessage) gitmail.Message { return m.Message })
		return messagePage{Items: messages, More: sent.More, Next: sent.Next}, err
	default:
		return messagePage{}, gitmail.ErrInvalidInput.Errorf("%.80q is not a part of a mailbox", show).
			Hintf("use all, inbox, unread, received or sent")
	}
}

// thread is the part of a conversation that lies around one message.
type thread struct {
	Items []threadMessage `json:"items"`
	// Earlier and Later count the messages left out on either side.
	Earlier int `json:"earlier"`
	Later   int `json:"later"`
}

type threadMessage struct {
	view.Message
	Recipients []view.Recipient `json:"recipients"`
}

func (s *Server) thread(r *http.Request) (any, error) {
	ctx := r.Context()
	id := strings.ToLower(r.PathValue("id"))
	around, err := number(r, "around", pageSize, 100_000)
	if err != nil {
		return nil, err
	}
	all, err := s.store.Conversation(ctx, id)
	if err != nil {
		return nil, err
	}
	at := max(slices.IndexFunc(all, func(m gitmail.Message) bool { return strings.HasPrefix(m.Commit, id) }), 0)
	start := max(at-around, 0)
	end := min(at+around+1, len(all))
	if err := s.store.AddReactions(ctx, all[start:end]); err != nil {
		return nil, err
	}
	sent, err := s.store.Deliveries(ctx, all[start:end])
	items := view.Each(sent, func(m gitmail.SentMessage) threadMessage {
		return threadMessage{view.NewMessage(m.Message), view.Recipients(m)}
	})
	return thread{Items: items, Earlier: start, Later: len(all) - end}, err
}

func (s *Server) attachment(w http.ResponseWriter, r *http.Request) error {
	message, err := s.store.Message(r.Context(), r.PathValue("id"))
	if err != nil {
		return err
	}
	attachment, err := message.Attachment(r.URL.Query().Get("name"))
	if err != nil {
		return err
	}
	data, err := s.store.ReadAttachment(r.Context(), attachment)
	if err == nil {
		download(w, data)
	}
	return err
}

// export holds the whole file back, so that a failure is never saved as a short one.
func (s *Server) export(w http.ResponseWriter, r *http.Request) error {
	var file bytes.Buffer
	format := gitmail.ExportFormat(r.URL.Query().Get("format"))
	err := s.store.Export(r.Context(), &file, r.PathValue("id"), format)
	if err == nil {
		download(w, file.Bytes())
	}
	return err
}
