package gitmail

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"git-mail/gitmail/internal/export"
	"git-mail/gitmail/internal/format"
)

const (
	// keyDiffstat holds "<files> <insertions> <deletions>".
	keyDiffstat = "Diffstat"
	// keyChange holds "<insertions> <deletions> <path>", with dashes for a binary file.
	keyChange = "Change"
	// maxChanges is how many files a message's diffstat names.
	maxChanges = 50
)

// Diffstat sums up the commits that a message carries.
type Diffstat struct {
	Commits, Files, Insertions, Deletions int
	// Changes are those of the first 50 files.
	Changes []FileChange

	byPath map[string]int
}

// FileChange counts the lines that a series of commits adds to and takes from one file.
type FileChange struct {
	// Path is as git shows it in a diffstat, which for a rename is "old => new".
	Path                  string
	Insertions, Deletions int
	Binary                bool
}

// Diffstat describes the commits that the message carries. It is nil if there are none.
func (m *Message) Diffstat() *Diffstat {
	if m.Trailer(export.KeyPatch) == "" {
		return nil
	}
	stat := &Diffstat{Commits: len(m.stored.Trailers.All(export.KeyPatch))}
	_, _ = fmt.Sscan(m.Trailer(keyDiffstat), &stat.Files, &stat.Insertions, &stat.Deletions)
	for _, text := range m.stored.Trailers.All(keyChange) {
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
	change := FileChange{Path: strings.ToValidUTF8(fields[2], "\uFFFD"), Insertions: int(added), Deletions: int(removed), Binary: fields[0] == "-"}
	return change, change.Binary || addedErr == nil && removedErr == nil
}

// take adds up the numstat lines that lead a diff, and gives the rest.
func (d *Diffstat) take(diff []byte) []byte {
	for {
		line, rest, _ := bytes.Cut(diff, []byte("\n"))
		change, ok := parseChange(string(line), "\t")
		if !ok {
			return diff
		}
		d.add(change)
		diff = rest
	}
}

func (d *Diffstat) add(change FileChange) {
	if d.byPath == nil {
		d.byPath = map[string]int{}
	}
	i, known := d.byPath[change.Path]
	if !known {
		i, d.byPath[change.Path] = len(d.Changes), len(d.Changes)
		d.Changes = append(d.Changes, FileChange{Path: change.Path})
	}
	sum := &d.Changes[i]
	sum.Insertions, sum.Deletions, sum.Binary = sum.Insertions+change.Insertions, sum.Deletions+change.Deletions, sum.Binary || change.Binary
	d.Insertions, d.Deletions = d.Insertions+change.Insertions, d.Deletions+change.Deletions
}

func (d *Diffstat) trailers() format.Trailers {
	trailers := format.Trailers{}.With(keyDiffstat, fmt.Sprint(len(d.Changes), d.Insertions, d.Deletions))
	changes := slices.SortedFunc(slices.Values(d.Changes), func(a, b FileChange) int { return strings.Compare(a.Path, b.Path) })
	for _, change := range changes[:min(len(changes), maxChanges)] {
		counts := fmt.Sprint(change.Insertions, change.Deletions)
		if change.Binary {
			counts = "- -"
		}
		trailers = trailers.With(keyChange, counts+" "+change.Path)
	}
	return trailers
}
