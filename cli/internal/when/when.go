// Package when reads durations and times as people type them.
package when

import (
	"errors"
	"strconv"
	"strings"
	"time"
)

// longest keeps every sum of a time and a duration in range.
const longest = 100 * 365 * 24 * time.Hour

// Duration reads seconds, or a span such as 90s, 5m, 1h30m or 3d. For 0 it gives
// a nanosecond, since callers take zero to mean that no duration was given.
func Duration(text string) (time.Duration, error) {
	d, ok := parseDuration(strings.TrimSpace(text))
	if !ok || d < 0 || d > longest {
		return 0, errors.New("give seconds, or a span such as 90s, 5m, 2h or 3d")
	}
	return max(d, time.Nanosecond), nil
}

// parseDuration adds bare seconds and days to what [time.ParseDuration] reads.
func parseDuration(text string) (time.Duration, bool) {
	unit := time.Second
	number, inDays := strings.CutSuffix(text, "d")
	if inDays {
		unit = 24 * time.Hour
	}
	count, err := strconv.ParseFloat(number, 64)
	// ParseFloat also takes signs, exponents and words such as "inf".
	isDecimal := err == nil && strings.Trim(number, "0123456789.") == ""
	if isDecimal && count <= float64(longest/unit) {
		return time.Duration(count * float64(unit)), true
	}
	d, err := time.ParseDuration(text)
	return d, err == nil
}

// Time reads RFC 3339, a date, a time as lists print it, or a duration ago.
// A date stands for its start. Without a zone, the local one is meant.
func Time(text string) (time.Time, error) {
	text = strings.TrimSpace(text)
	if t, err := time.Parse(time.RFC3339, text); err == nil {
		return t, nil
	}
	for _, layout := range []string{time.DateOnly, "2006-01-02 15:04", time.DateTime} {
		if t, err := time.ParseInLocation(layout, text, time.Local); err == nil {
			return t, nil
		}
	}
	if d, err := Duration(text); err == nil {
		return time.Now().Add(-d), nil
	}
	return time.Time{}, errors.New(
		"give a time such as 2026-01-31T09:00:00Z, a date such as 2026-01-31, or how long ago, such as 2h")
}

// End is like [Time], but a date stands for its last second.
func End(text string) (time.Time, error) {
	if day, err := time.ParseInLocation(time.DateOnly, strings.TrimSpace(text), time.Local); err == nil {
		return day.AddDate(0, 0, 1).Add(-time.Second), nil
	}
	return Time(text)
}
