package view

import (
	"maps"
	"slices"
	"strings"

	"git-mail/gitmail"
)

// Sync is what a sync did.
type Sync struct {
	Remote     string       `json:"remote"`
	Pulled     int          `json:"pulled"`
	Pushed     int          `json:"pushed"`
	PulledRefs []string     `json:"pulledRefs"`
	PushedRefs []string     `json:"pushedRefs"`
	Skipped    []SkippedRef `json:"skipped"`
	Redated    []Redated    `json:"redated"`
}

// Redated is a message that got a new id when its date, or an earlier one in its thread, was fixed.
type Redated struct {
	ID    string `json:"id"`
	OldID string `json:"oldId"`
}

// SkippedRef is a ref that a sync left alone, and why.
type SkippedRef struct {
	Ref string `json:"ref"`
	Failure
}

// NewSync converts the result of a sync.
func NewSync(r gitmail.SyncResult) Sync {
	return Sync{
		Remote: r.Remote, Pulled: r.Pulled, Pushed: r.Pushed,
		PulledRefs: NonNil(r.PulledRefs), PushedRefs: NonNil(r.PushedRefs),
		Skipped: Each(r.Skipped, newSkippedRef),
		Redated: newRedated(r.Redated),
	}
}

func newRedated(ids map[string]string) []Redated {
	return Each(slices.Sorted(maps.Keys(ids)), func(old string) Redated { return Redated{ID: ids[old], OldID: old} })
}

func newSkippedRef(s gitmail.SkippedRef) SkippedRef {
	return SkippedRef{Ref: s.Name, Failure: NewFailure(s.Err)}
}

// Text writes one line, and one more for each new id.
func (s Sync) Text(t *Text) {
	var parts []string
	if len(s.PulledRefs) > 0 {
		parts = append(parts, "pulled "+syncedAmount(s.Pulled, s.PulledRefs))
	}
	if len(s.PushedRefs) > 0 {
		parts = append(parts, "pushed "+syncedAmount(s.Pushed, s.PushedRefs))
	}
	if len(s.Skipped) > 0 {
		parts = append(parts, "skipped "+Count(len(s.Skipped), "ref"))
	}
	if len(parts) == 0 {
		parts = []string{"up to date"}
	}
	t.Printf("%s: %s", Line(s.Remote), strings.Join(parts, ", "))
	for _, message := range s.Redated {
		t.Printf("fixing dates changed the id %s to %s", message.OldID, message.ID)
	}
}

func syncedAmount(messages int, refs []string) string {
	if messages == 0 {
		return "changes to " + Count(len(refs), "ref")
	}
	return Count(messages, "message")
}
