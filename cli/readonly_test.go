//go:build unix

package cli_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"git-mail/testdata/scratch"
)

// nobodyID is a user without root's power to write anywhere.
const nobodyID = 65534

// sandbox is a repository in a folder that is also the HOME of an ordinary user.
type sandbox struct {
	*scratch.Repo
	home string
}

func newSandbox(t *testing.T, initOptions ...string) sandbox {
	// Another user can reach nothing under t.TempDir, nor the test's own programs.
	home, err := os.MkdirTemp("", "git-mail-sandbox")
	require.NoError(t, err)
	home, err = filepath.EvalSymlinks(home)
	require.NoError(t, err)
	box := sandbox{scratch.At(t, filepath.Join(home, "repo")), home}
	t.Cleanup(func() {
		box.shell(t, "chmod -R u+w .")
		os.RemoveAll(home)
	})
	box.shell(t, `mkdir repo bin && cp "$(command -v git-mail)" bin && ln -s "$(readlink "$(command -v git)")" bin/git`)
	box.Git(append([]string{"init", "--quiet"}, initOptions...)...)
	return box
}

func (s sandbox) shell(t *testing.T, script string) {
	cmd := exec.Command("sh", "-c", script)
	cmd.Dir = s.home
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", out)
}

func (s sandbox) makeReadOnly(t *testing.T) {
	if os.Getuid() == 0 {
		probe := exec.Command(filepath.Join(s.home, "bin", "git"), "version")
		s.dropRoot(probe)
		if err := errors.Join(exec.Command("chown", "-R", strconv.Itoa(nobodyID), s.home).Run(), probe.Run()); err != nil {
			t.Skipf("root can write anywhere, and no other user can run git here: %v", err)
		}
	}
	s.shell(t, "chmod -R a-w repo/.git")
}

func (s sandbox) dropRoot(cmd *exec.Cmd) {
	cmd.Dir = s.Dir
	cmd.Env = append(os.Environ(), "HOME="+s.home, "PATH="+filepath.Join(s.home, "bin")+":/usr/bin:/bin")
	if os.Getuid() == 0 {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobodyID, Gid: nobodyID}}
	}
}

// start runs git-mail as the ordinary user.
func (s sandbox) start(t *testing.T, args ...string) *mailProcess {
	p := newMailProcess(t, s.Repo, args...)
	p.Path = filepath.Join(s.home, "bin", "git-mail")
	s.dropRoot(p.Cmd)
	return p.start(t)
}

func TestAReadOnlyGitDirectory(t *testing.T) {
	for _, kind := range []string{"--object-format=sha1", "--object-format=sha256", "--ref-format=reftable"} {
		t.Run(kind, func(t *testing.T) {
			if kind == "--ref-format=reftable" && !scratch.HasReftable() {
				t.Skip("this git has no reftable")
			}
			box := newSandbox(t, kind)
			// Theo's index is left stale, and Eli has none.
			mailResult(t, box.Repo, "register", "--actor", "theo")
			mailResult(t, box.Repo, "inbox", "--actor", "theo")
			id := mailResult(t, box.Repo, "send", "--actor", "maya", "--to", "theo,eli", "--body", "Hello.").Get("id").String()
			box.makeReadOnly(t)

			checkReadsWork(t, box, id)
			checkDoctorNamesTheFolders(t, box)
			checkWritesNameTheFolders(t, box, id)
		})
	}
}

func checkReadsWork(t *testing.T, box sandbox, id string) {
	read := box.start(t, "read", id, "--actor", "theo")
	assert.Equal(t, "Hello.", read.result(t).Get("body").String())
	assert.Contains(t, read.stderr.String(), "could not mark")

	for _, args := range [][]string{
		{"inbox", "--unread", "--actor", "theo"}, {"inbox", "--actor", "eli"}, {"sent", "--actor", "maya"},
		{"search", "--text", "HELLO", "--actor", "theo"}, {"wait", "--actor", "theo"},
		{"watch", "--include-existing", "--actor", "theo"},
		{"log"}, {"log", id},
	} {
		assert.Equal(t, []string{id}, jsonStrings(box.start(t, args...).result(t).Get("items.#.id")), args)
	}
	assert.Equal(t, id, box.start(t, "threads", "--actor", "theo").result(t).Get("items.0.threadId").String())
	assert.EqualValues(t, 1, box.start(t, "status", "--actor", "theo").result(t).Get("unread").Int())
	assert.Contains(t, jsonStrings(box.start(t, "agents", "--actor", "theo").result(t).Get("items.#.actor")), "maya")
}

func checkDoctorNamesTheFolders(t *testing.T, box sandbox) {
	doctor := box.start(t, "doctor", "--fix")
	require.EqualError(t, doctor.Wait(), "exit status 1")
	faults := gjson.Get(doctor.stdout.String(), "items.#(ok==false)#")
	assert.Equal(t, []string{"store"}, jsonStrings(faults.Get("#.check")))
	assert.Contains(t, faults.Get("0.hint").String(), filepath.Join(".git", "objects"))
}

// checkWritesNameTheFolders also follows the advice, which must be enough.
func checkWritesNameTheFolders(t *testing.T, box sandbox, id string) {
	var hint string
	writes := [][]string{{"reply", id, "--body", "Hi.", "--actor", "theo"}, {"ack", id, "--actor", "theo"}, {"login"}}
	for _, args := range writes {
		failure := box.start(t, args...).refusal(t)
		assert.Equal(t, "read_only", failure.Get("code").String(), args)
		hint = failure.Get("hint").String()
	}
	_, folders, _ := strings.Cut(hint, ": ")
	require.Len(t, strings.Split(folders, ", "), 3, hint)
	require.NoError(t, exec.Command("chmod", append([]string{"-R", "u+w"}, strings.Split(folders, ", ")...)...).Run())
	for _, args := range writes {
		box.start(t, args...).result(t)
	}
}
