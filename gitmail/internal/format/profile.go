package format

import (
	"bytes"
	"encoding/json"
	"maps"
)

// The profile fields that this version knows.
const (
	// FieldRegistered is true once a mailbox's owner has acted.
	FieldRegistered = "registered"
	// FieldAuto is true for a mailbox that was named automatically for a session.
	FieldAuto     = "auto"
	FieldRole     = "role"
	FieldAlias    = "alias"
	FieldTitle    = "title"
	FieldHidden   = "hidden"
	FieldReminder = "reminder"
	// FieldSuccessor names the mailbox that has taken this one's place.
	FieldSuccessor = "successor"
	// FieldDescription belongs to a channel.
	FieldDescription = "description"
)

// Fields is the content of profile.json. It keeps fields that it does not know.
type Fields map[string]Field

// Field is a value and the Seq of the entry that set it.
type Field struct {
	Seq   uint64          `json:"seq"`
	Value json.RawMessage `json:"value"`
}

// ParseFields reads profile.json.
func ParseFields(data []byte) (Fields, error) {
	fields := Fields{}
	if err := json.Unmarshal(data, &fields); err != nil || fields == nil {
		return nil, malformed("%s is not an object of fields", ProfileFile)
	}
	return fields, nil
}

// Encode gives the bytes of profile.json. Equal fields give equal bytes.
func (f Fields) Encode() ([]byte, error) {
	data, err := json.Marshal(f)
	return append(data, '\n'), err
}

// String gives a field's value, or "" if it is unset or not a string.
func (f Fields) String(name string) string {
	var value string
	if field, ok := f[name]; !ok || json.Unmarshal(field.Value, &value) != nil {
		return ""
	}
	return value
}

// Bool reports whether a field is true.
func (f Fields) Bool(name string) bool { return string(f[name].Value) == "true" }

// Change gives f with the values set at seq, and whether that alters anything.
// Setting an absent field to "" or false alters nothing.
func (f Fields) Change(values map[string]any, seq uint64) (Fields, bool, error) {
	changed := Fields{}
	altered := false
	maps.Copy(changed, f)
	for name, value := range values {
		text, err := json.Marshal(value)
		if err != nil {
			return nil, false, err
		}
		old, present := f[name]
		meansUnset := string(text) == `""` || string(text) == "false"
		staysUnset := meansUnset && !present
		if staysUnset || bytes.Equal(old.Value, text) {
			continue
		}
		changed[name] = Field{Seq: seq, Value: text}
		altered = true
	}
	return changed, altered, nil
}

// Join gives the fields of both. The higher Seq wins, and then the value whose
// JSON sorts later, so the order of joining does not matter.
func (f Fields) Join(other Fields) Fields {
	joined := Fields{}
	maps.Copy(joined, f)
	for name, theirs := range other {
		ours, present := joined[name]
		if !present || theirs.winsOver(ours) {
			joined[name] = theirs
		}
	}
	return joined
}

func (f Field) winsOver(other Field) bool {
	if f.Seq != other.Seq {
		return f.Seq > other.Seq
	}
	return bytes.Compare(f.Value, other.Value) > 0
}
