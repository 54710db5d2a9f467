package gitmail

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"git-mail/gitmail/internal/format"
	"git-mail/gitmail/internal/index"
)

// Limits on one message.
const (
	MaxSubjectLength   = 500 // characters
	MaxBodySize        = 1 << 20
	MaxAttachmentsSize = 64 << 20
	MaxAttachments     = 1000
	MaxRecipients      = 1000
	MaxKeyLength       = 200 // characters
)

// NoSubject is the subject of a message that was given none.
const NoSubject = "(no subject)"

// Draft is a message to be sent.
type Draft struct {
	// To and Cc hold names and aliases, each alone or several with commas between.
	// Repeats collapse, and To wins over Cc.
	To, Cc []string
	// Channel, if set, is the channel to post in. To and Cc may then be empty.
	Channel string
	// Subject is one line. A reply takes its parent's and must leave this empty.
	Subject string
	// Body is UTF-8 text that is not blank. It is stored byte for byte.
	Body  string
	Files []File
	Wake  Wake
	// Key, if set, makes a retry safe: of one sender's messages with the same key
	// only the first is sent, and each later call gets its receipt.
	Key string
	// Strict refuses a recipient that has never registered.
	Strict bool

	// trailers are added to the usual ones.
	trailers format.Trailers
}

func (d *Draft) check() error {
	if err := checkLine("the subject", d.Subject, MaxSubjectLength); err != nil {
		return err
	}
	if err := checkLine("the key", d.Key, MaxKeyLength); err != nil {
		return err
	}
	if d.Wake != Quiet && d.Wake != Notify && d.Wake != Trigger {
		return ErrInvalidInput.Errorf("%q is not a way to wake", d.Wake).Hintf("use %s or %s", Notify, Trigger)
	}
	if err := CheckBody(d.Body); err != nil {
		return err
	}
	return checkFiles(d.Files)
}

func (d *Draft) subject() string {
	if strings.TrimSpace(d.Subject) == "" {
		return NoSubject
	}
	return d.Subject
}

// checkLine refuses text that is not one line of at most limit characters.
func checkLine(what, text string, limit int) error {
	switch length := utf8.RuneCountInString(text); {
	case length > limit:
		return ErrTooLarge.Errorf("%s has %d characters, over the limit of %d", what, length, limit).Hintf("shorten it")
	case !utf8.ValidString(text):
		return ErrInvalidInput.Errorf("%s is not valid UTF-8", what).Hintf("give it as UTF-8 text")
	case strings.ContainsAny(text, "\r\n\x00"):
		return ErrInvalidInput.Errorf("%s holds a line break or a NUL", what).Hintf("give it as one line of text")
	}
	return nil
}

// checkLabel is like checkLine but refuses every control character.
func checkLabel(what, text string, limit int) error {
	if strings.ContainsFunc(text, unicode.IsControl) {
		return ErrInvalidInput.Errorf("%s holds a control character", what).Hintf("give it as one line of plain text")
	}
	return checkLine(what, text, limit)
}

// CheckBody says why text cannot be a message's body, or gives nil.
func CheckBody(body string) error {
	const attach = "send it as a file with --attach, and a short body"
	switch {
	case len(body) > MaxBodySize:
		return ErrTooLarge.Errorf("the body is over the limit of 1 MiB").Hintf(attach)
	case strings.Contains(body, "\x00"):
		return ErrInvalidInput.Errorf("the body holds a NUL byte, so it is binary, or UTF-16 without a byte-order mark").Hintf("save it as UTF-8, or " + attach)
	case !utf8.ValidString(body):
		return ErrInvalidInput.Errorf("the body is not valid UTF-8").Hintf("save it as UTF-8, or " + attach)
	case strings.TrimSpace(body) == "":
		return ErrInvalidInput.Errorf("the body is blank").Hintf("give some text with --body or --body-file")
	}
	return nil
}

func checkFiles(files []File) error {
	const relabel = "give it another name, as in --attach NAME=FILE"
	if len(files) > MaxAttachments {
		return ErrTooLarge.Errorf("%d attachments are over the limit of %d", len(files), MaxAttachments).Hintf("attach them as one archive")
	}
	size, seen := 0, map[string]bool{}
	for _, file := range files {
		// Two names that differ only in case are one file on macOS and Windows.
		folded := index.Fold(file.Name)
		switch size += len(file.Data); {
		case size > MaxAttachmentsSize:
			return ErrTooLarge.Errorf("the attachments are over the limit of 64 MiB for one message").Hintf("send a path or a commit in place of the file")
		case !format.ValidAttachmentName(file.Name):
			return ErrInvalidInput.Errorf("%.80q cannot be an attachment's name: it must be a plain file name of at most 255 bytes, and not one of git's own", file.Name).Hintf(relabel)
		case seen[folded]:
			return ErrInvalidInput.Errorf("two attachments are named %q", file.Name).Hintf(relabel)
		}
		seen[folded] = true
	}
	return nil
}
