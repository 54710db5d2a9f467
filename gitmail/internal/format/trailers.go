package format

import (
	"strings"
)

// Trailer is one "Key: value" line of a commit's last paragraph.
type Trailer struct{ Key, Value string }

// Trailers keeps trailers in their stored order.
type Trailers []Trailer

// Get gives the first value of a key, or "".
func (ts Trailers) Get(key string) string {
	for _, t := range ts {
		if t.Key == key {
			return t.Value
		}
	}
	return ""
}

// All gives every value of a key.
func (ts Trailers) All(key string) []string {
	var values []string
	for _, t := range ts {
		if t.Key == key {
			values = append(values, t.Value)
		}
	}
	return values
}

// With appends a trailer, unless its value is empty.
func (ts Trailers) With(key, value string) Trailers {
	if value == "" {
		return ts
	}
	return append(ts, Trailer{key, value})
}

func (ts Trailers) encode() (string, error) {
	var text strings.Builder
	for _, t := range ts {
		if !t.valid() {
			return "", malformed("trailer %q: %q", t.Key, t.Value)
		}
		text.WriteString(t.Key + ": " + t.Value + "\n")
	}
	return text.String(), nil
}

func (t Trailer) valid() bool {
	forbidden := func(c rune) bool { return c != '-' && !isLowerOrDigit(c) && (c < 'A' || c > 'Z') }
	return t.Key != "" && !strings.ContainsFunc(t.Key, forbidden) && isLine(t.Value)
}

func isLine(text string) bool { return !strings.ContainsAny(text, "\r\n\x00") }

// splitTrailers cuts a commit message before its last paragraph.
func splitTrailers(message string) (text string, trailers Trailers, err error) {
	cut := strings.LastIndex(message, "\n\n")
	if cut < 0 || !strings.HasSuffix(message[cut+2:], "\n") {
		return "", nil, malformed("no trailers")
	}
	for line := range strings.SplitSeq(message[cut+2:len(message)-1], "\n") {
		key, value, ok := strings.Cut(line, ": ")
		trailer := Trailer{key, value}
		if !ok || !trailer.valid() {
			return "", nil, malformed("trailer line %q", line)
		}
		trailers = append(trailers, trailer)
	}
	return message[:cut], trailers, nil
}
