package refs

import (
	"context"
	"fmt"
	"strings"
)

// fetchAlone are the flags with which a fetch does nothing but what it is asked.
var fetchAlone = []string{
	"--no-tags", "--no-prune", "--no-prune-tags", "--no-recurse-submodules",
	"--no-write-fetch-head", "--no-auto-maintenance", "--no-write-commit-graph",
}

// maxOffered bounds the commits that a fetch names on its command line.
const maxOffered = 256

// Fetch brings the wanted commits and all that they reach into the quarantine.
// It moves no ref. The remote is told of the offered commits alone, so that git
// does not walk the code's history in search of common ground. A history
// that is incomplete on the remote gives [ErrMissing].
func (m *Remote) Fetch(ctx context.Context, into *Quarantine, wanted, offered []ID) error {
	settings := []string{
		"core.fsync=none", "fetch.unpackLimit=1", "fetch.fsckObjects=false", "fetch.bundleURI=",
		// Git checks what came against every ref that is not hidden, and against
		// those of the quarantine's alternate, which is the repository itself.
		"fetch.hideRefs=refs", "fetch.hideRefs=HEAD", "fetch.hideRefs=worktrees", "fetch.hideRefs=main-worktree",
		"fetch.hideRefs=!" + m.repo.RefName(""), noAlternateRefs,
	}
	args := append([]string{"fetch", "--stdin", m.progressFlag()}, fetchAlone...)
	switch {
	case len(offered) == 0:
		settings = append(settings, "fetch.negotiationAlgorithm=noop")
	case len(offered) > maxOffered:
		args = append(args, "--negotiation-tip="+m.repo.RefName("*"))
	default:
		for _, id := range offered {
			args = append(args, "--negotiation-tip="+string(id))
		}
	}
	cmd := m.command(ctx, settings, append(args, standIn)...)
	cmd.Env = append(cmd.Env, "GIT_OBJECT_DIRECTORY="+into.objectsDir())
	// A blank quarantine lacks the objects that the repository's refs name, so git must not see those.
	if into.isBlank || m.isFolder() {
		tips := map[string]ID{}
		for _, id := range offered {
			tips[string(id)] = id
		}
		if err := into.host(cmd, tips); err != nil {
			return err
		}
	}
	cmd.Stdin = strings.NewReader(idLines("", wanted))
	_, err := m.run(cmd)
	if mentions(err, "corruption on the remote side", "did not send all necessary objects", "not our ref") {
		return fmt.Errorf("%w: %w", ErrMissing, err)
	}
	return err
}

func idLines(prefix string, ids []ID) string {
	var lines strings.Builder
	for _, id := range ids {
		lines.WriteString(prefix + string(id) + "\n")
	}
	return lines.String()
}
