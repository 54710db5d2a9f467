package hint

import (
	"errors"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"git-mail/cli/internal/view"
	"git-mail/gitmail"
)

func TestRewordKeepsThePhrasesWords(t *testing.T) {
	wording := Wording{{"'move %s --into %s' (now)", "drag %s to %s"}}
	assert.Equal(t, "drag a/b to $1, or drag c to d",
		wording.Reword("'move a/b --into $1' (now), or 'move c --into d' (now)"))
	assert.Equal(t, "'move a b' (now)", wording.Reword("'move a b' (now)"))
}

func TestFailureRewordsOnlyTheHint(t *testing.T) {
	err := gitmail.ErrInvalidName.Errorf("%q is not a name", "add --to x").Hintf("name one with --to")
	want := view.Failure{Code: "invalid_name", Message: `"add --to x" is not a name`, Hint: "name one in to"}
	assert.Equal(t, want, Tools.Failure(err))
	assert.Equal(t, "name one with --to", err.Hint)
	assert.Equal(t, "try again; if it keeps failing, run 'git mail doctor' in a terminal",
		Page.Failure(errors.New("broken")).Hint)
}

func TestAFaceNamesACommandOnlyWithWhereToRunIt(t *testing.T) {
	commandWithPlace := regexp.MustCompile(`'git mail [^']*' in a (shell|terminal)`)
	for _, f := range faces {
		for _, rewording := range f.wording {
			rest := commandWithPlace.ReplaceAllString(rewording.Text, "")
			assert.False(t, namesFlagOrCommand(rest), "%s: %s", f.name, rewording.Text)
			assert.LessOrEqual(t, strings.Count(rewording.Text, "%s"), strings.Count(string(rewording.Phrase), "%s"),
				"%s: %s", f.name, rewording.Text)
			assert.Equal(t, rewording.Text, f.wording.Reword(string(rewording.Phrase)), "one phrase hides another")
		}
	}
}

func TestPageNamesControlsThatExist(t *testing.T) {
	labels, err := os.ReadFile("../web/page/words/en.js")
	require.NoError(t, err)
	for _, rewording := range Page {
		for _, label := range regexp.MustCompile(`"[^"]*"`).FindAllString(rewording.Text, -1) {
			assert.Contains(t, string(labels), ": "+label+",")
		}
	}
}
