package gitmail

import (
	"context"
	"strconv"
	"strings"
	"time"

	"git-mail/gitmail/internal/format"
)

// Reminder says when an idle session is nudged about quiet mail: never, after
// each turn, or once it has waited a number of minutes.
type Reminder string

// Besides these, a Reminder can be a number of minutes from 1 to 1440.
const (
	ReminderOff       Reminder = "off"
	ReminderAfterTurn Reminder = "after-turn"
	// ReminderDefault clears a mailbox's own setting.
	ReminderDefault Reminder = "default"
)

// ReminderSource says whose setting is in force.
type ReminderSource string

// The first of these that is set wins.
const (
	FromMailbox ReminderSource = "mailbox"
	FromProject ReminderSource = "project"
	FromGlobal  ReminderSource = "global"
	FromDefault ReminderSource = "default"
)

// ParseReminder reads a setting as a person gives it.
func ParseReminder(text string) (Reminder, error) {
	r := Reminder(strings.ToLower(strings.TrimSpace(text)))
	if r == ReminderOff || r == ReminderAfterTurn || r == ReminderDefault {
		return r, nil
	}
	if minutes, err := strconv.Atoi(string(r)); err == nil && minutes >= 1 && minutes <= 1440 {
		return Reminder(strconv.Itoa(minutes)), nil
	}
	return "", ErrInvalidInput.Errorf("%.80q is not a reminder setting", text).
		Hintf("use off, after-turn, default, or minutes from 1 to 1440")
}

// Delay is how long mail waits before a nudge. It reports false if none comes.
func (r Reminder) Delay() (time.Duration, bool) {
	minutes, err := strconv.Atoi(string(r))
	return time.Duration(minutes) * time.Minute, err == nil || r == ReminderAfterTurn
}

// Reminder gives the setting in force: the mailbox's own, else the project's,
// else the global one. The last two are mail.reminder in git's config or,
// failing that, in the settings of the harness that holds the mailbox.
func (m *Mailbox) Reminder(ctx context.Context) (Reminder, ReminderSource, error) {
	h, err := m.store.holder(ctx, m.name)
	if err != nil {
		return "", "", err
	}
	reminder, source := m.store.reminderOf(h)
	return reminder, source, nil
}

func (s *Store) reminderOf(h *holder) (Reminder, ReminderSource) {
	settings := map[ReminderSource]string{FromMailbox: h.Profile.String(format.FieldReminder)}
	if h.session != nil {
		settings[FromProject] = h.session.ProjectReminder
		settings[FromGlobal] = h.session.GlobalReminder
	}
	for _, setting := range s.repo.Config() {
		if setting.Key != "mail.reminder" {
			continue
		}
		if setting.Scope == "global" || setting.Scope == "system" {
			settings[FromGlobal] = setting.Value
		} else {
			settings[FromProject] = setting.Value
		}
	}
	for _, source := range []ReminderSource{FromMailbox, FromProject, FromGlobal} {
		if settings[source] == "" {
			continue
		}
		if reminder, err := ParseReminder(settings[source]); err != nil {
			s.ledger.Skip(ErrInvalidInput.Errorf("the %s reminder is ignored: %w", source, err))
		} else if reminder != ReminderDefault {
			return reminder, source
		}
	}
	return ReminderOff, FromDefault
}

// SetReminder sets the mailbox's own setting, or clears it with [ReminderDefault].
func (m *Mailbox) SetReminder(ctx context.Context, reminder Reminder) error {
	reminder, err := ParseReminder(string(reminder))
	if err != nil {
		return err
	}
	if reminder == ReminderDefault {
		reminder = ""
	}
	return m.setProfile(ctx, map[string]any{format.FieldReminder: reminder})
}
