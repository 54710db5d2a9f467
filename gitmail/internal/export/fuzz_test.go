package export

import (
	"bytes"
	"io"
	"mime"
	"net/mail"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"git-mail/gitmail/internal/format"
	"git-mail/refs"
)

// No text can add a message to an mbox or a series, or reach a terminal as a command.
func FuzzExport(f *testing.F) {
	f.Add("[tag] Plan", "Text\n\nFrom here\n---\ndiff --git a/x b/x\r\n", []byte("\x00\xff"))
	f.Add("=?utf-8?q?x?= 語", strings.Repeat("x", 75)+"From \x1b[2J", []byte("From \n"))
	f.Fuzz(func(t *testing.T, subject, body string, data []byte) {
		isLine := subject != "" && !strings.ContainsAny(subject, "\r\n\x00")
		if !isLine || !utf8.ValidString(subject) || !utf8.ValidString(body) {
			t.Skip("no message holds that")
		}
		stored := &format.Message{
			ID:      refs.ID(strings.Repeat("a", 40)),
			From:    "maya",
			To:      []string{"theo"},
			Subject: subject,
			Body:    body,
		}
		m := Message{Message: stored, Files: []File{{Name: "file", Data: data}}, Number: 1, Total: 1}
		for name, encode := range map[string]func(Message) ([]byte, error){
			"patch": Patch, "mbox": Mbox, "markdown": Markdown,
		} {
			out, err := encode(m)
			require.NoError(t, err)
			require.False(t, bytes.ContainsFunc(out, isUnsafe), name)
			if name != "markdown" {
				require.NotContains(t, string(out), "\nFrom ", name)
			}
			if name == "mbox" {
				_, rest, _ := bytes.Cut(out, []byte("\n"))
				require.Equal(t, subject, subjectOf(t, bytes.NewReader(rest)))
			}
		}
	})
}

func subjectOf(t *testing.T, r io.Reader) string {
	read, err := mail.ReadMessage(r)
	require.NoError(t, err)
	subject, err := new(mime.WordDecoder).DecodeHeader(read.Header.Get("Subject"))
	require.NoError(t, err)
	return subject
}
