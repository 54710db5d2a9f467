// Package tool holds the tools that a model calls, whatever carries the call:
// their definitions, and [Call]. A result is plain text of bounded size, in
// which other agents' words are framed as package view frames them.
package tool

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync"

	"git-mail/cli/internal/hint"
	"git-mail/cli/internal/view"
	"git-mail/gitmail"
	"git-mail/gitmail/session"
)

// Definition describes a tool to a model.
type Definition struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	// Schema is the JSON Schema of the arguments.
	Schema json.RawMessage `json:"inputSchema"`
	// NeedsApproval marks a tool that starts programs. The others only add to
	// the mail of this machine, so a harness need not ask before each call.
	NeedsApproval bool `json:"needsApproval"`
}

// Result is what the model is told.
type Result struct {
	Text    string `json:"text"`
	IsError bool   `json:"isError"`
}

// tool is a set of actions that share their parameters.
type tool struct {
	name, summary string
	actions       []action
	parameters    []parameter
	needsApproval bool
}

// action is one thing that a tool does. A tool's only action has no name.
type action struct {
	name string
	// takes lists its parameters, with spaces between. A * follows those that it needs.
	takes string
	// help is for what the name and the parameters leave unsaid.
	help string
	run  func(*call, context.Context) (string, error)
}

// call is one use of an action.
type call struct {
	box *gitmail.Mailbox
	arguments
}

func offered(store *gitmail.Store) []tool { return append(standingTools(), configuredTools(store)...) }

func standingTools() []tool { return []tool{mailTool(), togetherTool()} }

// configuredTools are those that depend on a store's settings.
func configuredTools(store *gitmail.Store) []tool {
	if store == nil || len(session.Launchers(store)) == 0 {
		return nil
	}
	return []tool{dispatchTool(session.Launchers(store))}
}

// Definitions lists the tools on offer in a store, which is nil outside a repository.
func Definitions(store *gitmail.Store) []Definition {
	return slices.Concat(standingDefinitions(), view.Each(configuredTools(store), tool.define))
}

// standingDefinitions are made once, since a server asks for them at each call.
var standingDefinitions = sync.OnceValue(func() []Definition { return view.Each(standingTools(), tool.define) })

// Call runs a tool as box, which no argument can change. Every failure is a result.
func Call(ctx context.Context, box *gitmail.Mailbox, name string, arguments json.RawMessage) Result {
	text, err := run(ctx, box, name, arguments)
	if err != nil {
		return Failed(err)
	}
	return Result{Text: bounded(text)}
}

// Waits reports whether a call with these arguments may wait on another agent.
func Waits(arguments json.RawMessage) bool {
	var values map[string]any
	_ = json.Unmarshal(arguments, &values)
	alwaysWaits := values["action"] == "wait" || values["action"] == "compact"
	dispatches := !empty(values["launcher"])
	return alwaysWaits || dispatches || !empty(values["timeout"])
}

// Failed gives an error as a result, with its cause and the next step in the tools' terms.
func Failed(err error) Result {
	return Result{Text: bounded(view.ForModel(hint.Tools.Failure(err))), IsError: true}
}

func run(ctx context.Context, box *gitmail.Mailbox, name string, raw json.RawMessage) (string, error) {
	if box.Name() == gitmail.User {
		return "", gitmail.ErrNotAllowed.Errorf("a tool never acts as '%s'", gitmail.User).
			Hintf("give this session a mailbox of its own")
	}
	tools := offered(box.Store())
	i := slices.IndexFunc(tools, func(t tool) bool { return t.name == name })
	if i < 0 {
		names := view.Each(tools, func(t tool) string { return t.name })
		return "", gitmail.ErrInvalidInput.Errorf("there is no tool %.80q", name).
			Hintf("use %s", strings.Join(names, ", "))
	}
	chosen, given, err := tools[i].parse(raw)
	if err != nil {
		return "", err
	}
	return chosen.run(&call{box: box, arguments: given}, ctx)
}
