package gitmail_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"git-mail/gitmail"
	"git-mail/testdata/scratch"
)

// patchFixture is a sender's worktree on the branch work, and a receiver's on main.
type patchFixture struct {
	*historyFixture
	receiver *scratch.Repo
}

func newPatchFixture(t *testing.T, repo *scratch.Repo) *patchFixture {
	commitFiles(t, repo, "Base", map[string]string{
		"list": "start\n", "old name": strings.Repeat("kept\n", 20), "doomed": "x\n",
	})
	return &patchFixture{historyFixture: newHistoryFixture(t, repo.Worktree("work")), receiver: repo}
}

func commitFiles(t *testing.T, repo *scratch.Repo, message string, files map[string]string, options ...string) {
	for name, content := range files {
		require.NoError(t, os.WriteFile(filepath.Join(repo.Dir, name), []byte(content), 0o644))
	}
	repo.Git("add", "--all")
	args := []string{"commit", "--quiet", "--allow-empty", "--cleanup=verbatim", "--file=-"}
	repo.GitWithInput(message, append(args, options...)...)
}

func (f *patchFixture) sendCommits(revisions string) gitmail.Message {
	draft := gitmail.Draft{To: []string{"theo"}, Body: "Please apply."}
	require.NoError(f.t, f.store.AttachCommits(f.t.Context(), &draft, revisions))
	return f.sendDraft("maya", draft)
}

func (f *patchFixture) apply(m gitmail.Message) ([]gitmail.Applied, error) {
	return openStore(f.t, f.receiver).Apply(f.t.Context(), m.ID)
}

func TestApplyRestoresEveryTreeAuthorAndMessage(t *testing.T) {
	scratch.EachKind(t, func(t *testing.T, repo *scratch.Repo) {
		f := newPatchFixture(t, repo)
		f.repo.Git("mv", "old name", "größe")
		f.repo.Git("rm", "--quiet", "doomed")
		require.NoError(t, os.Symlink("list", filepath.Join(f.repo.Dir, "link")))
		require.NoError(t, os.Chmod(filepath.Join(f.repo.Dir, "list"), 0o755))
		for i, commit := range []struct{ author, message, content string }{
			{"Maya", "[app-1] Re: keep the tag\n\nA body.\n\nSigned-off-by: Maya <m@example.com>\n", "crlf\r\nline\r\n"},
			{"Zoë 語", "日本語の件名\n\nBefore\n---\nAfter\n\ndiff --git a/x b/x\n", "no final newline"},
			{`O'Neil, "Jo" (QA) x`, "Two lines\nof subject\n\nFrom: Someone <else@example.com>\n\nText\n", "\x00\x01binary\xff"},
			{`Zoë "Z" d\e (QA) x`, "Scissors\n\nAbove\n-- >8 --\nBelow\n\n# not a comment\n", "trailing space \n\n\n"},
			{
				"Eli", "Mbox\n\nText\n\nFrom 0123456789012345678901234567890123456789 Mon Sep 17 00:00:00 2001\n",
				"From here\nlatin-1 \xe9\n",
			},
			{"Eli", "Empty\n", "From here\nlatin-1 \xe9\n"},
		} {
			commitFiles(t, f.repo, commit.message, map[string]string{"file": commit.content},
				"--author="+commit.author+" <a@example.com>", fmt.Sprintf("--date=2020-01-0%dT03:04:05+05:30", i+1))
		}
		for _, setting := range []string{
			"diff.noprefix=true", "diff.context=0", "diff.external=false",
			"color.ui=always", "format.signOff=true", "format.coverLetter=true",
			"apply.whitespace=fix", "mailinfo.scissors=true", "am.messageId=true", "i18n.logOutputEncoding=UTF-8",
		} {
			key, value, _ := strings.Cut(setting, "=")
			repo.Git("config", key, value)
		}
		applied, err := f.apply(f.sendCommits("main..work"))
		require.NoError(t, err)
		require.Len(t, applied, 6)
		const shape = "--format=%T %an <%ae> %aI%n%B"
		require.Equal(t, repo.Git("log", shape, "work"), repo.Git("log", shape, "main"))
		require.Empty(t, repo.Git("status", "--porcelain"))
	})
}

func TestApplyTakesOnlyWhatIsNewInASeries(t *testing.T) {
	f := newPatchFixture(t, scratch.New(t))
	commitFiles(t, f.repo, "Add", map[string]string{"new": "one\n"})
	commitFiles(t, f.repo, "Change", map[string]string{"new": "two\n"})
	_, err := f.apply(f.sendCommits("main..work"))
	require.NoError(t, err)

	commitFiles(t, f.repo, "Change again", map[string]string{"new": "three\n"})
	applied, err := f.apply(f.sendCommits("work~3..work"))
	require.NoError(t, err)
	head := f.receiver.Git("rev-parse", "HEAD")
	require.Equal(t, []gitmail.Applied{{Commit: head, Author: "Test", Subject: "Change again"}}, applied)

	// A second version of a commit is not the first, though it differs only by a space.
	commitFiles(t, f.repo, "Change again", map[string]string{"new": " three\n"}, "--amend")
	_, err = f.apply(f.sendCommits("work"))
	require.ErrorIs(t, err, gitmail.ErrConflict)
}

func TestApplyMergesThreeWays(t *testing.T) {
	f := newPatchFixture(t, scratch.New(t))
	commitFiles(t, f.repo, "Append", map[string]string{"old name": strings.Repeat("kept\n", 20) + "appended\n"})
	f.receiver.Git("mv", "old name", "new name")
	commitFiles(t, f.receiver, "Rename", nil)
	_, err := f.apply(f.sendCommits("work"))
	require.NoError(t, err)
	require.Equal(t, f.repo.Git("show", "work:old name"), f.receiver.Git("show", "main:new name"))
}

func TestApplyMakesEachEmptyCommitOnce(t *testing.T) {
	f := newPatchFixture(t, scratch.New(t))
	subjectsAdded := func(revisions string) (subjects []string) {
		applied, err := f.apply(f.sendCommits(revisions))
		require.NoError(t, err)
		for _, commit := range applied {
			subjects = append(subjects, commit.Subject)
		}
		return subjects
	}
	const date = "--date=2020-01-01T00:00:00Z"
	commitFiles(t, f.repo, "Start", nil, date)
	require.Equal(t, []string{"Start"}, subjectsAdded("work"))
	require.Empty(t, subjectsAdded("work"))
	commitFiles(t, f.repo, "Add", map[string]string{"new": "one\n"})
	commitFiles(t, f.repo, "Change", map[string]string{"new": "two\n"})
	require.Equal(t, []string{"Add", "Change"}, subjectsAdded("work~3..work"))
	commitFiles(t, f.repo, "End", nil, date)
	require.Equal(t, []string{"End"}, subjectsAdded("work~4..work"))
}

func TestApplyReplacesNoUntrackedFile(t *testing.T) {
	f := newPatchFixture(t, scratch.New(t))
	require.NoError(t, os.Mkdir(filepath.Join(f.repo.Dir, "folder"), 0o755))
	commitFiles(t, f.repo, "Change\n\n@@ -1 +1 @@\n", map[string]string{"list": "changed\n"})
	f.repo.Git("mv", "old name", "größe")
	commitFiles(t, f.repo, "Add", map[string]string{".env": "theirs\n", "build": "\x00", "folder/file": "theirs\n"})
	message := f.sendCommits("main..work")
	before := f.receiver.Git("rev-parse", "HEAD")
	ignore := filepath.Join(t.TempDir(), "ignore")
	f.receiver.Git("config", "core.excludesFile", ignore)
	for _, pattern := range []string{"", "*\n"} {
		require.NoError(t, os.WriteFile(ignore, []byte(pattern), 0o644))
		for _, name := range []string{".env", "größe", "folder", "build/deep/output"} {
			path := filepath.Join(f.receiver.Dir, name)
			require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
			require.NoError(t, os.WriteFile(path, []byte("mine\n"), 0o644))
			_, err := f.apply(message)
			require.ErrorIs(t, err, gitmail.ErrDirtyTree, name)
			require.ErrorContains(t, err, name)
			require.Equal(t, before, f.receiver.Git("rev-parse", "HEAD"))
			require.NoError(t, os.Remove(path))
		}
	}

	require.NoError(t, os.Mkdir(filepath.Join(f.receiver.Dir, "folder"), 0o755))
	require.NoError(t, os.WriteFile(filepath.Join(f.receiver.Dir, "folder", "neighbour"), nil, 0o644))
	applied, err := f.apply(message)
	require.NoError(t, err)
	require.Len(t, applied, 2)
}

func TestApplyOnABranchWithoutCommits(t *testing.T) {
	f := newPatchFixture(t, scratch.New(t))
	message := f.sendCommits("work")
	f.receiver.Git("switch", "--quiet", "--orphan", "unborn")
	applied, err := f.apply(message)
	require.NoError(t, err)
	require.Len(t, applied, 1)
	require.Equal(t, f.repo.Git("rev-parse", "work^{tree}"), f.receiver.Git("rev-parse", "unborn^{tree}"))
}

func TestADiffstatCountsEveryFileAndNamesTheFirst(t *testing.T) {
	f := newPatchFixture(t, scratch.New(t))
	files := map[string]string{"a\nb": "\x00", "list": "changed\n"}
	for i := range 60 {
		files[fmt.Sprint("z", i)] = fmt.Sprintln(i)
	}
	commitFiles(t, f.repo, "Many", files)
	message := f.sendCommits("work")
	stat := message.Diffstat()
	require.Equal(t, []int{1, 62, 61, 1, 50},
		[]int{stat.Commits, stat.Files, stat.Insertions, stat.Deletions, len(stat.Changes)})
	require.Equal(t, []gitmail.FileChange{
		{Path: `"a\nb"`, Binary: true}, {Path: "list", Insertions: 1, Deletions: 1},
	}, stat.Changes[:2])
}

func TestARangeOverTheLimitLeavesTheDraftAsItWas(t *testing.T) {
	f := newPatchFixture(t, scratch.New(t))
	const oneCommit = "commit refs/heads/long\ncommitter T <t@example.com> 1 +0000\ndata 2\nm\n"
	f.repo.GitWithInput(strings.Repeat(oneCommit, gitmail.MaxAttachments+2), "fast-import", "--quiet")
	var draft gitmail.Draft
	require.ErrorIs(t, f.store.AttachCommits(t.Context(), &draft, "main..long"), gitmail.ErrTooLarge)
	require.Zero(t, draft)
}

func TestApplyingAgainChangesNothing(t *testing.T) {
	kept := strings.Repeat("kept\n", 20)
	for name, prepare := range map[string]func(*testing.T, *scratch.Repo){
		"on the sender's base": func(*testing.T, *scratch.Repo) {},
		"where the file was renamed": func(t *testing.T, repo *scratch.Repo) {
			repo.Git("mv", "old name", "new name")
			commitFiles(t, repo, "Rename", nil)
		},
		"where part of the first commit was there": func(t *testing.T, repo *scratch.Repo) {
			commitFiles(t, repo, "Part", map[string]string{"doomed": "y\n"})
		},
		"where all of the first commit was there": func(t *testing.T, repo *scratch.Repo) {
			commitFiles(t, repo, "All", map[string]string{"old name": kept + "debug\n", "doomed": "y\n"})
		},
		"where a hook adds to each message": func(t *testing.T, repo *scratch.Repo) {
			const hook = "#!/bin/sh\nmessage=$(cat \"$1\")\necho \"[app-1] $message\" >\"$1\"\n"
			hooks := t.TempDir()
			require.NoError(t, os.WriteFile(filepath.Join(hooks, "applypatch-msg"), []byte(hook), 0o755))
			repo.Git("config", "core.hooksPath", hooks)
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newPatchFixture(t, scratch.New(t))
			commitFiles(t, f.repo, "Größe\n\nWhy.\n", map[string]string{"old name": kept + "debug\n", "doomed": "y\n"})
			commitFiles(t, f.repo, "Fix", map[string]string{"old name": kept, "list": "fixed\n"})
			message := f.sendCommits("main..work")
			prepare(t, f.receiver)
			applied, err := f.apply(message)
			require.NoError(t, err)
			require.NotEmpty(t, applied)
			head := f.receiver.Git("rev-parse", "HEAD")

			applied, err = f.apply(message)
			require.NoError(t, err)
			require.Empty(t, applied)
			require.Equal(t, head, f.receiver.Git("rev-parse", "HEAD"))
			require.Empty(t, f.receiver.Git("status", "--porcelain"))
		})
	}
}

func TestApplyMakesAChangeAsOftenAsItsSenderDid(t *testing.T) {
	f := newPatchFixture(t, scratch.New(t))
	commit := func(subject, content string) {
		commitFiles(t, f.repo, subject, map[string]string{"list": content}, "--date=2020-01-01T00:00:00Z")
	}
	appliesOne := func(revisions string) {
		applied, err := f.apply(f.sendCommits(revisions))
		require.NoError(t, err)
		require.Len(t, applied, 1)
		require.Equal(t, f.repo.Git("show", "work:list"), f.receiver.Git("show", "main:list"))
	}
	commit("On", "on\n")
	appliesOne("work")
	commit("Off", "start\n")
	appliesOne("work")
	commit("On", "on\n")
	appliesOne("work~3..work")
	commit("Back to the start", "start\n")
	appliesOne("work")

	// The files of the first are as the last leaves them, but it is another commit.
	for _, content := range []string{"start\nkept\n", "start\nkept\ndebug\n", "start\nkept\n"} {
		commit("Work", content)
		appliesOne("work")
	}
}

func TestApplyTakesCommitsThatWerePutBeforeKnownOnes(t *testing.T) {
	f := newPatchFixture(t, scratch.New(t))
	commitFiles(t, f.repo, "Second", map[string]string{"list": "second\n"})
	second := f.repo.Git("rev-parse", "HEAD")
	_, err := f.apply(f.sendCommits("work"))
	require.NoError(t, err)

	f.repo.Git("reset", "--quiet", "--hard", "HEAD~")
	commitFiles(t, f.repo, "First", map[string]string{"new": "first\n", "doomed": "debug\n"})
	commitFiles(t, f.repo, "Undo a part", map[string]string{"doomed": "x\n"})
	f.repo.Git("cherry-pick", second)
	applied, err := f.apply(f.sendCommits("work~3..work"))
	require.NoError(t, err)
	require.Len(t, applied, 2)
	require.Equal(t, f.repo.Git("rev-parse", "work^{tree}"), f.receiver.Git("rev-parse", "main^{tree}"))
}

func TestApplyTakesAChangeThatWasAmendedToAnotherPlace(t *testing.T) {
	repo := scratch.New(t)
	const lines = "1\n2\n3\n4\n5\n6\n7\n8\n9\n"
	commitFiles(t, repo, "Lines", map[string]string{"lines": lines})
	f := newPatchFixture(t, repo)
	commitFiles(t, f.repo, "Add a line", map[string]string{"lines": "new\n" + lines})
	_, err := f.apply(f.sendCommits("work"))
	require.NoError(t, err)
	f.receiver.Git("revert", "--no-edit", "HEAD")

	commitFiles(t, f.repo, "Add a line", map[string]string{"lines": lines + "new\n"}, "--amend")
	applied, err := f.apply(f.sendCommits("work"))
	require.NoError(t, err)
	require.Len(t, applied, 1)
	require.Equal(t, f.repo.Git("rev-parse", "work^{tree}"), f.receiver.Git("rev-parse", "main^{tree}"))
}

func TestApplyKnowsARewordedCommit(t *testing.T) {
	f := newPatchFixture(t, scratch.New(t))
	commitFiles(t, f.repo, "Change", map[string]string{"list": "theirs\n"})
	message := f.sendCommits("work")
	_, err := f.apply(message)
	require.NoError(t, err)
	commitFiles(t, f.receiver, "Other words", nil, "--amend")
	commitFiles(t, f.receiver, "Later", map[string]string{"list": "mine\n"})
	applied, err := f.apply(message)
	require.NoError(t, err)
	require.Empty(t, applied)
}

func TestApplyReplacesNoFileOfANestedRepository(t *testing.T) {
	f := newPatchFixture(t, scratch.New(t))
	require.NoError(t, os.Mkdir(filepath.Join(f.repo.Dir, "vendor"), 0o755))
	commitFiles(t, f.repo, "Add", map[string]string{"vendor/file": "theirs\n"})
	f.receiver.Git("init", "--quiet", "vendor")
	require.NoError(t, os.WriteFile(filepath.Join(f.receiver.Dir, "vendor", "file"), []byte("mine\n"), 0o644))
	_, err := f.apply(f.sendCommits("work"))
	require.ErrorIs(t, err, gitmail.ErrDirtyTree)
	require.ErrorContains(t, err, "vendor/file")
}

func TestOlderCommitsAreSentFromAPartialClone(t *testing.T) {
	for _, filter := range []string{"blob:none", "tree:0"} {
		t.Run(filter, func(t *testing.T) {
			origin := scratch.New(t)
			origin.Git("config", "uploadpack.allowFilter", "true")
			for _, content := range []string{"one\n", "two\n", "three\n", "four\n"} {
				commitFiles(t, origin, "Change", map[string]string{"list": content})
			}
			clone := scratch.At(t, t.TempDir())
			clone.Git("clone", "--quiet", "--filter="+filter, "file://"+origin.Dir, ".")
			store := openStore(t, clone)

			var draft gitmail.Draft
			require.NoError(t, store.AttachCommits(t.Context(), &draft, "HEAD~1"))
			require.Contains(t, string(draft.Files[0].Data), "\n-two\n+three\n")

			clone.Git("remote", "set-url", "origin", filepath.Join(t.TempDir(), "gone"))
			err := store.AttachCommits(t.Context(), &gitmail.Draft{}, "HEAD~2")
			require.ErrorContains(t, err, "this partial clone lacks files")
		})
	}
}
