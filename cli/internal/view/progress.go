package view

import (
	"fmt"
	"io"
	"strings"

	"git-mail/gitmail"
)

// DrawProgress redraws a bar on a terminal's current line, and wipes it when the work is done.
func DrawProgress(w io.Writer, p gitmail.Progress) {
	const width = 24
	line := ""
	if p.Done < p.Total {
		filled := width * p.Done / p.Total
		bar := strings.Repeat("#", filled) + strings.Repeat("-", width-filled)
		line = fmt.Sprintf("%s [%s] %d%%", Shorten(Line(p.Task), 40), bar, 100*p.Done/p.Total)
	}
	const eraseRestOfLine = "\x1b[K"
	_, _ = io.WriteString(w, "\r"+line+eraseRestOfLine)
}
