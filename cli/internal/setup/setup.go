// Package setup connects agent harnesses to git-mail by editing their settings.
// It keeps no record of its own: what is ours is recognised in the files, and
// every other byte of them stays as it was.
package setup

import (
	"bytes"
	"os"
	"slices"

	"git-mail/gitmail"
	"git-mail/refs"
)

// Mode is what a run does.
type Mode int

// The modes.
const (
	Install Mode = iota
	Remove
	Status
)

// Options say what to set up, and where.
type Options struct {
	Mode Mode
	// Harnesses names some harnesses. Without any, those on this machine are meant.
	Harnesses []string
	// Project picks the worktree's settings in place of the user's.
	Project bool
	DryRun  bool
	// Wake and Writable add or take out Codex's waker and its sandbox's writable
	// folders. Nil leaves them as they are.
	Wake, Writable *bool
	// Repo is needed for Project and for adding the writable folders.
	Repo *refs.Repo
}

// State is what was done to a part or, under [Status], how it was found.
type State string

// The states.
const (
	Added     State = "added"
	Updated   State = "updated"
	Unchanged State = "unchanged"
	Removed   State = "removed"
	// Kept is a part that another harness still uses.
	Kept      State = "kept"
	Installed State = "installed"
	Outdated  State = "outdated"
	Absent    State = "absent"
	// Failed is a part whose file was left alone.
	Failed State = "failed"
)

// Outcome is what became of one part of a harness's setup.
type Outcome struct {
	Harness, Part, Path string
	State               State
	// Err says why it failed.
	Err error
}

// Report is the result of a run.
type Report struct {
	Outcomes []Outcome
	// Notes say what is left for the person to do.
	Notes []string
}

// edit gives a file's new content. An empty file and a missing one are the same.
type edit func(content []byte) ([]byte, error)

// part is one thing that a harness needs, in one file. Each edit returns the
// content unchanged if it has nothing to do.
type part struct {
	name, path  string
	add, remove edit
	// optional parts are added only when wanted says so.
	optional bool
	wanted   *bool
	// prepare runs before the part is added.
	prepare func() error
}

// Run sets up each harness as far as it can. A part that fails stops no other.
func Run(options Options) (Report, error) {
	at, err := locate(options)
	if err != nil {
		return Report{}, err
	}
	chosen, err := at.choose()
	if err != nil {
		return Report{}, err
	}
	var report Report
	for _, h := range chosen {
		for _, p := range h.parts {
			outcome := Outcome{Harness: h.name, Part: p.name, Path: p.path}
			// Harnesses share the skill, which is settled once.
			if i := slices.IndexFunc(report.Outcomes, func(o Outcome) bool { return o.Part == p.name && o.Path == p.path }); i >= 0 {
				outcome.State, outcome.Err = report.Outcomes[i].State, report.Outcomes[i].Err
			} else {
				outcome.State, outcome.Err = at.settle(p, chosen)
			}
			if outcome.State != "" {
				report.Outcomes = append(report.Outcomes, outcome)
			}
		}
	}
	report.Notes = at.notes(report.Outcomes)
	return report, nil
}

// choose gives the harnesses that were named, or else those that are here.
func (at *place) choose() ([]harness, error) {
	chosen := slices.DeleteFunc(at.harnesses(), func(h harness) bool {
		if len(at.Harnesses) > 0 {
			return !slices.Contains(at.Harnesses, h.name)
		}
		return !h.found() && !slices.ContainsFunc(h.parts, func(p part) bool { return !p.isSkill() && at.holds(p) })
	})
	if len(at.Harnesses) == 0 && at.Mode == Remove {
		// A skill may be all that is left of a setup.
		for _, h := range at.harnesses() {
			if slices.ContainsFunc(h.parts, func(p part) bool { return at.holds(p) && !slices.ContainsFunc(chosen, p.isReadBy) }) {
				chosen = append(chosen, h)
			}
		}
	}
	if len(chosen) == 0 && at.Mode == Install {
		return nil, gitmail.ErrInvalidInput.Errorf("found no agent harness on this machine").
			Hintf("install one, or name it: git mail setup claude|codex|gemini|pi|opencode")
	}
	if (at.Wake != nil || at.Writable != nil) && !slices.ContainsFunc(chosen, func(h harness) bool { return h.name == "codex" }) {
		return nil, gitmail.ErrInvalidInput.Errorf("--wake and --writable are for Codex only").Hintf("name it: git mail setup codex")
	}
	return chosen, nil
}

// settle brings a part to the wanted state. It gives no state for an optional
// part that is neither there nor asked about.
func (at *place) settle(p part, chosen []harness) (state State, err error) {
	switch {
	case p.optional && p.wanted == nil && !at.holds(p):
		return "", nil
	case at.Mode == Status, p.optional && p.wanted == nil && at.Mode == Install:
		if state, err = at.inspect(p); at.Mode == Install {
			state = Unchanged
		}
	case at.Mode == Remove, p.optional && !*p.wanted:
		state, err = at.takeOut(p, chosen)
	default:
		state, err = at.putIn(p)
	}
	if err != nil {
		return Failed, leftAlone(p.path, err)
	}
	return state, nil
}

func (at *place) inspect(p part) (State, error) {
	file, err := at.read(p.path)
	if err != nil {
		return Failed, err
	}
	if without, err := p.remove(file.content); err != nil || bytes.Equal(without, file.content) {
		return Absent, err
	}
	if with, err := p.add(file.content); err != nil || !bytes.Equal(with, file.content) {
		return Outdated, err
	}
	return Installed, nil
}

func (at *place) holds(p part) bool {
	state, err := at.inspect(p)
	return err == nil && state != Absent
}

func (at *place) putIn(p part) (State, error) {
	if p.prepare != nil && !at.DryRun {
		if err := p.prepare(); err != nil {
			return Failed, err
		}
	}
	held := at.holds(p)
	switch changed, err := at.change(p.path, p.add); {
	case !changed:
		return Unchanged, err
	case held:
		return Updated, err
	default:
		return Added, err
	}
}

func (at *place) takeOut(p part, chosen []harness) (State, error) {
	if p.isSkill() && at.holds(p) && at.usedByOther(p, chosen) {
		return Kept, nil
	}
	changed, err := at.change(p.path, p.remove)
	if !changed {
		return Absent, err
	}
	return Removed, err
}

// usedByOther reports whether a harness that stays set up reads the same file.
func (at *place) usedByOther(p part, chosen []harness) bool {
	return slices.ContainsFunc(at.harnesses(), func(other harness) bool {
		return !slices.ContainsFunc(chosen, func(h harness) bool { return h.name == other.name }) &&
			p.isReadBy(other) &&
			slices.ContainsFunc(other.parts, func(q part) bool { return !q.isSkill() && at.holds(q) })
	})
}

func (p part) isReadBy(h harness) bool {
	return slices.ContainsFunc(h.parts, func(q part) bool { return sameFile(p.path, q.path) })
}

func sameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}
