package gitmail_test

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"mime"
	"mime/multipart"
	"mime/quotedprintable"
	"net/mail"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"

	"git-mail/gitmail"
	"git-mail/testdata/scratch"
)

var (
	exportFragments = []string{
		"---\n", "--- a/x\n+++ b/x\n@@ -1 +1 @@\n", "diff --git a/x b/x\n", "Index: x\n",
		"-- >8 --\n", "-- \n", "\\ No newline at end of file\n",
		"From here on\n", ">From there\n",
		"\nFrom 0123456789012345678901234567890123456789 Mon Sep 17 00:00:00 2001\nFrom: x <x@y>\n",
		"Subject: other\n", "\r\n", "\r", "\n", "\n\n", " ", "\t", " \t",
		"         deep\n", "=", "=41=\n", ".\n", "GIT binary patch\n",
		"word", "plain line\n", "نص عربي", "日本語", "🙂", "\ufeff", "\u202e",
		"\x1b[2J", "\f", "$Id$", strings.Repeat("long ", 250),
		"```\n", "````", "~~~\n", "# title\n", "<script>alert(1)</script>",
		"[a](https://example.com)", "![i](x.png)", "www.example.com", "@maya",
	}
	exportSubjects = []string{
		"Plan", "[app-1a2] Starting", "Re: [x] again",
		"日本語の件名" + strings.Repeat("語", 300), "=?utf-8?q?not_encoded?=",
		"  two  spaces ",
		"--- a/x", "<img src=x> `tick` *and* www.example.com #", "\x1b[31mred",
		strings.Repeat("many words ", 40) + "end", strings.Repeat("x", 500),
	}
	exportNames = []string{
		"a.txt", "with space.bin", `quo"te`, "größe.日本", " lead and trail ", "-dash",
		".gitignore", "body.txt", "<b>`x`", strings.Repeat("n", 255),
	}
)

// exportThread is a branching thread of awkward messages, with each one's files.
type exportThread struct {
	*historyFixture
	messages []gitmail.Message
	files    map[string]map[string]string
}

func newExportThread(t *testing.T, repo *scratch.Repo, seed uint64, size int) *exportThread {
	random := rand.New(rand.NewPCG(seed, 1))
	awkward := func() string {
		var body strings.Builder
		for range 1 + random.IntN(6) {
			body.WriteString(exportFragments[random.IntN(len(exportFragments))])
		}
		return body.String()
	}
	th := &exportThread{historyFixture: newHistoryFixture(t, repo), files: map[string]map[string]string{}}
	for i := range size {
		draft := gitmail.Draft{Body: awkward()}
		files := map[string]string{}
		for gitmail.CheckBody(draft.Body) != nil {
			draft.Body = awkward()
		}
		for _, n := range random.Perm(len(exportNames))[:random.IntN(3)] {
			noise := make([]byte, random.IntN(300))
			for j := range noise {
				noise[j] = byte(random.IntN(256))
			}
			files[exportNames[n]] = []string{"", awkward(), string(noise)}[random.IntN(3)]
			draft.Files = append(draft.Files, gitmail.File{Name: exportNames[n], Data: []byte(files[exportNames[n]])})
		}
		var sent gitmail.Message
		if i == 0 {
			draft.To = []string{"theo"}
			draft.Cc = []string{"eli"}
			draft.Subject = exportSubjects[seed%uint64(len(exportSubjects))]
			sent = th.sendDraft("maya", draft)
		} else {
			parent := th.messages[random.IntN(i)]
			sent = th.reply(parent.To[0], parent, draft)
		}
		th.messages = append(th.messages, sent)
		th.files[sent.ID] = files
		th.tick()
	}
	return th
}

func (th *exportThread) export(as gitmail.ExportFormat) string {
	th.t.Helper()
	var out strings.Builder
	require.NoError(th.t, th.store.Export(th.t.Context(), &out, th.messages[len(th.messages)-1].ID, as))
	require.NotRegexp(th.t, "[\x00-\x08\x0b-\x1f\u202e]", out.String(), "a terminal could obey the export")
	return out.String()
}

func eachExportThread(t *testing.T, test func(t *testing.T, th *exportThread, seed int)) {
	for seed := range len(exportSubjects) {
		t.Run(fmt.Sprint("seed-", seed), func(t *testing.T) {
			t.Parallel()
			test(t, newExportThread(t, scratch.New(t), uint64(seed), 8), seed)
		})
	}
}

func TestPlainGitAmRestoresEveryByteOfAnExport(t *testing.T) {
	settings := [][]string{
		{},
		{
			"core.autocrlf=true", "core.safecrlf=true", "apply.whitespace=fix",
			"mailinfo.scissors=true", "mailinfo.quotedCr=strip",
		},
		{
			"core.autocrlf=input", "apply.whitespace=error-all",
			"core.whitespace=tab-in-indent", "am.keepCr=true", "am.threeWay=true",
		},
		{"apply.whitespace=error", "core.whitespace=indent-with-non-tab", "am.messageId=true"},
	}
	eachExportThread(t, func(t *testing.T, th *exportThread, seed int) {
		for i, hash := range []string{"sha1", "sha256"} {
			target := scratch.New(t, "--object-format="+hash)
			for _, setting := range settings[(seed+i)%len(settings)] {
				key, value, _ := strings.Cut(setting, "=")
				target.Git("config", key, value)
			}
			target.GitWithInput(th.export(gitmail.ExportPatch), "am")
			th.requireAppliedIn(target)
		}
	})
}

func (th *exportThread) requireAppliedIn(target *scratch.Repo) {
	t := th.t
	var commits, paths, wanted strings.Builder
	count := 0
	for _, m := range th.messages {
		fmt.Fprintf(&commits, "%s <%[1]s@agent-mail> %d\n", m.From, m.CreatedAt.Unix())
		folder := fmt.Sprintf("HEAD:mail/%s/%s-%s/", m.ThreadID, m.CreatedAt.Format("20060102-150405"), m.ID)
		expect := func(name, data string) {
			fmt.Fprintf(&paths, "%s%s\n", folder, name)
			fmt.Fprintf(&wanted, "%d\n%s\n", len(data), data)
		}
		expect("body.txt", m.Body)
		for name, data := range th.files[m.ID] {
			expect("attachments/"+name, data)
		}
		count += 2 + len(m.Attachments)
		if m.InReplyTo == "" {
			const headers = "Message: %s\nFrom: maya\nTo: theo\nCc: eli\nDate: 2026-03-04T05:06:07Z\n" +
				"Subject: %s\nBranch: main\n"
			expect("headers.txt", fmt.Sprintf(headers, m.Commit, m.Subject))
		}
	}
	require.Equal(t, commits.String(), target.Git("log", "--reverse", "--format=%an <%ae> %at")+"\n")
	require.Equal(t, wanted.String(), target.GitWithInput(paths.String(), "cat-file", "--batch=%(objectsize)")+"\n")
	require.Equal(t, count, strings.Count(target.Git("ls-files", "-z"), "\x00"))
	subject := strings.Join(strings.Fields(strings.ReplaceAll(th.messages[0].Subject, "\x1b", "\ufffd")), " ")
	require.Equal(t, subject, strings.TrimPrefix(target.Git("log", "-1", "--format=%s"), "Mail: "))
}

func TestExportFilesOfASHA256RepositoryApplyInAnother(t *testing.T) {
	th := newExportThread(t, scratch.New(t, "--object-format=sha256"), 1, 4)
	dir := filepath.Join(t.TempDir(), "series")
	paths, err := th.store.ExportFiles(t.Context(), dir, th.messages[0].ID, gitmail.ExportPatch)
	require.NoError(t, err)
	require.Equal(t, filepath.Join(dir, "0004-app-1a2-Starting.patch"), paths[3])
	target := scratch.New(t)
	target.Git(append([]string{"am"}, paths...)...)
	th.requireAppliedIn(target)

	_, err = th.store.ExportFiles(t.Context(), dir, th.messages[0].ID, gitmail.ExportPatch)
	require.ErrorIs(t, err, gitmail.ErrExists)
}

func TestExportIsTheSameInAnotherClone(t *testing.T) {
	th := newExportThread(t, scratch.New(t), 1, 6)
	clone := scratch.New(t)
	clone.Git("fetch", "--quiet", th.repo.Dir, "refs/agent-mail/*:refs/agent-mail/*")
	other := openStore(t, clone)
	for _, as := range []gitmail.ExportFormat{gitmail.ExportPatch, gitmail.ExportMbox, gitmail.ExportMarkdown} {
		paths, err := other.ExportFiles(t.Context(), t.TempDir(), th.messages[0].ID, as)
		require.NoError(t, err)
		var joined []byte
		for _, path := range paths {
			data, err := os.ReadFile(path)
			require.NoError(t, err)
			joined = append(joined, data...)
		}
		require.Equal(t, th.export(as), string(joined), as)
	}
}

// exportedMail is what a mail reader makes of one message.
type exportedMail struct {
	ID, InReplyTo, References, From, To, Subject, Body string
	Sent                                               int64
	Files                                              map[string][]byte
}

func (th *exportThread) expectedMail() []exportedMail {
	var all []exportedMail
	for _, m := range th.messages {
		want := exportedMail{
			ID: "<" + m.Commit + "@agent-mail>", From: m.From + "@agent-mail", To: m.To[0] + "@agent-mail",
			Subject: m.Subject, Body: m.Body, Sent: m.CreatedAt.Unix(), Files: map[string][]byte{},
		}
		if i := slices.IndexFunc(th.messages, func(p gitmail.Message) bool { return p.ID == m.InReplyTo }); i >= 0 {
			want.InReplyTo = all[i].ID
			want.References = strings.TrimSpace(all[i].References + " " + all[i].ID)
		}
		for name, data := range th.files[m.ID] {
			want.Files[name] = []byte(data)
		}
		all = append(all, want)
	}
	return all
}

func TestMboxAsGoReadsIt(t *testing.T) {
	eachExportThread(t, func(t *testing.T, th *exportThread, _ int) {
		var read []exportedMail
		mbox := th.export(gitmail.ExportMbox)
		require.NotRegexp(t, `[^\n]{999}|[^\x00-\x7f]`, mbox)
		for _, entry := range strings.Split("\n"+strings.TrimSuffix(mbox, "\n"), "\nFrom ")[1:] {
			_, entry, _ = strings.Cut(entry, "\n")
			read = append(read, readExportedMail(t, entry))
		}
		require.Equal(t, th.expectedMail(), read)
	})
}

func readExportedMail(t *testing.T, entry string) exportedMail {
	m, err := mail.ReadMessage(strings.NewReader(entry))
	require.NoError(t, err)
	got := exportedMail{
		ID:         m.Header.Get("Message-ID"),
		InReplyTo:  m.Header.Get("In-Reply-To"),
		References: m.Header.Get("References"),
		Files:      map[string][]byte{},
	}
	for key, field := range map[string]*string{"From": &got.From, "To": &got.To} {
		list, err := m.Header.AddressList(key)
		require.NoError(t, err)
		*field = list[0].Address
	}
	var sent time.Time
	sent, err = m.Header.Date()
	require.NoError(t, err)
	got.Sent = sent.Unix()
	got.Subject, err = new(mime.WordDecoder).DecodeHeader(m.Header.Get("Subject"))
	require.NoError(t, err)
	decode := func(encoding string, r io.Reader) []byte {
		data, err := io.ReadAll(map[string]io.Reader{
			"base64": base64.NewDecoder(base64.StdEncoding, r), "quoted-printable": quotedprintable.NewReader(r),
		}[encoding])
		require.NoError(t, err)
		return data
	}
	kind, params, err := mime.ParseMediaType(m.Header.Get("Content-Type"))
	require.NoError(t, err)
	if kind == "text/plain" {
		got.Body = string(decode(m.Header.Get("Content-Transfer-Encoding"), m.Body))
		return got
	}
	for parts := multipart.NewReader(m.Body, params["boundary"]); ; {
		part, err := parts.NextRawPart()
		if err == io.EOF {
			return got
		}
		require.NoError(t, err)
		if data := decode(part.Header.Get("Content-Transfer-Encoding"), part); part.FileName() == "" {
			got.Body = string(data)
		} else {
			got.Files[part.FileName()] = data
		}
	}
}

const exportPythonReader = `
import base64, email, email.policy, json, mailbox, sys
read = []
for m in mailbox.mbox(sys.argv[1], factory=lambda f: email.message_from_binary_file(f, policy=email.policy.default)):
    assert not any(part.defects for part in m.walk())
    read.append({
        "ID": m["Message-ID"].strip(), "InReplyTo": m.get("In-Reply-To", "").strip(),
        "References": " ".join(m.get("References", "").split()),
        "From": m["From"].addresses[0].addr_spec, "To": m["To"].addresses[0].addr_spec, "Subject": m["Subject"],
        "Sent": int(m["Date"].datetime.timestamp()), "Body": m.get_body().get_content(),
        "Files": {a["Content-Disposition"].params["filename"]: base64.b64encode(a.get_content()).decode()
                  for a in m.iter_attachments()},
    })
json.dump(read, sys.stdout)
`

func TestMboxAsPythonReadsIt(t *testing.T) {
	python, err := exec.LookPath("python3")
	if err != nil {
		t.Skip("python3 is not on PATH")
	}
	eachExportThread(t, func(t *testing.T, th *exportThread, _ int) {
		paths, err := th.store.ExportFiles(t.Context(), t.TempDir(), th.messages[0].ID, gitmail.ExportMbox)
		require.NoError(t, err)
		out, err := exec.Command(python, "-c", exportPythonReader, paths[0]).CombinedOutput()
		require.NoError(t, err, "%s", out)
		var read []exportedMail
		require.NoError(t, json.Unmarshal(out, &read))
		require.Equal(t, th.expectedMail(), read)
	})
}

func TestMarkdownKeepsHostileTextAsText(t *testing.T) {
	shown := strings.NewReplacer("\r\n", "\n", "\r", "\ufffd", "\x1b", "\ufffd", "\f", "\ufffd", "\u202e", "\ufffd")
	eachExportThread(t, func(t *testing.T, th *exportThread, _ int) {
		page := []byte(th.export(gitmail.ExportMarkdown))
		var wanted, bodies []string
		for _, m := range th.messages {
			wanted = append(wanted, strings.TrimSuffix(shown.Replace(m.Body), "\n")+"\n")
		}
		headings := 0
		root := goldmark.New(goldmark.WithExtensions(extension.GFM)).Parser().Parse(text.NewReader(page))
		require.NoError(t, ast.Walk(root, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
			switch node.Kind() {
			case ast.KindFencedCodeBlock:
				if entering {
					bodies = append(bodies, string(node.Lines().Value(page)))
				}
			case ast.KindHeading:
				headings++
			case ast.KindDocument, ast.KindList, ast.KindListItem, ast.KindTextBlock, ast.KindText, ast.KindCodeSpan:
			default:
				return ast.WalkStop, fmt.Errorf("a sender's text became a %s in\n%s", node.Kind(), page)
			}
			return ast.WalkContinue, nil
		}))
		require.Equal(t, wanted, bodies)
		require.Equal(t, 2*(1+len(th.messages)), headings)
		title, _, _ := bytes.Cut(page, []byte("\n"))
		require.Contains(t, string(title), shown.Replace(th.messages[0].Subject))
	})
}
