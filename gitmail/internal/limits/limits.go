// Package limits says what a message and a profile may hold. The same checks
// serve what is written here and what arrives from another clone.
package limits

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"git-mail/gitmail/internal/authority"
	"git-mail/gitmail/internal/fault"
	"git-mail/gitmail/internal/format"
	"git-mail/gitmail/internal/index"
)

// A length is in characters, and a size in bytes.
const (
	MaxSubjectLength     = 500
	MaxBodySize          = 1 << 20
	MaxAttachmentsSize   = 64 << 20
	MaxAttachments       = 1000
	MaxAliasLength       = 64
	MaxRoleLength        = 64
	MaxTitleLength       = 200
	MaxDescriptionLength = 200
	// maxEmojiLength allows for the longest joined emoji, and for a word such as +1.
	maxEmojiLength = 16
)

// CheckLine refuses text that is not one line of at most limit characters. What names it in the error.
func CheckLine(what, text string, limit int) error {
	length := utf8.RuneCountInString(text)
	switch {
	case length > limit:
		return fault.TooLarge.Errorf("%s has %d characters, over the limit of %d", what, length, limit).
			Hintf("shorten it")
	case !utf8.ValidString(text):
		return fault.InvalidInput.Errorf("%s is not valid UTF-8", what).Hintf("give it as UTF-8 text")
	case strings.ContainsAny(text, "\r\n\x00"):
		return fault.InvalidInput.Errorf("%s holds a line break or a NUL", what).Hintf("give it as one line of text")
	}
	return nil
}

// CheckLabel is like [CheckLine] but refuses every control character.
func CheckLabel(what, text string, limit int) error {
	if strings.ContainsFunc(text, unicode.IsControl) {
		return fault.InvalidInput.Errorf("%s holds a control character", what).
			Hintf("give it as one line of plain text")
	}
	return CheckLine(what, text, limit)
}

// CheckBody says why text cannot be a message's body, or gives nil.
func CheckBody(body string) error {
	const attach = "send it as a file with --attach, and a short body"
	switch {
	case len(body) > MaxBodySize:
		return fault.TooLarge.Errorf("the body is over the limit of 1 MiB").Hintf(attach)
	case strings.Contains(body, "\x00"):
		return fault.InvalidInput.
			Errorf("the body holds a NUL byte, so it is binary, or UTF-16 without a byte-order mark").
			Hintf("save it as UTF-8, or " + attach)
	case !utf8.ValidString(body):
		return fault.InvalidInput.Errorf("the body is not valid UTF-8").Hintf("save it as UTF-8, or " + attach)
	case strings.TrimSpace(body) == "":
		return fault.InvalidInput.Errorf("the body is blank").Hintf("give some text with --body or --body-file")
	}
	return nil
}

// CheckEmoji says why text cannot be a reaction, or gives nil.
func CheckEmoji(emoji string) error {
	if err := CheckLabel("the reaction", emoji, maxEmojiLength); err != nil {
		return err
	}
	if emoji == "" || strings.ContainsFunc(emoji, unicode.IsSpace) {
		return fault.InvalidInput.Errorf("a reaction is one emoji or one short word").Hintf("to say more, reply")
	}
	return nil
}

// File is an attachment's name and size.
type File struct {
	Name string
	Size int64
}

// CheckFiles says why files cannot be one message's attachments, or gives nil.
func CheckFiles(files []File) error {
	const rename = "give it another name, as in --attach NAME=FILE"
	if len(files) > MaxAttachments {
		return fault.TooLarge.Errorf("%d attachments are over the limit of %d", len(files), MaxAttachments).
			Hintf("attach them as one archive")
	}
	var size int64
	seen := map[string]bool{}
	for _, file := range files {
		size += file.Size
		// Two names that differ only in case are one file on macOS and Windows.
		folded := index.Fold(file.Name)
		switch {
		case size > MaxAttachmentsSize:
			return fault.TooLarge.Errorf("the attachments are over the limit of 64 MiB for one message").
				Hintf("send a path or a commit in place of the file")
		case !format.ValidAttachmentName(file.Name):
			return fault.InvalidInput.Errorf("%.80q cannot be an attachment's name: "+
				"it must be a plain file name of at most 255 bytes, and not one of git's own", file.Name).Hintf(rename)
		case seen[folded]:
			return fault.InvalidInput.Errorf("two attachments are named %q", file.Name).Hintf(rename)
		}
		seen[folded] = true
	}
	return nil
}

// CheckProfile says why a profile's text fields cannot have these values, or gives nil.
func CheckProfile(alias, role, title string) error {
	if err := CheckLabel("the alias", alias, MaxAliasLength); err != nil {
		return err
	}
	if err := CheckLabel("the role", role, MaxRoleLength); err != nil {
		return err
	}
	if err := CheckLabel("the title", title, MaxTitleLength); err != nil {
		return err
	}
	alias = strings.TrimSpace(alias)
	switch {
	case strings.ContainsAny(alias, `/\`):
		return fault.InvalidInput.Errorf("the alias %q holds a slash", alias).Hintf("leave the slash out")
	case authority.Reserved(index.Fold(alias)):
		return fault.NotAllowed.Errorf("'%s' is reserved for the person and is nobody's alias", format.User).
			Hintf("choose another alias")
	}
	return nil
}

// CheckDescription says why text cannot be a channel's description, or gives nil.
func CheckDescription(description string) error {
	return CheckLabel("the description", description, MaxDescriptionLength)
}
