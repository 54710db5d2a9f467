package refs

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

var (
	// ErrRemoteInUse means that a remote on this machine has a worktree, or is
	// itself updated through this package. A push would bypass its write lock.
	ErrRemoteInUse = errors.New("it is not a bare repository kept for exchange alone")
	// ErrObjectFormat means that a remote names objects by another hash.
	ErrObjectFormat = errors.New("it uses another object format")
	// ErrContended means that a push met another, or refs that another had moved.
	ErrContended = errors.New("another push was in the way")
)

// standIn is the remote that git is given in place of the user's. It has their
// address and none of their refspecs, so no setting such as mirror, tagOpt or
// prune can make git touch or send a ref that was not asked for.
const standIn = "namespace-stand-in"

// reachSettings are the keys of a remote that say how to reach it.
var reachSettings = []string{"proxy", "proxyauthmethod", "uploadpack", "receivepack", "vcs", "serveroption"}

// Remote is another repository that holds the namespace. It is reached with
// the user's own transports and credentials, but without their hooks.
type Remote struct {
	// Progress, if not nil, gets git's progress meters.
	Progress io.Writer

	repo     *Repo
	address  string
	settings []string
	local    bool
	// unchecked is the path of a remote on this machine that has not yet been found and checked.
	unchecked string
}

// Remote gives the remote of that name, URL or path. It uses one address in both
// directions: the first that git would push to.
func (r *Repo) Remote(ctx context.Context, given string) (*Remote, error) {
	listing, err := Output(r.Porcelain(ctx, "config", "--null", "--list"))
	if err != nil {
		return nil, err
	}
	configured := configUnder(listing, "remote."+given+".")
	m := &Remote{repo: r, address: pushAddress(given, configured, configUnder(listing, "url."))}
	m.set("url", m.address)
	// With a pushurl, git lets no pushInsteadOf send the push somewhere else.
	m.set("pushurl", m.address)
	m.set("followRemoteHEAD", "never")
	for _, key := range reachSettings {
		for _, value := range configured[key] {
			m.set(key, value)
		}
	}
	rewritten, err := Output(m.command(ctx, nil, "ls-remote", "--get-url", standIn))
	if err != nil {
		return nil, err
	}
	if path, isLocal := localPath(strings.TrimSuffix(string(rewritten), "\n")); isLocal {
		m.local = true
		m.unchecked = path
	}
	return m, m.checkBare(ctx)
}

// configUnder gives the values of the keys with that prefix, by the rest of the key.
func configUnder(listing []byte, prefix string) map[string][]string {
	values := map[string][]string{}
	for setting := range strings.SplitSeq(string(listing), "\x00") {
		key, value, _ := strings.Cut(setting, "\n")
		if key, ok := strings.CutPrefix(key, prefix); ok {
			values[key] = append(values[key], value)
		}
	}
	return values
}

// pushAddress follows git: a pushurl stands, and a url is rewritten by the
// longest pushInsteadOf that it starts with.
func pushAddress(given string, remote, rewrites map[string][]string) string {
	if pushURL := firstURL(remote["pushurl"]); pushURL != "" {
		return pushURL
	}
	plain := cmp.Or(firstURL(remote["url"]), given)
	address := plain
	longest := -1
	for _, key := range slices.Sorted(maps.Keys(rewrites)) {
		base, forPush := strings.CutSuffix(key, ".pushinsteadof")
		for _, prefix := range rewrites[key] {
			if forPush && len(prefix) > longest && strings.HasPrefix(plain, prefix) {
				address = base + plain[len(prefix):]
				longest = len(prefix)
			}
		}
	}
	return address
}

// firstURL allows for an empty value, which withdraws those before it.
func firstURL(values []string) (first string) {
	for _, value := range values {
		if first == "" || value == "" {
			first = value
		}
	}
	return first
}

func (m *Remote) set(key, value string) {
	m.settings = append(m.settings, "remote."+standIn+"."+key+"="+value)
}

// String gives the remote's address without any password or token.
func (m *Remote) String() string {
	scheme, rest, isURL := strings.Cut(m.address, "://")
	if host, _, _ := strings.Cut(rest, "/"); isURL {
		return scheme + "://" + rest[strings.LastIndex(host, "@")+1:]
	}
	return m.address
}

// localPath gives the path in an address that git opens on this machine.
func localPath(address string) (string, bool) {
	if path, ok := strings.CutPrefix(address, "file://"); ok {
		if decoded, err := url.PathUnescape(path); err == nil {
			path = decoded
		}
		return path[max(strings.Index(path, "/"), 0):], true
	}
	host, _, hasColon := strings.Cut(address, ":")
	return address, !hasColon || strings.Contains(host, "/") || filepath.VolumeName(address) != ""
}

// checkBare looks for the repository under the names that git tries. Where
// there is none, git says so when it is asked, and each listing looks again.
func (m *Remote) checkBare(ctx context.Context) error {
	if m.unchecked == "" {
		return nil
	}
	path := configPath(m.repo.Porcelain(ctx).Dir+"/", strings.TrimRight(m.unchecked, "/"))
	for _, suffix := range []string{"/.git", "", ".git/.git", ".git"} {
		dir := path + suffix
		if info, err := os.Stat(dir); err != nil || info.IsDir() && !exists(dir+"/HEAD") {
			continue
		}
		bare, err := Output(m.commandIn(ctx, dir, "rev-parse", "--is-bare-repository"))
		if err != nil {
			break
		}
		hasOwnWriters := exists(dir + "/" + m.repo.options.Namespace + "/" + writeLockName)
		if string(bare) != "true\n" || hasOwnWriters {
			return ErrRemoteInUse
		}
		m.unchecked = ""
		m.setFarSide(safeExpiry(m.commandIn(ctx, dir, askExpiry...)))
		break
	}
	return nil
}

// commandIn runs in a remote on this machine.
func (m *Remote) commandIn(ctx context.Context, dir string, args ...string) *exec.Cmd {
	cmd := gitCommand(ctx, m.repo.CommonDir(), append([]string{"--git-dir=" + dir}, args...)...)
	cmd.Env = withoutRefBackend(cmd.Env)
	return cmd
}

// setFarSide says how git starts the side of a remote on this machine. That is our
// descendant: it must not take our ref store for its own, nor prune beside another push.
// Of two values for one of these keys git uses the first, so the user's own stands.
func (m *Remote) setFarSide(options []string) {
	if len(options) == 0 && m.repo.where.RefBackend == "" {
		return
	}
	git := strings.Join(append([]string{"unset " + refBackendEnv + "; git"}, options...), " ")
	m.set("uploadpack", git+" upload-pack")
	m.set("receivepack", git+" receive-pack")
}

// command runs in the user's worktree, so that git finds the config and the
// relative paths that it would find for them.
func (m *Remote) command(ctx context.Context, settings []string, args ...string) *exec.Cmd {
	var pinned []string
	for _, setting := range slices.Concat(pinnedConfig, m.settings, settings) {
		pinned = append(pinned, "-c", setting)
	}
	cmd := m.repo.Porcelain(ctx, append(pinned, args...)...)
	cmd.Env = append(cmd.Env, pinnedEnv...)
	// An interrupt lets git remove its lock files.
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	// A helper that outlives git, such as ssh's control master, may hold its output open.
	cmd.WaitDelay = time.Second / 2
	return cmd
}

// run is like [Output], but passes git's progress on and keeps it out of the error.
func (m *Remote) run(cmd *exec.Cmd) ([]byte, error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	if m.Progress != nil {
		cmd.Stderr = io.MultiWriter(&stderr, m.Progress)
	}
	out, err := cmd.Output()
	if errors.Is(err, exec.ErrWaitDelay) {
		err = nil
	}
	said := slices.DeleteFunc(bytes.Split(stderr.Bytes(), []byte("\n")), func(line []byte) bool {
		line = bytes.TrimSpace(line)
		return len(line) == 0 || bytes.ContainsRune(line, '\r')
	})
	return out, gitError(cmd, bytes.Join(said, []byte("\n")), err)
}

func (m *Remote) progressFlag() string {
	if m.Progress == nil {
		return "--no-progress"
	}
	return "--progress"
}

// List gives the remote's refs in the namespace. Their names are as the remote
// gave them, and may be of any form.
func (m *Remote) List(ctx context.Context) (map[string]ID, error) {
	if err := m.checkBare(ctx); err != nil {
		return nil, err
	}
	quiet := *m
	quiet.Progress = nil
	out, err := quiet.run(m.command(ctx, nil, "ls-remote", "--refs", standIn, m.repo.RefName("*")))
	if err != nil {
		return nil, err
	}
	listed := parseListing(string(out), m.repo.RefName(""))
	for _, id := range listed {
		if len(id) != m.repo.hashLength() {
			return nil, ErrObjectFormat
		}
	}
	return listed, nil
}

func parseListing(text, prefix string) map[string]ID {
	listed := map[string]ID{}
	for line := range strings.SplitSeq(text, "\n") {
		id, ref, _ := strings.Cut(line, "\t")
		if name, ok := strings.CutPrefix(ref, prefix); ok && ID(id).Valid() {
			listed[name] = ID(id)
		}
	}
	return listed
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
		"fetch.hideRefs=!" + m.repo.RefName(""), "core.alternateRefsCommand=true",
	}
	args := []string{
		"fetch", "--stdin", m.progressFlag(), "--no-tags", "--no-prune", "--no-prune-tags", "--no-recurse-submodules",
		"--no-write-fetch-head", "--no-auto-maintenance", "--no-write-commit-graph",
	}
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
	if into.isBlank {
		// The repository's refs name objects that are not there, so git must not see them. It still needs the config.
		cmd.Args = slices.Insert(cmd.Args, 1, "-c", "include.path="+filepath.Join(m.repo.CommonDir(), "config"))
		cmd.Env = append(withoutRefBackend(cmd.Env), "GIT_DIR="+into.GitDir())
	}
	cmd.Stdin = strings.NewReader(idLines("", wanted))
	_, err := m.run(cmd)
	if mentions(err, "corruption on the remote side", "did not send all necessary objects", "not our ref") {
		return fmt.Errorf("%w: %w", ErrMissing, err)
	}
	return err
}

// mentions reports whether git's complaint holds one of the phrases.
func mentions(err error, phrases ...string) bool {
	if err == nil {
		return false
	}
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(err.Error(), phrase) })
}

// Push is a change to one of a remote's refs.
type Push struct {
	Name string
	// New is empty to delete the ref.
	New ID
	// Replaces, if set, is the value that the ref must have, and that New need
	// not descend from. Without it the ref is created or fast-forwarded.
	Replaces ID
}

// Push moves the remote's refs: all of them or none. A remote that is too
// damaged to take them gives [ErrMissing].
func (m *Remote) Push(ctx context.Context, pushes []Push) error {
	args := []string{
		"push", "--atomic", "--quiet", m.progressFlag(),
		"--no-verify", "--no-follow-tags", "--no-signed", "--recurse-submodules=no",
	}
	// The refspecs go in a file, since there may be more than a command line holds.
	refspecs := fmt.Appendf(nil, "[remote %q]\n", standIn)
	for _, push := range pushes {
		if err := checkNames([]string{push.Name}); err != nil {
			return err
		}
		refspecs = fmt.Appendf(refspecs, "push = \"%s:%s\"\n", push.New, m.repo.RefName(push.Name))
		if push.Replaces != "" {
			args = append(args, fmt.Sprintf("--force-with-lease=%s:%s", m.repo.RefName(push.Name), push.Replaces))
		}
	}
	file := tempName(m.repo.StatePath(exchangePrefix + "push"))
	if err := os.WriteFile(file, refspecs, 0o666); err != nil {
		return markReadOnly(err)
	}
	defer os.Remove(file)
	// Should git miss the file, push.default keeps it from sending the current branch.
	cmd := m.command(ctx, []string{
		"include.path=" + file, "push.default=nothing", "push.negotiate=false", "push.useBitmaps=false",
		"push.useForceIfIncludes=false", "advice.pushUpdateRejected=false",
	}, append(args, standIn)...)
	if m.local {
		// The remote's side is our descendant, and killed with us would leave its locks behind.
		detach(cmd, nil)
	}
	_, err := m.run(cmd)
	switch {
	case mentions(err, "this repository's hash algorithm"):
		return ErrObjectFormat
	case mentions(err, "missing necessary objects", "reference broken"):
		return fmt.Errorf("%w: %w", ErrMissing, err)
	case mentions(err, "cannot lock", "transaction failed", "(fetch first)", "(non-fast-forward)", "(stale info)"):
		return fmt.Errorf("%w: %w", ErrContended, err)
	default:
		return err
	}
}

func idLines(prefix string, ids []ID) string {
	var lines strings.Builder
	for _, id := range ids {
		lines.WriteString(prefix + string(id) + "\n")
	}
	return lines.String()
}
