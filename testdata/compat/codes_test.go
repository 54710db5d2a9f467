package compat

import (
	"go/ast"
	"go/types"
	"slices"
	"testing"

	"golang.org/x/tools/go/packages"
)

func TestErrorCodes(t *testing.T) {
	compare(t, func(_ *testing.T, v *version) *surface { return errorCodes(v.packages) })
}

// errorCodes finds the constants of type gitmail.Code, public or not, and those given to a field named Code.
func errorCodes(all []*packages.Package) *surface {
	at := slices.IndexFunc(all, func(pkg *packages.Package) bool { return pkg.PkgPath == "git-mail/gitmail" })
	codeType := all[at].Types.Scope().Lookup("Code").Type()
	codes := newSurface()
	for _, pkg := range all {
		for _, expression := range pkg.TypesInfo.Types {
			if expression.Value != nil && types.Identical(expression.Type, codeType) {
				codes.offer("%s is an error code", expression.Value)
			}
		}
		for _, file := range pkg.Syntax {
			for node := range ast.Preorder(file) {
				field, ok := node.(*ast.KeyValueExpr)
				if !ok || types.ExprString(field.Key) != "Code" {
					continue
				}
				if value := pkg.TypesInfo.Types[field.Value].Value; value != nil {
					codes.offer("%s is an error code", value)
				}
			}
		}
	}
	// An empty code is only ever compared with.
	codes.Offers = without(codes.Offers, []string{`"" is an error code`})
	return codes
}
