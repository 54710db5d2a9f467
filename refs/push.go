package refs

import (
	"context"
	"errors"
	"fmt"
	"os"
)

// ErrNotAtomic means that a remote cannot move several refs together. None has moved.
var ErrNotAtomic = errors.New("the remote takes no atomic push")

// Push is a change to one of a remote's refs.
type Push struct {
	Name string
	// New is empty to delete the ref.
	New ID
	// Replaces, if set, is the value that the ref must have, and that New need
	// not descend from. Without it the ref is created or fast-forwarded.
	Replaces ID
}

// PushOptions say how [Remote.PushWith] pushes.
type PushOptions struct {
	// Separately lets each ref move or fail by itself.
	Separately bool
	// From, if not nil, holds objects that the repository lacks.
	From *Quarantine
}

// Push moves the remote's refs: all of them or none. A remote that is too
// damaged to take them gives [ErrMissing].
func (m *Remote) Push(ctx context.Context, pushes []Push) error {
	return m.PushWith(ctx, pushes, PushOptions{})
}

// PushWith is [Remote.Push] with options.
func (m *Remote) PushWith(ctx context.Context, pushes []Push, options PushOptions) error {
	args := []string{
		"push", "--quiet", m.progressFlag(), "--no-verify", "--no-follow-tags", "--no-signed", "--recurse-submodules=no",
	}
	if !options.Separately {
		if m.lacksAtomic {
			return ErrNotAtomic
		}
		args = append(args, "--atomic")
	}
	for _, push := range pushes {
		if err := checkNames([]string{push.Name}); err != nil {
			return err
		}
		if push.Replaces != "" {
			args = append(args, fmt.Sprintf("--force-with-lease=%s:%s", m.RefName(push.Name), push.Replaces))
		}
	}
	from := options.From
	if from == nil && m.isFolder() {
		var err error
		from, err = m.repo.Quarantine()
		if err != nil {
			return err
		}
		// Closing it would let gc have what another quarantine has admitted.
		defer os.RemoveAll(from.CommonDir())
	}
	// The refspecs go in a file, since there may be more than a command line holds.
	refspecs, hosted := m.refspecs(pushes)
	file := tempName(m.repo.StatePath(exchangePrefix + "push"))
	if err := os.WriteFile(file, refspecs, 0o666); err != nil {
		return markReadOnly(err)
	}
	defer os.Remove(file)
	// Should git miss the file, push.default keeps it from sending the current branch.
	// The user's push options are meant for their code's host, and another refuses them.
	cmd := m.command(ctx, []string{
		"include.path=" + file, "push.default=nothing", "push.negotiate=false", "push.useBitmaps=false",
		"push.useForceIfIncludes=false", "advice.pushUpdateRejected=false", "push.pushOption=", noLargeDeltas,
	}, append(args, standIn)...)
	if from != nil {
		cmd.Env = append(cmd.Env, "GIT_OBJECT_DIRECTORY="+from.objectsDir())
	}
	if m.isFolder() {
		if err := from.host(cmd, hosted); err != nil {
			return err
		}
	}
	if m.local {
		// The remote's side is our descendant, and killed with us would leave its locks behind.
		detach(cmd, nil)
	}
	_, err := m.run(cmd)
	err = classifyRefusal(err)
	if errors.Is(err, ErrNotAtomic) {
		m.lacksAtomic = true
	}
	return err
}

// refspecs gives the config that asks for the pushes, and the refs that it expects a quarantine to host.
// Git compares each refspec with every ref on both sides, so one pattern stands for all that can be hosted.
func (m *Remote) refspecs(pushes []Push) (config []byte, hosted map[string]ID) {
	config = fmt.Appendf(nil, "[remote %q]\n", standIn)
	hosted = map[string]ID{}
	for _, push := range pushes {
		if m.isFolder() && push.New != "" {
			hosted[push.Name] = push.New
		} else {
			config = fmt.Appendf(config, "push = \"%s:%s\"\n", push.New, m.RefName(push.Name))
		}
	}
	if len(hosted) > 0 {
		config = fmt.Appendf(config, "push = \"%s:%s\"\n", m.repo.RefName("*"), m.RefName("*"))
	}
	return config, hosted
}

func classifyRefusal(err error) error {
	var kind error
	switch {
	case mentions(err, "this repository's hash algorithm"):
		return ErrObjectFormat
	case mentions(err, "does not support") && mentions(err, "--atomic"):
		kind = ErrNotAtomic
	case mentions(err, "exceeds maximum allowed size", "HTTP 413", "returned error: 413", "file size limit"):
		kind = ErrTooLarge
	case mentions(err, "missing necessary objects", "reference broken"):
		kind = ErrMissing
	case mentions(err, "denying non-fast-forward"):
		// The remote forbids a forced push, which is no race.
		return err
	case mentions(err, "cannot lock", "transaction failed", "(fetch first)", "(non-fast-forward)", "(stale info)",
		"(incorrect old value provided)", "(reference already exists)", "(reference does not exist)"):
		kind = ErrContended
	default:
		return err
	}
	return fmt.Errorf("%w: %w", kind, err)
}
