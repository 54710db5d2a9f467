package refs

import (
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
	"strconv"
	"strings"
)

var (
	// ErrRemoteInUse means that a remote on this machine has a worktree, or is
	// itself updated through this package. A push would bypass its write lock.
	ErrRemoteInUse = errors.New("it is not a bare repository kept for exchange alone")
	// ErrObjectFormat means that a remote names objects by another hash.
	ErrObjectFormat = errors.New("it uses another object format")
	// ErrContended means that a push met another, or refs that another had moved.
	ErrContended = errors.New("another push was in the way")
	// ErrDenied means that a remote wants credentials that git could not get, or refuses those that it got.
	ErrDenied = errors.New("access was denied")
	// ErrTooLarge means that a remote takes no push of that size.
	ErrTooLarge = errors.New("the push is too large")
)

// standIn is the remote that git is given in place of the user's. It has their
// address and none of their refspecs, so no setting such as mirror, tagOpt or
// prune can make git touch or send a ref that was not asked for.
const standIn = "namespace-stand-in"

// noLargeDeltas keeps git from comparing large files with each other as it packs them to be sent.
// That takes longer than sending them, and attachments are seldom alike.
const noLargeDeltas = "core.bigFileThreshold=1m"

// noAlternateRefs keeps git from listing the refs of the repositories whose objects it borrows.
const noAlternateRefs = "core.alternateRefsCommand=true"

// reachSettings are the keys of a remote that say how to reach it.
var reachSettings = []string{"proxy", "proxyauthmethod", "uploadpack", "receivepack", "vcs", "serveroption"}

// Remote is another repository that holds the namespace. It is reached with
// the user's own transports and credentials, but without their hooks.
type Remote struct {
	// Progress, if not nil, gets git's progress meters.
	Progress io.Writer
	// Unattended keeps git, ssh and their helpers from the terminal and from opening a
	// dialog. A program that GIT_ASKPASS or core.askPass names is still run.
	Unattended bool
	// Prefix, if set, is where the remote keeps the namespace's refs. It ends in a slash.
	Prefix string

	repo     *Repo
	address  string
	settings []string
	env      []string
	local    bool
	// lacksAtomic and lacksPrefixes are what the remote has turned out not to do.
	lacksAtomic, lacksPrefixes bool
	// unchecked is the path of a remote on this machine that has not yet been found and checked.
	unchecked string
	// folder is that remote's git directory, once it has been.
	folder string
	// isCustom says that the user has settings for how to reach the remote, or whether git may.
	isCustom bool
}

// Remote gives the remote of that name, URL or path. It uses one address in both
// directions: the first that git would push to.
func (r *Repo) Remote(ctx context.Context, given string) (*Remote, error) {
	listing, err := Output(r.Porcelain(ctx, "config", "--null", "--list"))
	if err != nil {
		return nil, err
	}
	configured := configUnder(listing, "remote."+given+".")
	m := &Remote{repo: r}
	protocols := configUnder(listing, "protocol.")
	m.isCustom = protocols["allow"] != nil || protocols["file.allow"] != nil ||
		os.Getenv("GIT_ALLOW_PROTOCOL") != "" || os.Getenv("GIT_PROTOCOL_FROM_USER") != ""
	url, isFinal := pushAddress(given, configured, configUnder(listing, "url."))
	if isFinal {
		url = m.shield(url)
	}
	m.reach(url, configured)
	rewritten, err := Output(m.command(ctx, nil, "ls-remote", "--get-url", standIn))
	if err != nil {
		return nil, err
	}
	m.address = strings.TrimSuffix(string(rewritten), "\n")
	if path, isLocal := localPath(m.address); isLocal {
		m.local = true
		m.unchecked = path
		// Git will run in a quarantine, where an include that depends on the git directory may not rewrite it.
		m.env = nil
		m.reach(m.shield(m.address), configured)
	}
	return m, m.checkBare(ctx)
}

// reach gives the stand-in its address, and those of the user's settings that say how to reach it.
func (m *Remote) reach(url string, configured map[string][]string) {
	m.settings = nil
	m.set("url", url)
	// With a pushurl, git lets no pushInsteadOf send the push somewhere else.
	m.set("pushurl", url)
	m.set("followRemoteHEAD", "never")
	for _, key := range reachSettings {
		for _, value := range configured[key] {
			m.set(key, value)
			m.isCustom = true
		}
	}
}

// isFolder reports whether the remote has been found as a bare repository on this machine, and git reaches it
// in the usual way. Any other way may rest on settings that do not apply in a quarantine.
func (m *Remote) isFolder() bool { return m.folder != "" && !m.isCustom }

// shield gives a name that git rewrites to the address. Git rewrites only once, so
// none of the user's insteadOf settings then applies to the address.
func (m *Remote) shield(address string) string {
	const alias = standIn + ":address"
	// The setting goes in the environment, since -c would cut its key at an equals sign.
	count, _ := strconv.Atoi(os.Getenv("GIT_CONFIG_COUNT"))
	m.env = append(m.env,
		fmt.Sprintf("GIT_CONFIG_KEY_%d=url.%s.insteadOf", count, address),
		fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", count, alias),
		fmt.Sprintf("GIT_CONFIG_COUNT=%d", count+1))
	return alias
}

// IsLocal reports whether the remote is a folder on this machine.
func (m *Remote) IsLocal() bool { return m.local }

// RefName gives the full name that a ref of the namespace has on the remote.
func (m *Remote) RefName(name string) string { return cmp.Or(m.Prefix, m.repo.RefName("")) + name }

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
// longest pushInsteadOf that it starts with. An address that was rewritten is final,
// while to any other git still applies insteadOf.
func pushAddress(given string, remote, rewrites map[string][]string) (address string, isFinal bool) {
	if pushURL := firstURL(remote["pushurl"]); pushURL != "" {
		return pushURL, false
	}
	plain := cmp.Or(firstURL(remote["url"]), given)
	address = plain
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
	return address, longest >= 0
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
		m.folder = dir
		m.setFarSide(safeExpiry(m.commandIn(ctx, dir, askExpiry...)))
		break
	}
	return nil
}

// commandIn runs in a remote on this machine.
func (m *Remote) commandIn(ctx context.Context, dir string, args ...string) *exec.Cmd {
	cmd := gitCommand(ctx, m.repo.CommonDir(), append([]string{"--git-dir=" + dir}, args...)...)
	cmd.Env = slices.DeleteFunc(withoutRefBackend(cmd.Env), func(variable string) bool {
		return strings.HasPrefix(variable, "GIT_OBJECT_DIRECTORY=")
	})
	return cmd
}

// setFarSide says how git starts the side of a remote on this machine. That is our
// descendant: it must not take our ref store for its own, nor prune beside another push.
// Of two values for one of these keys git uses the first, so the user's own stands.
func (m *Remote) setFarSide(options []string) {
	// A listing is read from our side's trace. The far side's would only repeat each line.
	const unset = "unset GIT_TRACE_PACKET " + refBackendEnv
	// Git's own quarantine has the remote as its alternate, whose refs it would list a second time.
	settings := []string{unset + "; git", "-c", noLargeDeltas, "-c", noAlternateRefs}
	git := strings.Join(append(settings, options...), " ")
	m.set("uploadpack", git+" upload-pack")
	m.set("receivepack", git+" receive-pack")
}
