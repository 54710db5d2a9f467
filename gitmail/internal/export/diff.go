package export

import (
	"bytes"
	"compress/zlib"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"hash"
	"slices"
	"strings"
	"unicode/utf8"
)

// addFile writes the diff that creates a file.
func addFile(out *bytes.Buffer, path string, data []byte) {
	fmt.Fprintf(out, "diff --git %s %s\nnew file mode 100644\n", quotePath("a/"+path), quotePath("b/"+path))
	switch {
	case len(data) == 0:
	case survivesAsText(data):
		addText(out, path, data)
	default:
		addBinary(out, data)
	}
}

// maxLine leaves room for the "+" within a mail's longest line.
const maxLine = 997

// survivesAsText reports whether data can be written as a text hunk that git am
// will neither alter nor refuse, whatever its settings for white space.
func survivesAsText(data []byte) bool {
	if !utf8.Valid(data) || bytes.ContainsFunc(data, isUnsafe) {
		return false
	}
	// Git objects to a blank line at the end of a file.
	endsInText := false
	for line := range bytes.Lines(data) {
		line = bytes.TrimSuffix(line, []byte("\n"))
		if len(line) > maxLine || hasSuspectSpace(line) {
			return false
		}
		endsInText = len(line) > 0
	}
	return endsInText
}

// hasSuspectSpace reports whether some setting of core.whitespace objects to a line.
func hasSuspectSpace(line []byte) bool {
	const tabWidth = 8
	indent := line[:len(line)-len(bytes.TrimLeft(line, " \t"))]
	endsInSpace := len(bytes.TrimRight(line, " \t")) < len(line)
	return endsInSpace || len(indent) >= tabWidth || bytes.ContainsRune(indent, '\t')
}

func addText(out *bytes.Buffer, path string, data []byte) {
	lines := slices.Collect(bytes.Lines(data))
	fmt.Fprintf(out, "--- /dev/null\n+++ %s\n@@ -0,0 +1,%d @@\n", quotePath("b/"+path), len(lines))
	for _, line := range lines {
		out.WriteByte('+')
		out.Write(line)
	}
	if !bytes.HasSuffix(data, []byte("\n")) {
		out.WriteString("\n\\ No newline at end of file\n")
	}
}

// addBinary gives the blob's hash twice, since git checks it and the receiving
// repository may use either kind. With SHA-1 it ignores the second line as too
// long; with SHA-256 the second replaces the first.
func addBinary(out *bytes.Buffer, data []byte) {
	for _, h := range []hash.Hash{sha1.New(), sha256.New()} {
		_, _ = fmt.Fprintf(h, "blob %d\x00", len(data))
		h.Write(data)
		fmt.Fprintf(out, "index %x..%x\n", make([]byte, h.Size()), h.Sum(nil))
	}
	out.WriteString("GIT binary patch\n")
	addLiteral(out, data)
	addLiteral(out, nil)
}

// addLiteral writes a binary hunk: deflated, then in git's own base 85, each
// line led by a letter that gives its length.
func addLiteral(out *bytes.Buffer, data []byte) {
	const digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~"
	var deflated bytes.Buffer
	w := zlib.NewWriter(&deflated)
	_, _ = w.Write(data)
	_ = w.Close()
	fmt.Fprintf(out, "literal %d\n", len(data))
	for line := range slices.Chunk(deflated.Bytes(), 52) {
		// A stands for one byte, and z for 52.
		out.WriteByte(digits[9+len(line)])
		for group := range slices.Chunk(line, 4) {
			var padded [4]byte
			copy(padded[:], group)
			var text [5]byte
			n := binary.BigEndian.Uint32(padded[:])
			for i := len(text) - 1; i >= 0; i-- {
				text[i] = digits[n%85]
				n /= 85
			}
			out.Write(text[:])
		}
		out.WriteByte('\n')
	}
	out.WriteByte('\n')
}

// quotePath quotes a path as git does. Unlike git, it also quotes one that holds a space.
func quotePath(path string) string {
	var text strings.Builder
	for _, c := range []byte(path) {
		if c < ' ' || c > '~' || c == '"' || c == '\\' {
			fmt.Fprintf(&text, `\%03o`, c)
		} else {
			text.WriteByte(c)
		}
	}
	if text.Len() == len(path) && !strings.Contains(path, " ") {
		return path
	}
	return `"` + text.String() + `"`
}
