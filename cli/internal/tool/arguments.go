package tool

import (
	"cmp"
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"git-mail/gitmail"
)

// arguments holds values of the kinds that their parameters declare.
type arguments map[string]any

func get[T any](a arguments, name string) T {
	value, _ := a[name].(T)
	return value
}

// optional gives nil for an argument that was left out.
func optional[T any](a arguments, name string) *T {
	if value, given := a[name].(T); given {
		return &value
	}
	return nil
}

func (a arguments) text(name string) string    { return get[string](a, name) }
func (a arguments) texts(name string) []string { return get[[]string](a, name) }
func (a arguments) number(name string) int     { return get[int](a, name) }
func (a arguments) flag(name string) bool      { return get[bool](a, name) }

// parse picks the action and checks its arguments. One that the action would
// ignore is refused, unless it is empty: some models fill in every parameter.
func (t tool) parse(raw json.RawMessage) (action, arguments, error) {
	var values map[string]any
	if err := json.Unmarshal(raw, &values); err != nil && len(raw) > 0 {
		return action{}, nil, gitmail.ErrInvalidInput.Errorf("the arguments are not a JSON object").Hintf("follow the tool's schema")
	}
	chosen, err := t.choose(values)
	if err != nil {
		return action{}, nil, err
	}
	given, failure := t.accept(chosen, values)
	if failure != nil && t.name == mailTool().name && !empty(values["channel"]) {
		return action{}, nil, failure.Hintf("channels are in the tool %s: post, posts, search, wait", togetherTool().name)
	} else if failure != nil {
		return action{}, nil, failure.Hintf("use %s(%s); * = required", cmp.Or(chosen.name, t.name), chosen.takes)
	}
	return chosen, given, nil
}

func (t tool) choose(values map[string]any) (action, error) {
	if t.actions[0].name == "" {
		return t.actions[0], nil
	}
	name, _ := values["action"].(string)
	delete(values, "action")
	i := slices.Index(t.actionNames(), name)
	if i >= 0 {
		return t.actions[i], nil
	}
	failure := gitmail.ErrInvalidInput.Errorf("%s has no action %.80q", t.name, name)
	for _, other := range offered(nil) {
		if slices.Contains(other.actionNames(), name) {
			return action{}, failure.Hintf("the tool %s has it", other.name)
		}
	}
	return action{}, failure.Hintf("set action to one of: %s", strings.Join(t.actionNames(), ", "))
}

func (t tool) accept(chosen action, values map[string]any) (arguments, *gitmail.Error) {
	given := arguments{}
	takes := strings.Fields(strings.ReplaceAll(chosen.takes, "*", ""))
	for _, p := range t.parameters {
		if value := values[p.name]; value != nil && slices.Contains(takes, p.name) {
			var ok bool
			if given[p.name], ok = p.convert(value); !ok && !empty(value) {
				return nil, gitmail.ErrInvalidInput.Errorf("%s must be %s", p.name, p.expected())
			} else if !ok {
				delete(given, p.name)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if !slices.Contains(takes, name) && !empty(values[name]) {
			return nil, gitmail.ErrInvalidInput.Errorf("%.80q does not apply here; nothing was done", name)
		}
	}
	for _, name := range chosen.needs() {
		if empty(values[name]) {
			return nil, gitmail.ErrInvalidInput.Errorf("%s is missing", name)
		}
	}
	return given, nil
}

func empty(value any) bool {
	if list, ok := value.([]any); ok {
		return len(list) == 0
	}
	return value == nil || value == "" || value == false || value == 0.0
}

// convert also takes what models often send in place of the declared type: one
// string for a list, and a number or a boolean in quotes or the reverse.
func (p parameter) convert(value any) (any, bool) {
	if list, ok := value.([]any); ok {
		return convertList(p.kind, list)
	}
	spelled, isText := value.(string)
	if _, isObject := value.(map[string]any); isObject {
		return nil, false
	} else if !isText {
		spelled = encode(value)
	}
	switch p.kind {
	case texts:
		return []string{spelled}, isText && spelled != ""
	case number:
		n, err := strconv.Atoi(spelled)
		return n, err == nil && n >= 0 && n <= math.MaxInt32
	case boolean:
		b, err := strconv.ParseBool(spelled)
		return b, err == nil
	default:
		return spelled, (isText || !empty(value)) && (p.choices == nil || slices.Contains(p.choices, spelled))
	}
}

func convertList(wanted kind, list []any) (any, bool) {
	words := make([]string, len(list))
	for i, item := range list {
		var ok bool
		if words[i], ok = item.(string); !ok {
			return nil, false
		}
	}
	if wanted == text && len(words) == 1 {
		return words[0], true
	}
	return words, wanted == texts
}

func (p parameter) expected() string {
	if p.choices != nil {
		return "one of: " + strings.Join(p.choices, ", ")
	}
	return map[kind]string{text: "a string", texts: "a list of strings", number: "a whole number, not below 0", boolean: "true or false"}[p.kind]
}

// one gives the only item of a list.
func (a arguments) one(name string) (string, error) {
	if items := a.texts(name); len(items) != 1 {
		return "", gitmail.ErrInvalidInput.Errorf("%s must hold one item, and holds %d", name, len(items)).Hintf("make a call for each")
	}
	return a.texts(name)[0], nil
}
