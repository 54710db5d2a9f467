package presence

import (
	"encoding/json"
	"os"

	"git-mail/refs"
)

const toldSuffix = ".told"

// Told is what the sessions of a mailbox have been told. Losing it repeats a
// notice and drops none.
type Told struct {
	// Position is the cursor up to which mail has been presented.
	Position string `json:",omitempty"`
	// Held are messages before Position that wait for the session to be idle.
	Held []refs.ID `json:",omitempty"`
	// Nudged is the cursor up to which unread mail has caused a reminder.
	Nudged string `json:",omitempty"`
	// Peers are the live peers as last announced.
	Peers []string `json:",omitempty"`
}

// LoadTold gives the zero Told if there is none that can be read.
func LoadTold(repo *refs.Repo, actor string) Told {
	var told Told
	if data, err := os.ReadFile(Path(repo, actor, toldSuffix)); err != nil || json.Unmarshal(data, &told) != nil {
		return Told{}
	}
	return told
}

// SaveTold records what a mailbox's session has been told.
func SaveTold(repo *refs.Repo, actor string, told Told) error {
	data, err := json.Marshal(told)
	if err != nil {
		return err
	}
	return repo.WriteState(Path(repo, actor, toldSuffix), data)
}
