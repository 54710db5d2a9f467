package gitmail_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"git-mail/gitmail"
	"git-mail/testdata/scratch"
)

const batchLines = `{"from":"maya","to":["theo"],"subject":"Café","body":"One\r\ntwo"}
{"from":"theo","to":["maya"],"cc":["eli"],"body":"Three"}
`

// batchFields gives messages without the lines that they were found on.
func batchFields(messages []gitmail.BatchMessage) (fields []string) {
	for _, m := range messages {
		fields = append(fields, fmt.Sprintf("%s %q %q %q %q", m.From, m.To, m.Cc, m.Subject, m.Body))
	}
	return fields
}

func TestReadBatchTakesFilesAsTheyAreSaved(t *testing.T) {
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(batchLines)
	require.NoError(t, err)
	for name, file := range map[string]string{
		"clean":            batchLines,
		"no last line end": strings.TrimSpace(batchLines),
		"CRLF":             strings.ReplaceAll(batchLines, "\n", "\r\n"),
		"CR":               strings.ReplaceAll(batchLines, "\n", "\r"),
		"blank lines":      strings.ReplaceAll(batchLines, "\n", " \n\n\t"),
		"joined with BOMs": strings.ReplaceAll(batchLines, "{", "\ufeff{"),
		"UTF-16":           wide,
		"bare names":       strings.NewReplacer("[", "", "]", "").Replace(batchLines),
		"capital keys":     strings.NewReplacer("from", "From", "body", "BODY").Replace(batchLines),
	} {
		messages, err := gitmail.ReadBatch(strings.NewReader(file))
		require.NoError(t, err, name)
		require.Equal(t, []string{`maya ["theo"] [] "Café" "One\r\ntwo"`, `theo ["maya"] ["eli"] "" "Three"`},
			batchFields(messages), name)
	}
}

func TestReadBatchNamesTheLineAndTheCause(t *testing.T) {
	for line, cause := range map[string]string{
		`[{"from":"maya"}]`:       "does not start a JSON object",
		`{"from":"maya"},`:        `"," follows the object`,
		`{"from":"maya",`:         "does not end on this line",
		`{"bcc":["eli"]}`:         `unknown field "bcc"`,
		`{"to":"a","To":"b"}`:     "a key is repeated",
		`{"body":7}`:              `"body" holds a JSON number`,
		`{"to":[7]}`:              `"to" holds a JSON number`,
		`{"body":"a\ud83d"}`:      "lone surrogate",
		`{"to":"\uDE00\ud83d"}`:   "lone surrogate",
		"{\"body\":\"caf\xe9\"}":  "not UTF-8",
		"{\x00\"\x00t\x00o\x00\"": "not UTF-8",
	} {
		_, err := gitmail.ReadBatch(iotest.OneByteReader(strings.NewReader(batchLines + "\r\n" + line)))
		require.ErrorIs(t, err, gitmail.ErrInvalidInput, line)
		require.ErrorContains(t, err, "line 4: ", line)
		require.ErrorContains(t, err, cause, line)
	}
}

type endless byte

func (e endless) Read(p []byte) (int, error) {
	return copy(p, bytes.Repeat([]byte{byte(e)}, len(p))), nil
}

func TestReadBatchRefusesALineWithoutEnd(t *testing.T) {
	_, err := gitmail.ReadBatch(io.MultiReader(strings.NewReader(batchLines), endless('x')))
	require.ErrorIs(t, err, gitmail.ErrTooLarge)
	require.ErrorContains(t, err, "line 3")
}

func TestReadBatchRefusesBlankLinesWithoutEnd(t *testing.T) {
	for _, lineEnd := range []endless{'\n', '\r'} {
		_, err := gitmail.ReadBatch(lineEnd)
		require.ErrorIs(t, err, gitmail.ErrTooLarge)
		require.ErrorContains(t, err, "1000000 lines")
	}
}

func TestReadBatchTakesWholeEscapes(t *testing.T) {
	messages, err := gitmail.ReadBatch(strings.NewReader(`{"body":"\ud83d\ude00 \ufffd \\ud800"}`))
	require.NoError(t, err)
	require.Equal(t, "😀 \ufffd \\ud800", messages[0].Body)
}

// A file is refused with an error of ours, or gives messages that survive being written out again.
func FuzzReadBatch(f *testing.F) {
	f.Add([]byte(batchLines))
	f.Add([]byte("\xff\xfe{\x00}\x00\r\x00"))
	f.Add([]byte(`{"to":null,"cc":"","body":"\ud83d\u0000"}` + "\r" + `{"to":"a, b"}`))
	f.Add([]byte(`{"to":{"to":[]}} {`))
	f.Fuzz(func(t *testing.T, file []byte) {
		messages, err := gitmail.ReadBatch(bytes.NewReader(file))
		if err != nil {
			require.True(t, errors.Is(err, gitmail.ErrInvalidInput) || errors.Is(err, gitmail.ErrTooLarge), "%v", err)
			return
		}
		var written bytes.Buffer
		for _, m := range messages {
			require.NoError(t, json.NewEncoder(&written).Encode(m))
		}
		again, err := gitmail.ReadBatch(&written)
		require.NoError(t, err)
		require.Equal(t, batchFields(messages), batchFields(again))
	})
}

func numberedBatch(n int) (batch gitmail.Batch) {
	for i := range n {
		batch.Messages = append(batch.Messages, gitmail.BatchMessage{
			From: "maya", To: []string{"theo"}, Body: strconv.Itoa(i),
		})
	}
	return batch
}

func TestALargeBatchIsOnePackInOrderWithProgress(t *testing.T) {
	const n = 1500
	repo := scratch.New(t)
	var reports []gitmail.Progress
	store := openStore(t, repo, gitmail.WithProgress(func(p gitmail.Progress) { reports = append(reports, p) }))
	receipt, err := store.SendBatch(t.Context(), numberedBatch(n))
	require.NoError(t, err)

	require.Greater(t, len(reports), 2)
	require.True(t, slices.IsSortedFunc(reports, func(a, b gitmail.Progress) int { return a.Done - b.Done }))
	require.Equal(t, len(reports)-1, slices.IndexFunc(reports, func(p gitmail.Progress) bool { return p.Done == p.Total }))
	require.Regexp(t, `(?s)^count: 0\n.*\npacks: 1\n`, repo.Git("count-objects", "-v"))
	repo.Fsck()

	inbox, err := openMailbox(t, store, "theo").Inbox(t.Context(), gitmail.InboxQuery{})
	require.NoError(t, err)
	require.Len(t, inbox.Items, n)
	for i, m := range inbox.Items {
		require.Equal(t, []string{receipt.IDs[n-1-i], strconv.Itoa(n - 1 - i)}, []string{m.ID, m.Body})
	}
}

func TestABatchThatFailsSendsNothing(t *testing.T) {
	repo := scratch.New(t)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	store := openStore(t, repo, gitmail.WithProgress(func(p gitmail.Progress) {
		if p.Done > 0 {
			interrupt()
		}
	}))
	_, err := store.SendBatch(ctx, numberedBatch(1500))
	require.ErrorIs(t, err, context.Canceled)

	batch := numberedBatch(3)
	batch.Messages[2].Body = " "
	_, err = store.SendBatch(t.Context(), batch)
	require.ErrorContains(t, err, "message 3: the body is missing or blank")

	batch = numberedBatch(gitmail.MaxBatchMailboxes)
	for i := range batch.Messages {
		batch.Messages[i].To = []string{"agent" + strconv.Itoa(i)}
	}
	_, err = store.SendBatch(t.Context(), batch)
	require.ErrorIs(t, err, gitmail.ErrTooLarge)
	require.Empty(t, repo.Git("for-each-ref"))
}
