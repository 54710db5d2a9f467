package compat

import (
	"bufio"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/creack/pty"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"git-mail/testdata/scratch"
)

// webCalls are made in order, each as "METHOD PATH [BODY]". ID is a message from maya to the user and theo.
var webCalls = []string{
	"GET /",
	"GET /open/wrong-ticket",
	"GET /api/events",
	"GET /api/messages?folder=all",
	"GET /api/messages?folder=search&text=plan&from=maya&to=theo",
	"GET /api/messages?folder=mailbox&name=user&show=unread",
	"GET /api/messages?folder=mailbox&name=maya&show=sent",
	"GET /api/messages?folder=channel&name=build",
	"GET /api/messages?folder=wrong",
	"GET /api/threads/ID?around=5",
	"GET /api/threads/0123456789ab",
	"GET /api/attachments/ID?name=plan.txt",
	"GET /api/exports/ID?format=markdown",
	"GET /api/traffic",
	`POST /api/send {"to":["maya"],"cc":["eli"],"subject":"Go","body":"Go on.","key":"once"}`,
	`POST /api/send {"replyTo":"ID","senderOnly":true,"body":"Yes.","files":[{"name":"a.txt","data":"YQ=="}]}`,
	`POST /api/send {"channel":"build","body":"Thanks."}`,
	`POST /api/send {"live":true,"body":"Stop."}`,
	`POST /api/mark {"mark":"read","ids":["ID"]}`,
	`POST /api/react {"id":"ID","emoji":"done"}`,
	`POST /api/delete {"names":["eli"],"dryRun":true}`,
	// The page's token does not close it. TestEitherVersionClosesThePage does.
	"POST /close",
}

func TestWebRoutes(t *testing.T) {
	t.Parallel()
	compare(t, func(t *testing.T, v *version) *surface {
		repo := scratch.New(t)
		require.NoError(t, os.WriteFile(filepath.Join(repo.Dir, "plan.txt"), []byte("Split the parser.\n"), 0o644))
		v.startSession(t, repo, "theo")
		sent := v.must(t, repo, "send", "--actor", "maya", "--to", "user,theo", "--body", "A plan", "--attach", "plan.txt")
		v.must(t, repo, "channel", "create", "build", "--description", "CI", "--actor", "maya")
		v.must(t, repo, "send", "--actor", "maya", "--channel", "build", "--body", "Green")
		v.must(t, repo, "ask", "--actor", "maya", "--to", "theo", "--body", "Ready?")
		v.must(t, repo, "claim", "plan.txt", "--actor", "maya")

		page := startPage(t, v, repo)
		routes := newSurface()
		for _, call := range webCalls {
			routes.offerResponse(call, page.call(t, strings.ReplaceAll(call, "ID", sent.Get("id").Str)))
		}
		return routes
	})
}

// registeredRoute matches a pattern that the release gives to a ServeMux.
var registeredRoute = regexp.MustCompile(`\.Handle\("((?:GET|POST) [^"]+)"`)

func TestEveryReleasedRouteIsCalled(t *testing.T) {
	source, err := os.ReadFile(filepath.Join(released.source, "cli", "internal", "web", "server.go"))
	require.NoError(t, err)
	mux := http.NewServeMux()
	var patterns []string
	for _, match := range registeredRoute.FindAllStringSubmatch(string(source), -1) {
		patterns = append(patterns, match[1])
		mux.Handle(match[1], http.NotFoundHandler())
	}
	require.NotEmpty(t, patterns)
	var called []string
	for _, call := range webCalls {
		words := strings.Fields(call)
		_, pattern := mux.Handler(httptest.NewRequest(words[0], words[1], nil))
		called = append(called, pattern)
	}
	assert.Empty(t, without(patterns, called))
}

func TestEitherVersionClosesThePage(t *testing.T) {
	t.Parallel()
	eachWay(t, func(t *testing.T, server, closer *version) {
		repo := scratch.New(t)
		startPage(t, server, repo)
		assert.EqualValues(t, 1, closer.must(t, repo, "ui", "close").Get("closed").Int())
	})
}

// webPage is a running 'git mail ui'.
type webPage struct{ origin, token string }

func startPage(t *testing.T, v *version, repo *scratch.Repo) webPage {
	cmd := v.command(t, repo, "ui", "--no-open")
	// Only an address that was printed at a terminal may write.
	master, terminal, err := pty.Open()
	require.NoError(t, err)
	t.Cleanup(func() { _ = errors.Join(terminal.Close(), master.Close()) })
	cmd.Stdin = terminal
	stdout, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	// The test's context has ended it by then.
	t.Cleanup(func() { _ = cmd.Wait() })
	line, err := bufio.NewReader(stdout).ReadString('\n')
	require.NoError(t, err)
	origin, token, found := strings.Cut(gjson.Get(line, "url").Str, "/#token=")
	require.True(t, found, "the address has no token: %s", line)
	return webPage{origin: origin, token: token}
}

type webResponse struct {
	status      int
	contentType string
	// json is the body or, of a stream, its first line. It is empty for other types of content.
	json string
}

func (p webPage) call(t *testing.T, call string) webResponse {
	method, rest, _ := strings.Cut(call, " ")
	path, body, _ := strings.Cut(rest, " ")
	request, err := http.NewRequestWithContext(t.Context(), method, p.origin+path, strings.NewReader(body))
	require.NoError(t, err)
	request.Header.Set("Authorization", "Bearer "+p.token)
	request.Header.Set("Content-Type", "application/json")
	// A bare transport follows no redirect.
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	require.NoError(t, err)
	defer response.Body.Close()

	got := webResponse{status: response.StatusCode, contentType: response.Header.Get("Content-Type")}
	if !strings.Contains(got.contentType, "json") {
		return got
	}
	lines := bufio.NewScanner(response.Body)
	lines.Buffer(nil, 1<<20)
	for lines.Scan() {
		// On a busy machine, lines of progress come before the overview.
		if !gjson.Get(lines.Text(), "progress").Exists() {
			got.json = lines.Text()
			break
		}
	}
	require.NoError(t, lines.Err())
	return got
}

func (s *surface) offerResponse(call string, response webResponse) {
	s.offer("%s has the status %d", call, response.status)
	s.offer("%s has the type %q", call, response.contentType)
	if response.json != "" {
		s.offerJSON(call+" ", gjson.Parse(response.json))
	}
	code := gjson.Get(response.json, "error.code")
	if code.Exists() {
		s.offer("%s fails with the code %s", call, code)
	}
}
