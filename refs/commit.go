package refs

import (
	"errors"
	"strconv"
	"strings"
)

// Commit is a commit object of either hash size.
type Commit struct {
	Tree              ID
	Parents           []ID
	Author, Committer Signature
	Message           string
}

// Signature says who made a commit, and when. Name and Email must not hold
// '<', '>' or a line break, and a Commit must hold no NUL: git's fsck rejects them.
type Signature struct {
	Name, Email string
	// Time is in seconds since 1970. It is written as UTC.
	Time int64
}

var errBadCommit = errors.New("malformed commit")

// Encode gives the object's bytes.
func (c Commit) Encode() []byte {
	data := make([]byte, 0, 384+len(c.Message))
	data = append(data, "tree "+c.Tree+"\n"...)
	for _, parent := range c.Parents {
		data = append(data, "parent "+parent+"\n"...)
	}
	data = c.Author.appendTo(append(data, "author "...))
	data = c.Committer.appendTo(append(data, "committer "...))
	return append(append(data, '\n'), c.Message...)
}

func (s Signature) appendTo(data []byte) []byte {
	data = append(data, s.Name+" <"+s.Email+"> "...)
	return append(strconv.AppendInt(data, s.Time, 10), " +0000\n"...)
}

// ParseCommit reads a commit object. It passes over headers that it does not know.
func ParseCommit(data []byte) (Commit, error) {
	head, message, ok := strings.Cut(string(data), "\n\n")
	c := Commit{Message: message}
	for line := range strings.SplitSeq(head, "\n") {
		valid := true
		key, value, _ := strings.Cut(line, " ")
		switch key {
		case "tree":
			valid = c.Tree == ""
			c.Tree = ID(value)
		case "parent":
			valid = ID(value).Valid()
			c.Parents = append(c.Parents, ID(value))
		case "author":
			valid = c.Author.parse(value)
		case "committer":
			valid = c.Committer.parse(value)
		}
		ok = ok && valid
	}
	if !ok || !c.Tree.Valid() || c.Author.Name == "" || c.Committer.Name == "" {
		return Commit{}, errBadCommit
	}
	return c, nil
}

// parse fills s, which must still be empty.
func (s *Signature) parse(text string) bool {
	name, rest, _ := strings.Cut(text, " <")
	email, rest, _ := strings.Cut(rest, "> ")
	seconds, _, _ := strings.Cut(rest, " ")
	when, err := strconv.ParseInt(seconds, 10, 64)
	repeated := s.Name != ""
	*s = Signature{Name: name, Email: email, Time: when}
	return err == nil && when >= 0 && !repeated
}
