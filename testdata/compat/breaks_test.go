package compat

// These tests show that each comparison can fail: each is given something released and one change to it.

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"golang.org/x/tools/go/packages"
)

// change replaces text. Want is part of what must then be reported, or empty if nothing may be.
type change struct{ from, to, want string }

// tryChanges calls check with the text as it is, which must be no break, and then with each change made to it.
func tryChanges(t *testing.T, text string, check func(changed string) []string, changes []change) {
	t.Helper()
	require.Empty(t, check(text))
	for _, c := range changes {
		require.Contains(t, text, c.from)
		found := check(strings.ReplaceAll(text, c.from, c.to))
		if c.want == "" {
			assert.Empty(t, found, "%q to %q", c.from, c.to)
		} else {
			assert.Contains(t, strings.Join(found, "\n"), c.want, "%q to %q", c.from, c.to)
		}
	}
}

// trySurface is tryChanges for a surface that is read from text.
func trySurface(t *testing.T, text string, read func(string) *surface, changes []change) {
	t.Helper()
	tryChanges(t, text, func(changed string) []string { return breaks(read(text), read(changed)) }, changes)
}

// checked holds the packages that have been compiled so far.
type checked map[string]*types.Package

func (c checked) Import(path string) (*types.Package, error) { return c[path], nil }

// compile makes a package of each file in the archive, whose name is the import path.
func compile(t *testing.T, archive string) []*packages.Package {
	var all []*packages.Package
	imports := checked{}
	files := token.NewFileSet()
	for _, source := range txtar.Parse([]byte(archive)).Files {
		file, err := parser.ParseFile(files, source.Name, source.Data, 0)
		require.NoError(t, err)
		pkg := &packages.Package{Name: file.Name.Name, PkgPath: source.Name, Syntax: []*ast.File{file}}
		pkg.TypesInfo = &types.Info{Types: map[ast.Expr]types.TypeAndValue{}, Defs: map[*ast.Ident]types.Object{}}
		pkg.Types, err = (&types.Config{Importer: imports}).Check(source.Name, files, pkg.Syntax, pkg.TypesInfo)
		require.NoError(t, err)
		imports[source.Name] = pkg.Types
		all = append(all, pkg)
	}
	adoptAliasedPackages(all)
	return all
}

const errorTypes = `
type Code string
func (c Code) Errorf(format string) *Error { return nil }
type Error struct { Code Code; Message string; Hint string }
func (e *Error) Hintf(format string) *Error { return e }
`

const usesOfErrorTypes = `
const ErrBusy Code = "busy"
const errPort Code = "port"
func Explain(err error) *Error { return nil }
type Store struct{ Dir string }
func (s *Store) Close() {}
`

const (
	apiInOnePackage = "-- git-mail/gitmail --\npackage gitmail" + errorTypes + usesOfErrorTypes
	apiWithAliases  = "-- git-mail/gitmail/internal/fault --\npackage fault" + errorTypes + `
-- git-mail/gitmail --
package gitmail
import "git-mail/gitmail/internal/fault"
type Code = fault.Code
type Error = fault.Error` + usesOfErrorTypes
)

func TestAPIBreaksAreFound(t *testing.T) {
	changes := []change{
		{"Dir string", "Dir string; Name string", ""},
		{"Hint string", "Hint string; Next string", ""},
		{"Dir string", "", "Store.Dir: removed"},
		{"Close()", "Close(force bool)", "Close: changed"},
		{"func Explain", "func explain", "Explain: removed"},
		{`"busy"`, `"locked"`, "ErrBusy: value changed"},
		{"; Hint string", "", "Error.Hint: removed"},
		{"Message string", "Message []byte", "Error.Message: changed"},
		{") Hintf(", ") hintf(", "Hintf: removed"},
		{"Errorf(format string)", "Errorf()", "Errorf: changed"},
		{"-- git-mail/gitmail --", "-- git-mail/mail --", "git-mail/gitmail: removed"},
	}
	for _, before := range []string{apiInOnePackage, apiWithAliases} {
		check := func(changed string) []string { return apiBreaks(compile(t, before), compile(t, changed)) }
		tryChanges(t, apiWithAliases, check, changes)
		tryChanges(t, apiInOnePackage, check, changes)
	}
}

func TestErrorCodeBreaksAreFound(t *testing.T) {
	read := func(source string) *surface { return errorCodes(compile(t, source)) }
	for _, source := range []string{apiInOnePackage, apiWithAliases} {
		trySurface(t, source, read, []change{
			{"errPort", "errListen", ""},
			{`"port"`, `"listen"`, `"port" is an error code`},
		})
	}
}

func TestFieldBreaksAreFound(t *testing.T) {
	const source = "-- view --\npackage view\ntype Row struct {\nID string `json:\"id\"`\nUnread int `json:\"unread\"`\n}"
	check := func(changed string) []string { return fieldBreaks(compile(t, source), compile(t, changed)) }
	tryChanges(t, source, check, []change{
		{"type Row", "type Line", ""},
		{"Unread int", "Read bool\nCount int64", ""},
		{`"id"`, `"ID"`, ".id exists"},
		{"Unread int", "Unread bool", ".unread is a int"},
		{"Unread int", "Unread *int", ".unread is never null"},
		{`"unread"`, `"unread,omitempty"`, ".unread is never left out"},
	})
}

func TestCommandBreaksAreFound(t *testing.T) {
	read := func(listing string) *surface { return readCommands(t, &version{commands: []byte(listing)}) }
	trySurface(t, string(released.commands), read, []change{
		{`"Offers":[`, `"Offers":["git-mail new is a command",`, ""},
		{`"git-mail ack is a command",`, "", "git-mail ack is a command"},
		{"git-mail send --subject", "git-mail send --title", "git-mail send --subject"},
		{`"git-mail send":null`, `"git-mail send":["--subject"]`, "git-mail send now requires --subject"},
	})
}

func TestToolBreaksAreFound(t *testing.T) {
	const tools = `[{"name":"mail","description":"read(id* peek)","annotations":{"destructiveHint":false},"inputSchema":{
		"required":["action"],"properties":{"action":{"type":"string","enum":["read","ack"]},"peek":{"type":"boolean"}}}}]`
	trySurface(t, tools, func(list string) *surface { return toolSurface(gjson.Parse(list)) }, []change{
		{`"ack"`, `"ack","snooze"`, ""},
		{"id* peek", "id peek raw", ""},
		{`"mail"`, `"post"`, "mail is a tool"},
		{`,"ack"`, "", "mail takes action=ack"},
		{`"boolean"`, `"string"`, "mail takes peek of type"},
		{"id* peek", "id*", "mail read takes peek"},
		{"id* peek", "id* peek*", "mail read now requires peek"},
		{`["action"]`, `["action","peek"]`, "mail now requires peek"},
		{"false", "true", "destructiveHint"},
	})
}

func TestExitBreaksAreFound(t *testing.T) {
	read := func(text string) *surface {
		ended := gjson.Parse(text)
		s := newSurface()
		s.offerOutcome("wait", outcome{int(ended.Get("exit").Int()), ended.Get("stdout").Str, ended.Get("stderr").Raw})
		return s
	}
	trySurface(t, `{"exit":1,"stdout":"","stderr":{"error":{"code":"timeout","hint":"wait"}}}`, read, []change{
		{`"wait"`, `"try again"`, ""},
		{`"exit":1`, `"exit":2`, "wait exits 1"},
		{`"stdout":""`, `"stdout":"{}"`, "wait prints no result"},
		{"timeout", "late", "fails with the code timeout"},
		{"hint", "next", "error.hint is present"},
	})
}

func TestRouteBreaksAreFound(t *testing.T) {
	read := func(text string) *surface {
		words := strings.Fields(text)
		s := newSurface()
		s.offerResponse("GET /", webResponse{int(gjson.Parse(words[0]).Int()), words[1], words[2]})
		return s
	}
	trySurface(t, `200 application/json {"items":[{"id":"1a2b"}]}`, read, []change{
		{`"1a2b"`, `"3c4d","new":true`, ""},
		{"200", "404", "has the status 200"},
		{"application/json", "text/plain", "has the type"},
		{`"1a2b"`, "12", "items[].id is a String"},
	})
}

func TestUnexplainedScriptChangesAreFound(t *testing.T) {
	original := "exits 1 git mail wait\nexec git mail status\nstdout done\n-- in.json --\n{}\n"
	check := func(frozen string) []string {
		return unexplainedChanges(txtar.Parse([]byte(original)), txtar.Parse([]byte(frozen)))
	}
	const reason = "# Corrected: the release was wrong about in.json.\n"
	tryChanges(t, original, check, []change{
		{"exits 1", reason + "exits 2", ""},
		{"exits 1", "exits 2", "+exits 2"},
		{"exits 1", "# Corrected:\nexits 2", "+exits 2"},
		{"stdout done\n", "", "-stdout done"},
		{"{}", "[]", "the file in.json"},
		{"-- in.json --\n{}", reason + "-- in.json --\n[]", ""},
	})
	twoChanges := strings.NewReplacer("exits 1", reason+"exits 2", "stdout done", "stdout .").Replace(original)
	assert.Equal(t, []string{"-stdout done\n+stdout .\n"}, check(twoChanges), "a reason covers only the change beside it")
}
