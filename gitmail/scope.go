package gitmail

import "path/filepath"

// Scope is a part of this machine in which to look for agents.
type Scope string

// From the narrowest to the widest.
const (
	ScopeCwd      Scope = "cwd"
	ScopeWorkTree Scope = "worktree"
	ScopeProject  Scope = "project"
	// ScopeAll adds the live agents of the other repositories on this machine.
	ScopeAll Scope = "all"
)

// Within narrows a query to a scope around the folder cwd.
func (s *Store) Within(scope Scope, cwd string, query AgentQuery) (_ AgentQuery, err error) {
	switch scope {
	case ScopeCwd:
		cwd, err = filepath.Abs(cwd)
		if err == nil {
			query.Cwd, err = filepath.EvalSymlinks(cwd)
		}
	case ScopeWorkTree:
		query.WorkTree = s.repo.WorkTree()
		if query.WorkTree == "" {
			err = ErrInvalidInput.Errorf("this folder is not in a worktree").Hintf("use another scope")
		}
	case ScopeAll:
		query.AllProjects = true
	case ScopeProject, "":
	default:
		err = ErrInvalidInput.Errorf("%.80q is not a scope", scope).Hintf("use cwd, worktree, project or all")
	}
	return query, err
}
