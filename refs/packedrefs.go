package refs

import (
	"bufio"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
)

type packedRef struct {
	name string
	id   ID
}

// readPackedRefs gives the packed refs that start with prefix. In a sorted file, which
// is what git writes, it reads only a few pages however many other refs there are.
func readPackedRefs(dir, prefix string) ([]packedRef, error) {
	file, err := openFile(filepath.Join(dir, "packed-refs"), os.O_RDONLY, 0)
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	return scanPackedRefs(file, info.Size(), prefix)
}

func scanPackedRefs(file io.ReaderAt, size int64, prefix string) ([]packedRef, error) {
	const page = 4096
	lines := bufio.NewReaderSize(nil, page)
	// seek moves to the end of the line that holds offset, and gives what it passed.
	seek := func(offset int64) string {
		lines.Reset(io.NewSectionReader(file, offset, size-offset))
		passed, _ := lines.ReadString('\n')
		return passed
	}
	header := seek(0)
	hasHeader := strings.HasPrefix(header, "# pack-refs with:")
	if size > 0 && seek(size-1) != "\n" {
		return nil, errUnusual
	}
	sorted := hasHeader && strings.Contains(header, " sorted ")
	var low int64
	for high := size; sorted && high-low > page; {
		middle := low + (high-low)/2
		seek(middle)
		name, _, err := nextPackedRef(lines)
		switch {
		case errors.Is(err, errUnusual):
			return nil, err
		case err == nil && name < prefix:
			low = middle
		default:
			high = middle
		}
	}
	if hasHeader {
		seek(low)
	} else {
		lines.Reset(io.NewSectionReader(file, 0, size))
	}
	var found []packedRef
	for {
		name, id, err := nextPackedRef(lines)
		matches := strings.HasPrefix(name, prefix)
		switch {
		case errors.Is(err, io.EOF), err == nil && sorted && !matches && name > prefix:
			return found, nil
		case err != nil:
			return nil, err
		case matches:
			found = append(found, packedRef{name, id})
		}
	}
}

// nextPackedRef passes over the peeled values of tags.
func nextPackedRef(lines *bufio.Reader) (name string, id ID, err error) {
	for {
		line, err := lines.ReadString('\n')
		if err != nil {
			return "", "", err
		}
		hash, name, _ := strings.Cut(line[:len(line)-1], " ")
		peeled, isPeeled := strings.CutPrefix(hash, "^")
		switch {
		case !ID(peeled).Valid(), isPeeled != (name == ""), strings.HasSuffix(name, "\r"):
			return "", "", errUnusual
		case !isPeeled:
			return name, ID(hash), nil
		}
	}
}
