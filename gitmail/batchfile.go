package gitmail

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// maxBatchLine leaves room for the largest body with every byte escaped.
const maxBatchLine = 8 << 20

// maxBatchLines leaves room for blank lines between the most messages.
const maxBatchLines = 4 * MaxBatchMessages

const batchShapeHint = `give one JSON object a line, ` +
	`as in {"from":"maya","to":["theo"],"subject":"Hello","body":"Text"}`

// ReadBatch reads JSON Lines of {"from","to","cc","subject","body"}, in the
// encodings that [ReadBody] takes. It passes over blank lines, and stops soon
// after [MaxBatchMessages], [MaxBatchSize] or a million lines. Its errors name
// the line, and so do those of [Store.SendBatch] about these messages.
func ReadBatch(r io.Reader) ([]BatchMessage, error) {
	var messages []BatchMessage
	limited := &io.LimitedReader{R: textReader(r), N: MaxBatchSize + 1}
	lines := bufio.NewScanner(limited)
	lines.Buffer(make([]byte, 64<<10), maxBatchLine)
	lines.Split(scanLines())
	number := 1
	// After a failed read, the scanner still gives the part of a line that it has.
	for ; lines.Scan() && lines.Err() == nil; number++ {
		if number > maxBatchLines {
			return nil, ErrTooLarge.
				Errorf("the batch is over the limit of %d lines, counting blank ones", maxBatchLines).
				Hintf("leave out the blank lines")
		}
		var err error
		if line := bytes.TrimFunc(lines.Bytes(), isPadding); len(line) > 0 {
			messages = append(messages, BatchMessage{line: number})
			err = messages[len(messages)-1].parse(line)
		}
		// The size is reported first, because the limit cuts the last line short and so makes it invalid.
		bytesRead := MaxBatchSize + 1 - int(limited.N)
		if tooLarge := checkBatchSize(len(messages), bytesRead); tooLarge != nil {
			return nil, tooLarge
		}
		if err != nil {
			return nil, prefixError(fmt.Sprintf("line %d", number), err)
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return nil, ErrTooLarge.Errorf("line %d is over the limit of %d MiB", number, maxBatchLine>>20).
			Hintf(batchShapeHint)
	}
	return messages, lines.Err()
}

// scanLines is like [bufio.ScanLines], but a lone CR ends a line too, and a long
// line is not searched from its start after every read.
func scanLines() bufio.SplitFunc {
	searched := 0
	return func(data []byte, atEOF bool) (advance int, line []byte, err error) {
		i := bytes.IndexAny(data[searched:], "\r\n")
		end := searched + i
		// The last byte may be the first of CR LF.
		if !atEOF && (i < 0 || end == len(data)-1) {
			searched = max(len(data)-1, 0)
			return 0, nil, nil
		}
		searched = 0
		if i >= 0 && !bytes.HasPrefix(data[end:], []byte("\r\n")) {
			return end + 1, data[:end], nil
		}
		return bufio.ScanLines(data, atEOF)
	}
}

// isPadding includes the byte-order marks that are left inside files joined with cat.
func isPadding(c rune) bool { return unicode.IsSpace(c) || c == '\ufeff' }

func (m *BatchMessage) parse(line []byte) error {
	switch {
	// The decoder would quietly replace what is not UTF-8.
	case !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0:
		return ErrInvalidInput.Errorf("this is not UTF-8 text").Hintf("save the file as UTF-8")
	case line[0] != '{':
		return ErrInvalidInput.Errorf("%.20q does not start a JSON object", line).Hintf(batchShapeHint)
	}
	var fields struct {
		From, Subject, Body field[string]
		To, Cc              field[addressList]
	}
	decoder := json.NewDecoder(bytes.NewReader(line))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&fields); err != nil {
		return ErrInvalidInput.Errorf("%s", explainJSON(err)).Hintf(batchShapeHint)
	}
	if rest := line[decoder.InputOffset():]; len(rest) > 0 {
		return ErrInvalidInput.Errorf("%.20q follows the object", rest).Hintf(batchShapeHint)
	}
	// The decoder has quietly replaced such an escape.
	if bytes.Contains(line, []byte(`\u`)) && !jsontext.Value(line).IsValid() {
		return ErrInvalidInput.Errorf(`an escape from \ud800 to \udfff is half of a character (a lone surrogate)`).
			Hintf("write the whole character, or leave it out")
	}
	m.From = fields.From.value
	m.To = fields.To.value
	m.Cc = fields.Cc.value
	m.Subject = fields.Subject.value
	m.Body = fields.Body.value
	return nil
}

func explainJSON(err error) string {
	var mistyped *json.UnmarshalTypeError
	switch {
	case errors.As(err, &mistyped):
		return fmt.Sprintf("%q holds a JSON %s where text belongs", strings.ToLower(mistyped.Field), mistyped.Value)
	case errors.Is(err, io.ErrUnexpectedEOF):
		return "the object does not end on this line"
	default:
		return fmt.Sprintf("%.200s", strings.TrimPrefix(err.Error(), "json: "))
	}
}

// field refuses a key that is given twice. The decoder alone would drop the first value.
type field[T any] struct {
	value T
	given bool
}

func (f *field[T]) UnmarshalJSON(data []byte) error {
	if f.given {
		return fmt.Errorf("a key is repeated, with the value %.20q", data)
	}
	f.given = true
	return json.Unmarshal(data, &f.value)
}

// addressList is a JSON list of strings, or one string as --to takes it.
type addressList []string

func (l *addressList) UnmarshalJSON(data []byte) error {
	switch {
	case string(data) == `""`:
		return nil
	case data[0] == '"':
		*l = addressList{""}
		return json.Unmarshal(data, &(*l)[0])
	default:
		return json.Unmarshal(data, (*[]string)(l))
	}
}
