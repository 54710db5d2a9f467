package view

import "git-mail/gitmail"

// File is an attachment.
type File struct {
	Name string `json:"name"`
	Size int64  `json:"size"`
	// Path is where it was saved, if it was.
	Path string `json:"path,omitempty"`
}

func newFile(a gitmail.Attachment) File { return File{Name: a.Name, Size: a.Size} }

// Files lists attachments.
type Files struct {
	Files []File `json:"files"`
}

// NewFiles converts attachments, with the paths at which they were saved, if any.
func NewFiles(attachments []gitmail.Attachment, paths []string) Files {
	files := Each(attachments, newFile)
	for i, path := range paths {
		files[i].Path = path
	}
	return Files{Files: files}
}

// Text writes each file's path, or its name and size.
func (f Files) Text(t *Text) {
	if len(f.Files) == 0 {
		t.Printf("no attachments")
	}
	t.Table(Each(f.Files, func(file File) []string {
		if file.Path != "" {
			return []string{Line(file.Path)}
		}
		return []string{Line(file.Name), Count(int(file.Size), "byte")}
	}))
}
