package claim

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"

	"git-mail/gitmail"
	"git-mail/gitmail/internal/projects"
	"git-mail/refs"
)

const (
	maxPathLength = 4096
	// maxLinks ends a loop of symbolic links.
	maxLinks = 40
)

// areas gives the distinct areas that the paths name.
func (p Paths) areas(repo *refs.Repo) ([]area, error) {
	if len(p.Names) > MaxPaths {
		return nil, gitmail.ErrTooLarge.Errorf("over %d paths were given", MaxPaths).
			Hintf("name their folder, or a quoted glob")
	}
	var areas []area
	seen := map[areaKey]bool{}
	places := newLocator(repo)
	globs := 0
	for _, name := range p.Names {
		a, err := parseArea(places, p.Dir, name)
		if err != nil {
			return nil, err
		}
		if a.Glob != "" {
			globs += len(expandBraces(a.Glob))
		}
		if globs > MaxGlobs {
			return nil, gitmail.ErrTooLarge.Errorf("over %d globs were given, counting each choice in braces", MaxGlobs).
				Hintf("name their folder, or a wider glob")
		}
		if !seen[a.key()] {
			seen[a.key()] = true
			areas = append(areas, a)
		}
	}
	return areas, nil
}

// parseArea reads a name as a literal path for as far as that path exists, and
// only then as a glob. So a folder called [id] needs no escaping.
func parseArea(places locator, dir, name string) (area, error) {
	if name == "" || len(name) > maxPathLength || strings.Contains(name, "\x00") || !utf8.ValidString(name) {
		return area{}, gitmail.ErrInvalidInput.Errorf("%.80q is not a path", name).
			Hintf("give 1 to %d bytes of UTF-8", maxPathLength)
	}
	found, missing := resolve(dir, name)
	literal := slices.IndexFunc(missing, isGlob)
	if literal < 0 {
		literal = len(missing)
	}
	base := filepath.Join(found, filepath.Join(missing[:literal]...))
	a := places.locate(base).area
	if a.WorkTree == "" {
		return area{}, gitmail.ErrInvalidInput.Errorf("%.200q is not in a worktree of this repository", name).
			Hintf("only its files can be claimed; 'git worktree list' shows the worktrees")
	}
	a.Glob = strings.Join(missing[literal:], "/")
	if !doublestar.ValidatePattern(a.Glob) {
		return area{}, gitmail.ErrInvalidInput.Errorf("%.200q is not a valid glob", name).
			Hintf("close each [ and {, or make the file first so that its name is taken literally")
	}
	if a.Glob != "" {
		return a, nil
	}
	if info, err := os.Stat(base); err == nil {
		a.Folder = info.IsDir()
	} else {
		// A folder that has yet to be made is known by its last slash.
		a.Folder = os.IsPathSeparator(name[len(name)-1])
	}
	return a, nil
}

// resolve follows a path as the system would. It gives the part that exists,
// free of links, and the names after it. Unlike [filepath.EvalSymlinks] it
// follows a link to a file that has yet to be made.
func resolve(dir, name string) (found string, missing []string) {
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(name, "~/") {
		name = home + name[1:]
	}
	if !filepath.IsAbs(name) {
		dir, _ = filepath.Abs(dir)
		name = dir + string(filepath.Separator) + name
	}
	found, rest := splitPath("", name)
	for links := 0; len(rest) > 0; {
		next := rest[0]
		rest = rest[1:]
		path := filepath.Join(found, next)
		target, err := os.Readlink(path)
		isLink := err == nil
		switch {
		case next == ".":
		case next == ".." && len(missing) > 0:
			missing = missing[:len(missing)-1]
		case len(missing) > 0 || !exists(path):
			missing = append(missing, next)
		case isLink && links < maxLinks:
			start, names := splitPath(found, target)
			found = start
			rest = append(names, rest...)
			links++
		default:
			found = path
		}
	}
	return found, missing
}

// splitPath gives where a path starts, which is dir unless it is absolute, and its names.
func splitPath(dir, path string) (start string, names []string) {
	if filepath.IsAbs(path) {
		volume := filepath.VolumeName(path)
		dir = volume + string(filepath.Separator)
		path = path[len(volume):]
	}
	return dir, strings.FieldsFunc(filepath.ToSlash(path), isSlash)
}

// place is where a path lies: in a worktree of this repository, in another
// project, or in neither.
type place struct {
	area
	project string
}

// locator finds the places of many paths, and looks at each folder once.
type locator struct {
	repo  *refs.Repo
	known map[string]place
}

func newLocator(repo *refs.Repo) locator { return locator{repo: repo, known: map[string]place{}} }

// locate finds the innermost known repository around a path that is free of
// links. It starts no process, since it runs before each of an agent's edits.
func (l locator) locate(path string) place {
	if p, ok := l.known[path]; ok {
		return p
	}
	p, isTop := l.topAt(path)
	if parent := filepath.Dir(path); !isTop && parent != path {
		p = l.locate(parent)
		if p.WorkTree != "" {
			p.Base = strings.TrimPrefix(p.Base+"/"+filepath.Base(path), "/")
		}
	}
	l.known[path] = p
	return p
}

// topAt gives the place of dir, if that is a worktree or the git directory of a known repository.
func (l locator) topAt(dir string) (p place, isTop bool) {
	common := commonDirOf(dir)
	if common == "" && dir != l.repo.WorkTree() {
		return place{}, false
	}
	if dir == l.repo.WorkTree() || sameFile(common, l.repo.CommonDir()) {
		return ownTop(dir, common), true
	}
	for _, project := range projects.List() {
		if sameFile(common, project.CommonDir) {
			return place{project: project.Name}, true
		}
	}
	return place{}, false
}

// ownTop gives the place of top, which is a worktree of this repository or else its common directory.
func ownTop(top, common string) place {
	if top == common {
		return place{}
	}
	fold := ignoresCase(top)
	if fold {
		top = spelledAsStored(top)
	}
	return place{area: area{WorkTree: top, Fold: fold}}
}

// ignoresCase reports whether a worktree's file system finds .git under another spelling.
func ignoresCase(top string) bool {
	other := filepath.Join(top, ".GIT")
	if !exists(other) {
		return false
	}
	// Some file systems give each spelling of a file an identity of its own.
	return sameFile(filepath.Join(top, ".git"), other) || storedName(top, ".GIT") != ".GIT"
}

// spelledAsStored gives the path of an existing folder as the file system spells it.
func spelledAsStored(dir string) string {
	parent := filepath.Dir(dir)
	if parent == dir {
		return dir
	}
	return filepath.Join(spelledAsStored(parent), storedName(parent, filepath.Base(dir)))
}

// storedName gives the spelling under which a folder lists a name that it holds.
func storedName(dir, name string) string {
	entries, _ := os.ReadDir(dir)
	folded := foldName(name, true)
	stored := name
	for _, entry := range entries {
		if entry.Name() == name {
			return name
		}
		if foldName(entry.Name(), true) == folded {
			stored = entry.Name()
		}
	}
	return stored
}

// commonDirOf gives a repository's common directory, if dir is the top of one of
// its worktrees or is its git directory. Otherwise it gives "".
func commonDirOf(dir string) string {
	if gitDir := gitDirOf(dir); gitDir != "" {
		return startingAt(gitDir, firstLine(filepath.Join(gitDir, "commondir")))
	}
	if exists(filepath.Join(dir, "HEAD")) && exists(filepath.Join(dir, "objects")) {
		return dir
	}
	return ""
}

// gitDirOf gives the git directory of the worktree whose top is dir, or "".
func gitDirOf(dir string) string {
	gitDir := filepath.Join(dir, ".git")
	if !exists(gitDir) {
		return ""
	}
	if target, ok := strings.CutPrefix(firstLine(gitDir), "gitdir: "); ok {
		return startingAt(dir, target)
	}
	return gitDir
}

func startingAt(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// firstLine gives "" for anything but a small plain file.
func firstLine(path string) string {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() > 2*maxPathLength {
		return ""
	}
	data, _ := os.ReadFile(path)
	line, _, _ := strings.Cut(string(data), "\n")
	return strings.TrimSuffix(line, "\r")
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func sameFile(a, b string) bool {
	first, err := os.Stat(a)
	if err != nil {
		return false
	}
	second, err := os.Stat(b)
	return err == nil && os.SameFile(first, second)
}
