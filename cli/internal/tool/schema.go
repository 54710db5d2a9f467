package tool

import (
	"encoding/json"
	"fmt"
	"strings"

	"git-mail/cli/internal/view"
)

// kind is a parameter's type, as JSON Schema names it.
type kind string

const (
	text    kind = "string"
	texts   kind = "array"
	number  kind = "integer"
	boolean kind = "boolean"
)

type parameter struct {
	name    string
	kind    kind
	help    string
	choices []string
}

// define keeps to the part of JSON Schema that every model's API accepts: one
// flat object, with no alternatives or references.
func (t tool) define() Definition {
	description := t.summary
	parameters := t.parameters
	required := t.actions[0].needs()
	if t.hasActions() {
		description += "\nActions (* = required):\n" + strings.Join(view.Each(t.actions, action.usage), "\n")
		parameters = append([]parameter{{name: "action", kind: text, choices: t.actionNames()}}, parameters...)
		required = []string{"action"}
	}
	// A map would lose the order, and a model should choose the action first.
	properties := strings.Join(view.Each(parameters, parameter.property), ",")
	schema := fmt.Sprintf(`{"type":"object","properties":{%s},"required":%s}`, properties, encode(required))
	return Definition{
		Name: t.name, Description: description, Schema: json.RawMessage(schema), NeedsApproval: t.needsApproval,
	}
}

// hasActions reports whether a call must name an action, as it need not if the tool does only one thing.
func (t tool) hasActions() bool { return t.actions[0].name != "" }

func (t tool) actionNames() []string {
	return view.Each(t.actions, func(a action) string { return a.name })
}

func (a action) usage() string {
	return strings.TrimSpace(fmt.Sprintf("%s(%s) %s", a.name, a.takes, a.help))
}

func (a action) needs() (names []string) {
	for word := range strings.FieldsSeq(a.takes) {
		if name, needed := strings.CutSuffix(word, "*"); needed {
			names = append(names, name)
		}
	}
	return names
}

func (p parameter) property() string {
	schema := map[string]any{"type": p.kind}
	if p.kind == texts {
		schema["items"] = map[string]kind{"type": text}
	}
	if p.help != "" {
		schema["description"] = p.help
	}
	if p.choices != nil {
		schema["enum"] = p.choices
	}
	return encode(p.name) + ":" + encode(schema)
}

func encode(value any) string {
	var out strings.Builder
	_ = view.WriteJSON(&out, value)
	return strings.TrimSpace(out.String())
}
