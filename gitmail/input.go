package gitmail

import (
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// textReader gives r as UTF-8 without a byte-order mark.
func textReader(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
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
