package gitmail

import (
	"bytes"
	"io"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// textReader gives r as UTF-8 without a byte-order mark.
func textReader(r io.Reader) io.Reader {
	return transform.NewReader(r, &lossless{Transformer: unicode.BOMOverride(transform.Nop)})
}

// lossless fails where its decoder puts U+FFFD in place of what it cannot read.
type lossless struct {
	transform.Transformer
	lineEnds int
}

func (l *lossless) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	written, read, err = l.Transformer.Transform(dst, src, atEOF)
	text := dst[:written]
	replacement := []byte("\ufffd")
	made := bytes.Count(text, replacement)
	if made > 0 && made > countReplacements(src[:read]) {
		before, _, _ := bytes.Cut(text, replacement)
		line := 1 + l.lineEnds + bytes.Count(before, []byte("\n"))
		return 0, 0, ErrInvalidInput.Errorf("line %d is broken UTF-16: it holds half of a character", line).
			Hintf("see whether the file was cut short or added to, and save it again as UTF-8")
	}
	l.lineEnds += bytes.Count(text, []byte("\n"))
	return written, read, err
}

// countReplacements counts the U+FFFD that a file itself holds, in UTF-8 or UTF-16.
func countReplacements(file []byte) int {
	count := bytes.Count(file, []byte("\ufffd"))
	for unit := range slices.Chunk(file, 2) {
		if string(unit) == "\xfd\xff" || string(unit) == "\xff\xfd" {
			count++
		}
	}
	return count
}

// ReadBody reads a message's body from a file that is UTF-8, or that starts
// with a UTF-8 or UTF-16 byte-order mark. It stops soon after [MaxBodySize].
func ReadBody(r io.Reader) (string, error) {
	body, err := io.ReadAll(io.LimitReader(textReader(r), MaxBodySize+1))
	if err != nil {
		return "", err
	}
	return string(body), CheckBody(string(body))
}

// Attach reads a file into the draft. It stops soon after the draft's files
// pass [MaxAttachmentsSize].
func (d *Draft) Attach(name string, r io.Reader) error {
	room := int64(MaxAttachmentsSize)
	for _, file := range d.Files {
		room -= int64(len(file.Data))
	}
	data, err := io.ReadAll(io.LimitReader(r, room+1))
	if err != nil {
		return err
	}
	files := append(d.Files, File{Name: name, Data: data})
	if err := checkFiles(files); err != nil {
		return err
	}
	d.Files = files
	return nil
}
