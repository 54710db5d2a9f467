package patch

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"git-mail/gitmail/internal/format"
)

// maxChanges is how many files a message's diffstat names.
const maxChanges = 50

// Diffstat sums up a series of commits.
type Diffstat struct {
	Files, Insertions, Deletions int
	Changes                      []FileChange

	// byPath gives each file's place in Changes while a series is added up.
	byPath map[string]int
}

// FileChange counts the lines that a series of commits adds to and takes from one file.
type FileChange struct {
	Path                  string
	Insertions, Deletions int
	Binary                bool
}

// ReadDiffstat gives the diffstat that a message's trailers hold.
func ReadDiffstat(trailers format.Trailers) Diffstat {
	var stat Diffstat
	_, _ = fmt.Sscan(trailers.Get(format.KeyDiffstat), &stat.Files, &stat.Insertions, &stat.Deletions)
	for _, text := range trailers.All(format.KeyChange) {
		if change, ok := parseChange(text, " "); ok {
			stat.Changes = append(stat.Changes, change)
		}
	}
	return stat
}

func parseChange(text, separator string) (FileChange, bool) {
	fields := strings.SplitN(text, separator, 3)
	if len(fields) < 3 {
		return FileChange{}, false
	}
	added, addedErr := strconv.ParseUint(fields[0], 10, 31)
	removed, removedErr := strconv.ParseUint(fields[1], 10, 31)
	change := FileChange{
		Path:       strings.ToValidUTF8(fields[2], "\uFFFD"),
		Insertions: int(added),
		Deletions:  int(removed),
		Binary:     fields[0] == "-",
	}
	return change, change.Binary || addedErr == nil && removedErr == nil
}

// splitNumstat parts the numstat lines that lead git's output from the diff after them.
func splitNumstat(output []byte) ([]FileChange, []byte) {
	var changes []FileChange
	for {
		line, rest, _ := bytes.Cut(output, []byte("\n"))
		change, ok := parseChange(string(line), "\t")
		if !ok {
			return changes, output
		}
		changes = append(changes, change)
		output = rest
	}
}

func (d *Diffstat) add(changes []FileChange) {
	if d.byPath == nil {
		d.byPath = map[string]int{}
	}
	for _, change := range changes {
		if _, ok := d.byPath[change.Path]; !ok {
			d.byPath[change.Path] = len(d.Changes)
			d.Changes = append(d.Changes, FileChange{Path: change.Path})
			d.Files++
		}
		file := &d.Changes[d.byPath[change.Path]]
		file.Insertions += change.Insertions
		file.Deletions += change.Deletions
		file.Binary = file.Binary || change.Binary
		d.Insertions += change.Insertions
		d.Deletions += change.Deletions
	}
}

func (d *Diffstat) trailers() format.Trailers {
	trailers := format.Trailers{}.With(format.KeyDiffstat, fmt.Sprint(d.Files, d.Insertions, d.Deletions))
	changes := slices.Clone(d.Changes)
	slices.SortFunc(changes, func(a, b FileChange) int { return strings.Compare(a.Path, b.Path) })
	for _, change := range changes[:min(len(changes), maxChanges)] {
		counts := fmt.Sprint(change.Insertions, change.Deletions)
		if change.Binary {
			counts = "- -"
		}
		trailers = trailers.With(format.KeyChange, counts+" "+change.Path)
	}
	return trailers
}
