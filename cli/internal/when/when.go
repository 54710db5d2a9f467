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

// Duration reads seconds, or a span such as 90s, 5m, 1h30m or 3d. It never
// gives zero, which callers take to mean that none was given: 0 is an instant.
func Duration(text string) (time.Duration, error) {
	text = strings.TrimSpace(text)
	unit, number := time.Second, text
	if days, ok := strings.CutSuffix(text, "d"); ok {
		unit, number = 24*time.Hour, days
	}
	d, err := time.ParseDuration(text)
	if count, notNumber := strconv.ParseFloat(number, 64); notNumber == nil && strings.Trim(number, "0123456789.") == "" && count <= float64(longest/unit) {
		d, err = time.Duration(count*float64(unit)), nil
	}
	if err != nil || d < 0 || d > longest {
		return 0, errors.New("give seconds, or a span such as 90s, 5m, 2h or 3d")
	}
	return max(d, 1), nil
}

// Time reads RFC 3339, a date (its start) or a time as lists print it, both in
// the local zone, or a duration ago.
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
	return time.Time{}, errors.New("give a time such as 2026-01-31T09:00:00Z, a date such as 2026-01-31, or how long ago, such as 2h")
}

// End is like [Time], but a date stands for its last second.
func End(text string) (time.Time, error) {
	if day, err := time.ParseInLocation(time.DateOnly, strings.TrimSpace(text), time.Local); err == nil {
		return day.AddDate(0, 0, 1).Add(-time.Second), nil
	}
	return Time(text)
}
