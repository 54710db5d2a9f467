package tool

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"git-mail/cli/internal/view"
	"git-mail/gitmail"
)

func (c *call) read(ctx context.Context) (string, error) {
	id, err := c.one("id")
	if err != nil {
		return "", err
	}
	message, err := c.box.Message(ctx, id)
	if err != nil {
		return "", err
	}
	if name := c.text("attachment"); name != "" {
		return c.readAttachment(ctx, message, name)
	}
	if err := c.checkOffset(message.Body); err != nil {
		return "", err
	}
	return c.show(ctx, message, c.number("offset"), pageSize), nil
}

func (c *call) checkOffset(text string) error {
	if offset := c.number("offset"); offset > 0 && offset >= len(text) {
		return gitmail.ErrInvalidInput.
			Errorf("offset %d is past the end of the text, which has %s", offset, view.Count(len(text), "byte")).
			Hintf("leave offset out")
	}
	return nil
}

// show writes a message from an offset in its body, and marks it read if that reached the end.
func (c *call) show(ctx context.Context, message gitmail.Message, offset, size int) string {
	result, whole := messageText(message, offset, size)
	if whole {
		result += c.markShown(ctx, message)
	}
	return result
}

// markShown marks messages read, unless the call only peeks. A failure is no
// reason to withhold their text, so it comes back as a note.
func (c *call) markShown(ctx context.Context, messages ...gitmail.Message) string {
	if c.flag("peek") {
		return ""
	}
	return markingNote(c.box.MarkShown(ctx, messages...))
}

func markingNote(err error) string {
	if err != nil {
		return view.Remark("note: could not mark as read", view.Shorten(err.Error(), 200)) + "\n"
	}
	return ""
}

// messageText writes a message in about size bytes, and reports whether that took it to its end.
func messageText(message gitmail.Message, offset, size int) (string, bool) {
	const maxHeaders = 3000
	bare := view.NewMessage(message)
	bare.Body = ""
	var headers strings.Builder
	for line := range strings.Lines(strings.TrimSpace(view.ForModel(bare))) {
		line = view.Shorten(strings.TrimSuffix(line, "\n"), maxLine)
		if headers.Len()+len(line) > maxHeaders {
			headers.WriteString("(more headers; 'git mail read " + message.ID + "' shows all)\n")
			break
		}
		headers.WriteString(line + "\n")
	}
	body, whole := part(message.Body, offset, max(size-headers.Len(), 0), "read id="+message.ID)
	return headers.String() + body, whole
}

// part frames about size bytes of text from an offset, and reports whether that
// reached the end. If not, a last line says to go on with nextCall.
func part(text string, offset, size int, nextCall string) (string, bool) {
	offset = runeStart(text, offset)
	framed, taken := quote(text[offset:], size)
	if end := offset + taken; end < len(text) {
		rest := view.Count(len(text)-end, "byte")
		return fmt.Sprintf("%s%s more: %s offset=%d\n", framed, rest, nextCall, end), false
	}
	return framed, true
}

func (c *call) readAttachment(ctx context.Context, message gitmail.Message, name string) (string, error) {
	attachment, err := message.Attachment(name)
	if unknown, ok := errors.AsType[*gitmail.Error](err); ok {
		// The hint lists names that the sender chose, which belong in the frame.
		return "", unknown.Code.Errorf("%s\n%s", unknown.Message, unknown.Hint).
			Hintf("give one of its names in attachment")
	}
	if err != nil {
		return "", err
	}
	data, err := c.box.Store().ReadAttachment(ctx, attachment)
	if err != nil {
		return "", err
	}
	if !utf8.Valid(data) || slices.Contains(data, 0) {
		return "", gitmail.ErrInvalidInput.Errorf("attachment %q is not UTF-8 text", name).
			Hintf("save it from the shell: git mail attachment %s --out DIR", message.ID)
	}
	content := string(data)
	if err := c.checkOffset(content); err != nil {
		return "", err
	}
	framed, _ := part(content, c.number("offset"), pageSize-maxLine, "the same call with")
	authority := view.NewHeader(message).Authority()
	return fmt.Sprintf("attached by %s (%s)\n%s", view.Line(message.From), authority, framed), nil
}

// thread shows the newest messages that fit, oldest first. Its offset counts from the newest.
func (c *call) thread(ctx context.Context) (string, error) {
	id, err := c.one("id")
	if err != nil {
		return "", err
	}
	messages, err := c.box.Thread(ctx, id)
	if err != nil {
		return "", err
	}
	result, shown := c.latest(gitmail.Page[gitmail.Message]{Items: messages})
	if result == "" {
		return "no mail", nil
	}
	return result + c.markShown(ctx, shown...), nil
}

// latest writes the newest messages of a page that fit, oldest first like the
// page itself. It also gives the messages that it shows whole.
func (c *call) latest(page gitmail.Page[gitmail.Message]) (_ string, shown []gitmail.Message) {
	messages := page.Items
	// The parts are collected newest first. Earlier counts the messages before them.
	var parts []string
	earlier := len(messages) - c.number("offset")
	size := 0
	for earlier > 0 && len(parts) < c.limit() {
		message := messages[earlier-1]
		result, whole := messageText(message, 0, pageSize/2)
		size += len(result) + 1
		if size > pageSize {
			break
		}
		parts = append(parts, result)
		if whole {
			shown = append(shown, message)
		}
		earlier--
	}
	if len(parts) == 0 {
		return "", nil
	}
	nextOffset := len(messages) - earlier
	if page.More {
		parts = append(parts, fmt.Sprintf("more before these: offset=%d\n", nextOffset))
	} else if earlier > 0 {
		parts = append(parts, fmt.Sprintf("%s before these: offset=%d\n", view.Count(earlier, "message"), nextOffset))
	}
	slices.Reverse(parts)
	return strings.Join(parts, "\n"), shown
}
