package cli

import (
	"context"
	"errors"
	"io"
	"net/url"
	"os"
	"strings"

	"git-mail/gitmail"
)

// readFile gives read a file that the user named; - is stdin.
func (a *app) readFile(ctx context.Context, path string, read func(io.Reader) error) error {
	file := a.stdin
	if path != "-" {
		var err error
		file, err = os.Open(localPath(path))
		if err != nil {
			return gitmail.ErrInvalidInput.Errorf("cannot open %.200q: %w", path, errors.Unwrap(err)).
				Hintf("%s", pathHint(path))
		}
		defer file.Close()
	}
	info, err := file.Stat()
	switch {
	case err != nil, info.Mode().IsRegular():
		return read(file)
	case info.IsDir():
		return gitmail.ErrInvalidInput.Errorf("%s is a folder", file.Name()).Hintf("name a file")
	default:
		return unlessInterrupted(ctx, func() error { return read(file) })
	}
}

func isStdin(path string) bool { return path == "-" || path == "/dev/stdin" || path == "/dev/fd/0" }

// localPath reads a file:// address, and a ~ that no shell has expanded, as after
// --flag= or in quotes. A path that exists as it was typed stays as it is.
func localPath(typed string) string {
	inHome := typed == "~" || strings.HasPrefix(typed, "~/")
	isAddress := strings.HasPrefix(typed, "file://")
	if !inHome && !isAddress || exists(typed) {
		return typed
	}
	if home, err := os.UserHomeDir(); inHome && err == nil {
		return home + typed[1:]
	}
	address, err := url.Parse(typed)
	if isAddress && err == nil && (address.Host == "" || address.Host == "localhost") {
		// In a file's name, ? and # are ordinary characters.
		path, err := url.PathUnescape(strings.TrimPrefix(typed, "file://"+address.Host))
		if err == nil {
			return path
		}
	}
	return typed
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func isFile(path string) bool {
	info, err := os.Stat(localPath(path))
	return err == nil && info.Mode().IsRegular()
}

// pathHint says what may be wrong with a path that cannot be opened.
func pathHint(path string) string {
	first, _, isList := strings.Cut(strings.ReplaceAll(path, ",", " "), " ")
	switch {
	case path == "@-", strings.HasPrefix(path, "@") && isFile(path[1:]):
		return "leave out the @"
	case strings.Contains(path, "://"):
		return "name a file on this machine; an address can go in the body"
	case isList && isFile(first), strings.Contains(path, "*"):
		return "name one file, not a list or a pattern; --attach can be repeated"
	case strings.ContainsAny(path, " \n"):
		return "check the path; text itself goes in --body"
	default:
		return "check the path"
	}
}
