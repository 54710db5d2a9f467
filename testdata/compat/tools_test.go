package compat

import (
	"encoding/json"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"git-mail/testdata/scratch"
)

func TestTools(t *testing.T) {
	compare(t, func(t *testing.T, v *version) *surface {
		repo := scratch.New(t)
		// mail_dispatch is offered only where there is a launcher.
		repo.Git("config", "mail.launcher.idle", "true")
		server := startMCP(t, v, repo, "maya")
		list, err := server.ListTools(t.Context(), nil)
		require.NoError(t, err)
		tools := toolSurface(asJSON(t, list.Tools))
		for _, action := range []string{"status", "no-such-action"} {
			call := &mcp.CallToolParams{Name: "mail", Arguments: map[string]any{"action": action}}
			result, err := server.CallTool(t.Context(), call)
			require.NoError(t, err)
			tools.offerJSON("the result of "+action, asJSON(t, result))
		}
		return tools
	})
}

func startMCP(t *testing.T, v *version, repo *scratch.Repo, actor string) *mcp.ClientSession {
	cmd := exec.Command(v.binary, "mcp", "--actor", actor)
	cmd.Dir = repo.Dir
	return connectMCP(t, cmd)
}

func connectMCP(t *testing.T, cmd *exec.Cmd) *mcp.ClientSession {
	client := mcp.NewClient(&mcp.Implementation{Name: "compat"}, nil)
	server, err := client.Connect(t.Context(), &mcp.CommandTransport{Command: cmd}, nil)
	require.NoError(t, err)
	t.Cleanup(func() { _ = server.Close() })
	return server
}

func asJSON(t *testing.T, value any) gjson.Result {
	text, err := json.Marshal(value)
	require.NoError(t, err)
	return gjson.ParseBytes(text)
}

// actionUsage matches a line such as "read(id* peek)" in a tool's description.
// The schema is flat, so only these lines say which action takes which parameter.
var actionUsage = regexp.MustCompile(`(?m)^([\w-]+)\(([^)]*)\)`)

func toolSurface(tools gjson.Result) *surface {
	s := newSurface()
	for _, tool := range tools.Array() {
		name := tool.Get("name").Str
		s.offer("%s is a tool", name)
		for hint, value := range tool.Get("annotations").Map() {
			s.offer("%s has %s %s", name, hint, value)
		}
		for parameter, schema := range tool.Get("inputSchema.properties").Map() {
			s.offer("%s takes %s of type %s", name, parameter, schema.Get("[type,items.type]"))
			if !schema.Get("enum").Exists() {
				s.offer("%s takes any value for %s", name, parameter)
			}
			for _, choice := range schema.Get("enum").Array() {
				s.offer("%s takes %s=%s", name, parameter, choice)
			}
		}
		s.Demands[name] = nil
		for _, parameter := range tool.Get("inputSchema.required").Array() {
			s.Demands[name] = append(s.Demands[name], parameter.Str)
		}
		for _, usage := range actionUsage.FindAllStringSubmatch(tool.Get("description").Str, -1) {
			s.addAction(name+" "+usage[1], strings.Fields(usage[2]))
		}
	}
	return s
}

func (s *surface) addAction(action string, parameters []string) {
	s.Demands[action] = nil
	for _, word := range parameters {
		parameter, required := strings.CutSuffix(word, "*")
		s.offer("%s takes %s", action, parameter)
		if required {
			s.Demands[action] = append(s.Demands[action], parameter)
		}
	}
}
