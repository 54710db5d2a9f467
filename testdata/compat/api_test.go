package compat

import (
	"go/types"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/exp/apidiff"
	"golang.org/x/tools/go/packages"
)

func TestGoAPI(t *testing.T) {
	report(t, apiBreaks(released.packages, current.packages))
}

func isPublic(pkg *packages.Package) bool {
	return pkg.Name != "main" && !slices.Contains(strings.Split(pkg.PkgPath, "/"), "internal")
}

func apiBreaks(before, after []*packages.Package) []string {
	var found []string
	for _, old := range before {
		if !isPublic(old) {
			continue
		}
		at := slices.IndexFunc(after, func(pkg *packages.Package) bool { return pkg.PkgPath == old.PkgPath })
		if at < 0 {
			found = append(found, old.PkgPath+": removed")
			continue
		}
		for _, message := range packageBreaks(old.Types, after[at].Types) {
			found = append(found, old.PkgPath+": "+message)
		}
	}
	return found
}

func packageBreaks(before, after *types.Package) []string {
	found := incompatible(before, after)
	// apidiff does not look inside a type of another package, so each of those gets a comparison of its own.
	for _, target := range slices.Concat(aliasTargets(before), aliasTargets(after)) {
		name := target.Name()
		aboutTarget := regexp.MustCompile(`^(\(\*)?` + name + `\b`)
		for _, message := range incompatible(homeOf(name, before), homeOf(name, after)) {
			if aboutTarget.MatchString(message) {
				found = append(found, message)
			}
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// homeOf gives the package that declares the type which pkg exports under that name.
func homeOf(name string, pkg *types.Package) *types.Package {
	for _, target := range aliasTargets(pkg) {
		if target.Name() == name {
			return target.Pkg()
		}
	}
	return pkg
}

func incompatible(before, after *types.Package) []string {
	var messages []string
	for _, change := range apidiff.Changes(before, after).Changes {
		if !change.Compatible {
			messages = append(messages, change.Message)
		}
	}
	return messages
}

// aliasTargets lists the types of other packages that pkg exports under the same name.
func aliasTargets(pkg *types.Package) []*types.TypeName {
	var targets []*types.TypeName
	for _, name := range pkg.Scope().Names() {
		alias, ok := pkg.Scope().Lookup(name).(*types.TypeName)
		if !ok || !alias.Exported() {
			continue
		}
		target, ok := types.Unalias(alias.Type()).(*types.Named)
		if ok && target.Obj().Pkg() != pkg && target.Obj().Name() == name {
			targets = append(targets, target.Obj())
		}
	}
	return targets
}

// adoptAliasedPackages gives an internal package the path of the public one that
// has aliases for its types. apidiff knows a type by its name and path, and would
// otherwise call every use of a moved type a change, though no caller can tell.
func adoptAliasedPackages(all []*packages.Package) {
	for _, public := range all {
		if !isPublic(public) {
			continue
		}
		for _, target := range aliasTargets(public.Types) {
			if strings.Contains(target.Pkg().Path(), "/internal/") {
				setPath(target.Pkg(), public.PkgPath)
			}
		}
	}
}

// setPath changes pkg in place, since its objects point to it.
func setPath(pkg *types.Package, path string) {
	scope := pkg.Scope()
	*pkg = *types.NewPackage(path, pkg.Name())
	for _, name := range scope.Names() {
		pkg.Scope().Insert(scope.Lookup(name))
	}
}
