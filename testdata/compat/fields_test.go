package compat

import (
	"cmp"
	"fmt"
	"go/types"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/tools/go/packages"
)

// contractPackages are the release's packages whose JSON other programs read or write.
var contractPackages = []string{
	"git-mail/cli/internal/bridge",
	"git-mail/cli/internal/tool",
	"git-mail/cli/internal/view",
	"git-mail/cli/internal/web",
}

// TestJSONFields reads the structs, and so sees the fields that a run seldom prints.
func TestJSONFields(t *testing.T) {
	var contract []*packages.Package
	for _, pkg := range released.packages {
		if slices.Contains(contractPackages, pkg.PkgPath) {
			contract = append(contract, pkg)
		}
	}
	require.Len(t, contract, len(contractPackages))
	report(t, fieldBreaks(contract, current.packages))
}

// fieldBreaks looks for a struct in after that has all the JSON of each struct in
// before. Go's names play no part, so types can be renamed and moved.
func fieldBreaks(before, after []*packages.Package) []string {
	candidates := jsonStructs(after)
	var found []string
	for name, fields := range jsonStructs(before) {
		fewestMissing := fields
		for _, candidate := range candidates {
			missing := without(fields, candidate)
			if len(missing) < len(fewestMissing) {
				fewestMissing = missing
			}
		}
		if len(fewestMissing) > 0 {
			found = append(found, fmt.Sprintf("no struct has the JSON of %s; the nearest lacks %q", name, fewestMissing))
		}
	}
	slices.Sort(found)
	return found
}

// jsonStructs describes each struct with a json tag that the packages declare or use.
func jsonStructs(all []*packages.Package) map[string][]string {
	structs := map[string][]string{}
	for _, pkg := range all {
		used := map[types.Type]bool{}
		for _, expression := range pkg.TypesInfo.Types {
			used[expression.Type] = true
		}
		for _, object := range pkg.TypesInfo.Defs {
			if name, ok := object.(*types.TypeName); ok {
				used[name.Type()] = true
			}
		}
		for typ := range used {
			if hasJSONTag(typ) && isDeclaredIn(all, typ) {
				structs[typ.String()] = describe("", typ, nil)
			}
		}
	}
	return structs
}

func isDeclaredIn(all []*packages.Package, typ types.Type) bool {
	named, ok := types.Unalias(typ).(*types.Named)
	if !ok {
		return true
	}
	return slices.ContainsFunc(all, func(pkg *packages.Package) bool { return pkg.Types == named.Obj().Pkg() })
}

func hasJSONTag(typ types.Type) bool {
	fields, ok := typ.Underlying().(*types.Struct)
	if !ok {
		return false
	}
	for i := range fields.NumFields() {
		_, tagged := reflect.StructTag(fields.Tag(i)).Lookup("json")
		if tagged || fields.Field(i).Embedded() && hasJSONTag(fields.Field(i).Type()) {
			return true
		}
	}
	return false
}

// describe states what encoding/json makes of typ. Outer holds the types that enclose it.
func describe(path string, typ types.Type, outer []types.Type) []string {
	typ = types.Unalias(typ)
	if slices.Contains(outer, typ) {
		return nil
	}
	outer = append(outer, typ)
	if types.NewMethodSet(typ).Lookup(nil, "MarshalJSON") != nil {
		return []string{path + " is a " + strings.TrimPrefix(typ.String(), "*")}
	}
	switch typ := typ.Underlying().(type) {
	case *types.Pointer:
		return describe(path, typ.Elem(), outer)
	case *types.Slice:
		return describe(path+"[]", typ.Elem(), outer)
	case *types.Map:
		return describe(path+".*", typ.Elem(), outer)
	case *types.Struct:
		return describeFields(path, typ, outer)
	case *types.Basic:
		// All sizes of int, and of float, look alike in JSON.
		return []string{path + " is a " + strings.Trim(typ.Name(), "u0123456789")}
	default:
		return nil
	}
}

func describeFields(path string, fields *types.Struct, outer []types.Type) []string {
	var statements []string
	for i := range fields.NumFields() {
		field := fields.Field(i)
		name, options, _ := strings.Cut(reflect.StructTag(fields.Tag(i)).Get("json"), ",")
		if field.Embedded() && name == "" {
			statements = append(statements, describe(path, field.Type(), outer)...)
			continue
		}
		if !field.Exported() || name == "-" {
			continue
		}
		fieldPath := path + "." + cmp.Or(name, field.Name())
		statements = append(statements, fieldPath+" exists")
		statements = append(statements, describe(fieldPath, field.Type(), outer)...)
		if !strings.Contains(options, "omit") {
			statements = append(statements, fieldPath+" is never left out")
		}
		_, isPointer := field.Type().Underlying().(*types.Pointer)
		if !isPointer || strings.Contains(options, "omit") {
			statements = append(statements, fieldPath+" is never null")
		}
	}
	return statements
}
