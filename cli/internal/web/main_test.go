package web

import (
	"bufio"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"git-mail/cli/internal/view"
	"git-mail/gitmail"
	"git-mail/gitmail/session"
	"git-mail/testdata/scratch"
)

func TestMain(m *testing.M) { os.Exit(scratch.Main(m)) }

// site is a running server on a scratch repository.
type site struct {
	*Server
	t    *testing.T
	repo *scratch.Repo
}

func newSite(t *testing.T) *site { return serve(t, scratch.New(t), Options{CanWrite: true}) }

func serve(t *testing.T, repo *scratch.Repo, options Options, storeOptions ...gitmail.Option) *site {
	store, err := gitmail.Open(t.Context(), repo.Dir, storeOptions...)
	require.NoError(t, err)
	server, err := Listen(store, options)
	require.NoError(t, err)
	ended := make(chan error, 1)
	go func() { ended <- server.Serve(t.Context()) }()
	t.Cleanup(func() {
		assert.NoError(t, <-ended)
		assert.NoError(t, store.Close())
	})
	return &site{server, t, repo}
}

func (s *site) box(name string) *gitmail.Mailbox {
	box, err := s.store.Mailbox(name)
	require.NoError(s.t, err)
	return box
}

// mail sends a message whose subject is its body, and gives its id.
func (s *site) mail(from, to, text string, files ...gitmail.File) string {
	draft := gitmail.Draft{To: []string{to}, Subject: text, Body: text, Files: files}
	receipt, err := s.box(from).Send(s.t.Context(), draft)
	require.NoError(s.t, err)
	return receipt.ID
}

// live starts a session, in this process, that holds the mailbox.
func (s *site) live(name string) {
	s.t.Setenv("GIT_MAIL_ACTOR", name)
	info := session.Info{Ref: session.Ref{Harness: session.Claude, ID: name}, PID: os.Getpid()}
	_, err := session.Start(s.t.Context(), s.store, info)
	require.NoError(s.t, err)
}

func (s *site) refs() string { return s.repo.Git("for-each-ref") }

type tweak func(*http.Request)

func header(name, value string) tweak { return func(r *http.Request) { r.Header.Set(name, value) } }

// begin asks as the page does, but for the tweaks. A route is a method and a path.
func (s *site) begin(route, body string, tweaks ...tweak) *http.Response {
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequestWithContext(s.t.Context(), method, origin(s.port())+path, strings.NewReader(body))
	require.NoError(s.t, err)
	request.Header.Set("Authorization", "Bearer "+s.printed.token)
	request.Header.Set("Content-Type", "application/json")
	for _, change := range tweaks {
		change(request)
	}
	transport := &http.Transport{}
	s.t.Cleanup(transport.CloseIdleConnections)
	response, err := transport.RoundTrip(request)
	require.NoError(s.t, err)
	return response
}

type outcome struct {
	status int
	header http.Header
	body   string
}

func (s *site) ask(route, body string, tweaks ...tweak) outcome {
	response := s.begin(route, body, tweaks...)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	require.NoError(s.t, err)
	return outcome{response.StatusCode, response.Header, string(data)}
}

func (s *site) refuses(status int, code gitmail.Code, route, body string, tweaks ...tweak) {
	s.t.Helper()
	got := s.ask(route, body, tweaks...)
	var answer struct{ Error view.Failure }
	require.NoError(s.t, json.Unmarshal([]byte(got.body), &answer), "%s: %s", route, got.body)
	assert.Equal(s.t, status, got.status, "%s: %s", route, got.body)
	assert.Equal(s.t, string(code), answer.Error.Code, "%s: %s", route, got.body)
	assert.NotEmpty(s.t, answer.Error.Hint, route)
}

func fetch[T any](s *site, route, body string) (answer T) {
	s.t.Helper()
	got := s.ask(route, body)
	require.Equal(s.t, http.StatusOK, got.status, "%s: %s", route, got.body)
	require.NoError(s.t, json.Unmarshal([]byte(got.body), &answer))
	return answer
}

// follow gives a function that waits for the next overview pushed.
func (s *site) follow() func() overview { return s.followAt("/api/events") }

func (s *site) followAt(path string) func() overview {
	response := s.begin("GET "+path, "")
	s.t.Cleanup(func() { _ = response.Body.Close() })
	lines := bufio.NewReader(response.Body)
	return func() (o overview) {
		line, err := lines.ReadBytes('\n')
		require.NoError(s.t, err)
		require.NoError(s.t, json.Unmarshal(line, &o))
		return o
	}
}
