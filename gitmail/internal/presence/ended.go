package presence

import (
	"slices"
	"strings"

	"git-mail/refs"
)

// maxEnded bounds the list that [NoteEnded] keeps for a worktree.
const maxEnded = 8

func endedListPath(repo *refs.Repo, place Key) string {
	return strings.TrimSuffix(bindingPath(repo, place), bindingSuffix) + ".ended"
}

// NoteEnded adds a session, unless it is a subagent, to what [EndedIn] gives for its worktree.
func NoteEnded(repo *refs.Repo, s *Session) error {
	if s.Parent != "" || s.Place == "" {
		return nil
	}
	actors := slices.DeleteFunc(EndedIn(repo, s.Place), func(actor string) bool { return actor == s.Actor })
	actors = append(actors, s.Actor)
	return WriteJSON(repo, endedListPath(repo, s.Place), actors[max(0, len(actors)-maxEnded):])
}

// EndedIn names the mailboxes whose sessions were the last to end in a worktree, oldest first.
func EndedIn(repo *refs.Repo, place Key) (actors []string) {
	ReadJSON(endedListPath(repo, place), &actors)
	return actors
}
