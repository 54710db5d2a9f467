package setup

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// notes says what setup leaves to the person, and what they may yet ask for.
func (at *place) notes(outcomes []Outcome) (notes []string) {
	if at.Mode == Remove {
		return nil
	}
	// An empty harness or part stands for any.
	has := func(harness, part string, states ...State) bool {
		return slices.ContainsFunc(outcomes, func(o Outcome) bool {
			return (harness == "" || o.Harness == harness) && (part == "" || o.Part == part) && slices.Contains(states, o.State)
		})
	}
	note := func(applies bool, text string) {
		if applies {
			notes = append(notes, text)
		}
	}
	again := "git mail setup codex"
	if at.Project {
		again += " --scope project"
	}
	_, notOnPath := exec.LookPath(name)
	codex := has("codex", "hooks", Added, Updated)
	note(notOnPath != nil, "git-mail is not on PATH, where the harnesses look for it")
	note(codex || has("codex", "wake", Added), "Codex runs no hook until you trust it: accept the review when it next starts, or open /hooks")
	note(codex && at.Project && at.Repo.GitDir() != at.Repo.CommonDir(), "Codex reads a project's hooks from the main checkout only: run this there too")
	note(codex && !has("codex", "writable", Added, Updated, Unchanged), "Codex's sandbox lets it send through the mail tool, but not from its shell; '"+
		again+" --writable' opens just this repository's three folders that hold mail"+at.listWritable())
	note(codex && !has("codex", "wake", Added, Unchanged), "mail does not wake an idle Codex; '"+again+" --wake' lets it, even after its terminal has closed")
	if has("codex", "writable", Added, Updated) {
		dirs := at.Repo.WritableDirs()
		note(true, "Codex's shell gets to write to"+strings.TrimPrefix(at.listWritable(), ":"))
		note(slices.ContainsFunc(dirs, func(dir string) bool { return filepath.Base(dir) == "reftable" }), "the reftable folder holds all of this repository's refs, branches too")
		note(at.Project, "those paths are this machine's: leave .codex/config.toml out of commits, or use --scope user")
	}
	changed := has("", "", Added, Updated) && !at.DryRun
	note(changed && at.Project, "a project's settings reach other worktrees once they are committed; a harness reads them once you trust the folder")
	note(changed, "sessions that are running take this up when they are restarted")
	return notes
}

func (at *place) listWritable() string {
	if at.Repo == nil {
		return ""
	}
	return ": " + strings.Join(at.Repo.WritableDirs(), ", ")
}
