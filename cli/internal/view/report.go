package view

import (
	"fmt"
	"slices"
	"strings"

	"git-mail/gitmail/session"
)

// stalled is the reports of one notice that say the same of one recipient.
type stalled struct {
	session.Report
	ids []string
}

func groupReports(reports []session.Report) (groups []stalled) {
	for _, report := range reports {
		i := slices.IndexFunc(groups, func(g stalled) bool {
			return g.To == report.To && g.Stall == report.Stall && g.Request == nil
		})
		if i < 0 {
			i = len(groups)
			groups = append(groups, stalled{Report: report})
		}
		groups[i].ids = append(groups[i].ids, report.ID)
	}
	return groups
}

// reports writes which of the session's own messages have come to nothing.
func (w *noticeWriter) reports(reports []session.Report) {
	// An id is short, and a sender needs each of them.
	const maxIDs = 12
	const kept = "It is kept for whoever resumes or adopts %[1]s."
	groups := groupReports(reports)
	minutes := fmt.Sprintf("%.0f minutes", session.StallAfter.Minutes())
	for _, g := range firstFew(w, groups) {
		ids := listFirst(g.ids, maxIDs)
		switch g.Stall {
		case session.EndedUnshown:
			w.say("%s ended without being shown your mail %s. "+kept, g.To, ids)
		case session.Unanswered:
			w.say("%s stopped before answering your mail %s: its session ended, or its turn failed. "+kept, g.To, ids)
		case session.MailboxDeleted:
			w.say("The mailbox %s has been deleted, so your mail %s will get no answer from it.", g.To, ids)
		case session.NotTakenUp:
			w.say("No session has taken up %s in %s, so your mail %s is unseen. See who is live: git mail agents",
				g.To, minutes, ids)
		case session.NotShown:
			w.say("%s is live, but has not been shown your mail %s in %s. It is in a long turn, or cannot be woken.",
				g.To, ids, minutes)
		case session.RequestFailed:
			w.failedRequest(g.Report)
		}
	}
	if rest := groups[len(firstFew(w, groups)):]; len(rest) > 0 {
		names := Each(rest, func(g stalled) string { return g.To })
		slices.Sort(names)
		names = slices.Compact(names)
		w.say("More of your mail has stalled, to %s. List with: git mail sent", clip(strings.Join(names, ", "), 400))
	}
}

func (w *noticeWriter) failedRequest(report session.Report) {
	request := report.Request
	reason := string(request.Reason)
	// A reason from another clone can be any text.
	if !slices.Contains(ownReasons, request.Reason) {
		reason = "no known reason"
	}
	if request.Answer == "" {
		w.say("Your request %s to %s has failed: %s.", report.ID, report.To, reason)
		return
	}
	w.say("Your request %s to %s has failed: %s.%s", report.ID, report.To, reason, w.framing())
	w.item("%s", request.Answer)
}

// predecessors writes who has left mail behind in the session's worktree.
func (w *noticeWriter) predecessors(all []session.Predecessor) {
	for _, p := range all {
		var left []string
		if p.Unread > 0 {
			left = append(left, fmt.Sprintf("%d unread", p.Unread))
		}
		if p.Unanswered > 0 {
			left = append(left, fmt.Sprintf("%d unanswered", p.Unanswered))
		}
		w.say("%s ended here with %s; git mail adopt %[1]s", p.Name, strings.Join(left, " and "))
	}
	if len(all) > 0 {
		w.say("Adopt a mailbox only if you are to carry on its work.")
	}
}
