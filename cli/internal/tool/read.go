package tool

import (
	"context"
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
		return gitmail.ErrInvalidInput.Errorf("offset %d is past the end of the text, which has %s", offset, view.Count(len(text), "byte")).Hintf("leave offset out")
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

// markShown gives a note if it fails, which is no reason to withhold the text.
func (c *call) markShown(ctx context.Context, messages ...gitmail.Message) string {
	if c.flag("peek") {
		return ""
	}
	return markingNote(c.box.MarkShown(ctx, messages...))
}

func markingNote(err error) string {
	if err != nil {
		return "note: could not mark as read: " + view.Shorten(view.Line(err.Error()), 200) + "\n"
	}
	return ""
}

// messageText writes a message in about size bytes, and reports whether that took it to its end.
func messageText(message gitmail.Message, offset, size int) (string, bool) {
	const maxHeaders = 3000
	bare := view.NewMessage(message)
	bare.Body = ""
	var headers strings.Builder
	for line := range strings.Lines(strings.TrimSpace(view.String(bare))) {
		if line = view.Shorten(strings.TrimSuffix(line, "\n"), maxLine); headers.Len()+len(line) > maxHeaders {
			headers.WriteString("(more headers; 'git mail read " + message.ID + "' shows all)\n")
			break
		}
		headers.WriteString(line + "\n")
	}
	body, whole := part(message.Body, offset, max(size-headers.Len(), 0), "read id="+message.ID)
	return headers.String() + body, whole
}

// part frames text from an offset, and says with which call it goes on.
func part(text string, offset, size int, call string) (string, bool) {
	offset = runeStart(text, offset)
	framed, taken := quote(text[offset:], size)
	if end := offset + taken; end < len(text) {
		return fmt.Sprintf("%s%s more: %s offset=%d\n", framed, view.Count(len(text)-end, "byte"), call, end), false
	}
	return framed, true
}

func (c *call) readAttachment(ctx context.Context, message gitmail.Message, name string) (string, error) {
	attachment, err := message.Attachment(name)
	if err != nil {
		return "", err
	}
	data, err := c.box.Store().ReadAttachment(ctx, attachment)
	if err != nil {
		return "", err
	}
	if !utf8.Valid(data) || slices.Contains(data, 0) {
		return "", gitmail.ErrInvalidInput.Errorf("attachment %q is not UTF-8 text", name).Hintf("save it from the shell: git mail attachment %s --out DIR", message.ID)
	}
	content := string(data)
	if err := c.checkOffset(content); err != nil {
		return "", err
	}
	framed, _ := part(content, c.number("offset"), pageSize-maxLine, "the same call with")
	return fmt.Sprintf("%s, attached by %s (%s)\n%s", view.Line(name), view.Line(message.From), view.NewHeader(message).Standing(), framed), nil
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

// latest writes the end of a page that is oldest first, and gives the messages that it shows whole.
func (c *call) latest(page gitmail.Page[gitmail.Message]) (_ string, shown []gitmail.Message) {
	var parts []string
	messages := page.Items
	first, size := len(messages)-c.number("offset"), 0
	for ; first > 0 && len(parts) < c.limit(); first-- {
		result, whole := messageText(messages[first-1], 0, pageSize/2)
		if size += len(result) + 1; size > pageSize {
			break
		}
		if parts = append(parts, result); whole {
			shown = append(shown, messages[first-1])
		}
	}
	if len(parts) == 0 {
		return "", nil
	}
	if page.More {
		parts = append(parts, fmt.Sprintf("more before these: offset=%d\n", len(messages)-first))
	} else if first > 0 {
		parts = append(parts, fmt.Sprintf("%s before these: offset=%d\n", view.Count(first, "message"), len(messages)-first))
	}
	slices.Reverse(parts)
	return strings.Join(parts, "\n"), shown
}
