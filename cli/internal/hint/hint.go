// Package hint words the next step after a failure for the face that shows it.
//
// Package gitmail and its neighbours write a hint for the command line, with
// flags and commands, and the commands print it as it is. A model that calls a
// tool has no flags to give, nor has the person at the web page. So each such
// [Phrase] is named in phrases.go, and [Tools] and [Page] say it in their terms.
package hint

import (
	"regexp"
	"strconv"
	"strings"

	"git-mail/cli/internal/view"
)

// Phrase is the part of a hint or a note that names a flag or a command.
// In it, %s stands for one word, such as a name or an id.
type Phrase string

// Rewording is what one face says in place of a phrase. In Text, each %s
// stands for the same word as in the phrase.
type Rewording struct {
	Phrase Phrase
	Text   string
}

// Wording is all that one face says differently from the command line.
type Wording []Rewording

// Failure gives an error as this face shows it. The cause stays as it is.
func (w Wording) Failure(err error) view.Failure {
	failure := view.NewFailure(err)
	failure.Hint = w.Reword(failure.Hint)
	return failure
}

// Receipt gives a receipt with its notes as this face shows them.
func (w Wording) Receipt(receipt view.Receipt) view.Receipt {
	receipt.Notes = view.Each(receipt.Notes, w.Reword)
	return receipt
}

// Reword replaces each phrase in a hint or a note.
func (w Wording) Reword(text string) string {
	for _, rewording := range w {
		text = rewording.apply(text)
	}
	return text
}

func (r Rewording) apply(text string) string {
	// Most texts hold no phrase, and looking is much quicker than compiling a pattern.
	start, _, _ := strings.Cut(string(r.Phrase), "%s")
	if !strings.Contains(text, start) {
		return text
	}
	pattern := strings.ReplaceAll(regexp.QuoteMeta(string(r.Phrase)), "%s", `([^\s']+)`)
	template := r.Text
	for group := 1; strings.Contains(template, "%s"); group++ {
		template = strings.Replace(template, "%s", "${"+strconv.Itoa(group)+"}", 1)
	}
	return regexp.MustCompile(pattern).ReplaceAllString(text, template)
}
