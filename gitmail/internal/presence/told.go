package presence

import "git-mail/refs"

const toldSuffix = ".told"

// Told is what the sessions of a mailbox have been told. Losing it repeats a
// notice and drops none.
type Told struct {
	// Position is the cursor up to which mail has been presented.
	Position string `json:",omitempty"`
	// Held are messages before Position that have not been presented yet.
	Held []refs.ID `json:",omitempty"`
	// Nudged is the cursor up to which unread mail has caused a reminder.
	Nudged string `json:",omitempty"`
	// Channels gives the cursor up to which each channel has been in a digest.
	Channels map[string]string `json:",omitempty"`
	// Peers are the live peers as last announced.
	Peers []string `json:",omitempty"`
}

// LoadTold gives the zero Told if there is none that can be read.
func LoadTold(repo *refs.Repo, actor string) Told {
	var told Told
	if !ReadJSON(Path(repo, actor, toldSuffix), &told) {
		return Told{}
	}
	return told
}

// SaveTold records what a mailbox's session has been told.
func SaveTold(repo *refs.Repo, actor string, told Told) error {
	return WriteJSON(repo, Path(repo, actor, toldSuffix), told)
}
