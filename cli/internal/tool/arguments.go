package tool

import (
	"cmp"
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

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

// parse picks the action and checks its arguments.
func (t tool) parse(raw json.RawMessage) (action, arguments, error) {
	var values map[string]any
	if err := json.Unmarshal(raw, &values); err != nil && len(raw) > 0 {
		return action{}, nil, gitmail.ErrInvalidInput.Errorf("the arguments are not a JSON object").
			Hintf("follow the tool's schema")
	}
	if len(raw) > 0 && !isWholeText(raw) {
		return action{}, nil, gitmail.ErrInvalidInput.
			Errorf(`the arguments hold half of a character: a lone surrogate such as \ud800, or broken UTF-8`).
			Hintf("write the whole character, or leave it out")
	}
	chosen, err := t.choose(values)
	if err != nil {
		return action{}, nil, err
	}
	given, failure := t.accept(chosen, values)
	if failure == nil {
		return chosen, given, nil
	}
	if t.name == mailTool().name && !empty(values["channel"]) {
		const hint = "channels are in the tool %s: post, posts, search, wait"
		return action{}, nil, failure.Hintf(hint, togetherTool().name)
	}
	return action{}, nil, failure.Hintf("use %s(%s); * = required", cmp.Or(chosen.name, t.name), chosen.takes)
}

// isWholeText reports whether JSON has nothing that [json.Unmarshal] would quietly replace with U+FFFD.
func isWholeText(raw []byte) bool {
	return jsontext.Value(raw).IsValid(jsontext.AllowDuplicateNames(true))
}

// choose gives the action that values name, and takes that name out of them.
func (t tool) choose(values map[string]any) (action, error) {
	if !t.hasActions() {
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

// accept converts the values to the action's arguments. It refuses one that the
// action would ignore, unless that is empty: some models fill in every parameter.
func (t tool) accept(chosen action, values map[string]any) (arguments, *gitmail.Error) {
	given := arguments{}
	takes := strings.Fields(strings.ReplaceAll(chosen.takes, "*", ""))
	for _, p := range t.parameters {
		value := values[p.name]
		if value == nil || !slices.Contains(takes, p.name) {
			continue
		}
		converted, ok := p.convert(value)
		if ok {
			given[p.name] = converted
		} else if !empty(value) {
			return nil, gitmail.ErrInvalidInput.Errorf("%s must be %s", p.name, p.expected())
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

// convert gives a value as the parameter's kind. It forgives what models often
// send instead: one string for a list; a list, a number or a boolean in quotes;
// and a number or a boolean for a string.
func (p parameter) convert(value any) (any, bool) {
	if list, ok := value.([]any); ok {
		return convertList(p.kind, list)
	}
	if _, isObject := value.(map[string]any); isObject {
		return nil, false
	}
	spelled, isText := value.(string)
	if !isText {
		spelled = encode(value)
	}
	switch p.kind {
	case texts:
		var list []string
		if json.Unmarshal([]byte(spelled), &list) == nil && len(list) > 0 && isWholeText([]byte(spelled)) {
			return list, true
		}
		return []string{spelled}, isText && spelled != ""
	case number:
		n, err := strconv.Atoi(spelled)
		return n, err == nil && n >= 0 && n <= math.MaxInt32
	case boolean:
		b, err := strconv.ParseBool(spelled)
		return b, err == nil
	default:
		// False or 0 for a string is a filler, and does not mean "false" or "0".
		isFiller := !isText && empty(value)
		isAllowed := p.choices == nil || slices.Contains(p.choices, spelled)
		return spelled, isAllowed && !isFiller
	}
}

func convertList(wanted kind, list []any) (any, bool) {
	words := make([]string, len(list))
	for i, item := range list {
		word, ok := item.(string)
		if !ok {
			return nil, false
		}
		words[i] = word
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
	switch p.kind {
	case texts:
		return "a list of strings"
	case number:
		return "a whole number, not below 0"
	case boolean:
		return "true or false"
	default:
		return "a string"
	}
}

// one gives the only item of a list.
func (a arguments) one(name string) (string, error) {
	items := a.texts(name)
	if len(items) != 1 {
		return "", gitmail.ErrInvalidInput.Errorf("%s must hold one item, and holds %d", name, len(items)).
			Hintf("make a call for each")
	}
	return items[0], nil
}

// atMostOne is like [arguments.one], but gives "" for a list that is empty or was left out.
func (a arguments) atMostOne(name string) (string, error) {
	if len(a.texts(name)) == 0 {
		return "", nil
	}
	return a.one(name)
}
