package harness_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"git-mail/cli/internal/harness"
)

func TestIsMailKnowsTheToolsByEachHarnessesName(t *testing.T) {
	for name, isMail := range map[string]bool{
		"mail":                         true,
		"mail_together":                true,
		"mcp__git_mail__mail":          true,
		"mcp__git_mail__mail_together": true,
		"mcp__git-mail__mail":          true,
		"mcp_git-mail_mail":            true,
		"git-mail_mail":                true,
		"mail_dispatch":                false,
		"mcp__git_mail__mail_dispatch": false,
		"mcp__outlook__send_mail":      false,
		"email":                        false,
		"write":                        false,
	} {
		assert.Equal(t, isMail, harness.IsMail(name, json.RawMessage(`{"path":"mail.go"}`)), name)
	}
}

func TestIsMailLooksAtEveryCommandOfAShellsLine(t *testing.T) {
	for line, isMail := range map[string]bool{
		"git mail":                      true,
		"git -C '../my app' mail inbox": true,
		"cd 'my app' && GIT_MAIL_ACTOR=theo bin/git-mail status":        true,
		"git mail ack 1a2b; git mail inbox 2>&1 | head -5":              true,
		"sleep 5\ngit mail inbox\n":                                     true,
		"echo Pong | git mail reply 1a2b --body-file -":                 true,
		"git mail \\\n  reply 1a2b --body 'Run make;\nmake test'":       true,
		`git mail reply 1a2b --body "It's \"done\" && tested"`:          true,
		"git mail reply 1a2b --body-file - <<'END'\nIt's done\nEND":     true,
		"git mail reply 1a2b --body \"$(cat <<END\nA \" mark\nEND\n)\"": true,
		"git mail ack 1a2b && make test":                                false,
		"make test && git mail reply 1a2b --body Done":                  false,
		"git mail ack 1a2b\nmake":                                       false,
		"git mail reply 1a2b --body-file - <<END\nStarting\nEND\nmake":  false,
		"git mail reply 1a2b --body-file - <<<Starting\nmake":           false,
		"git mailinfo a b":                                               false,
		"grep 'git mail' README.md":                                      false,
		"cat >notes <<END\ngit mail inbox\nEND":                          false,
		"*** Begin Patch\n*** Update File: a\n git mail inbox\n*** End ": false,
		"": false,
	} {
		input, err := json.Marshal(map[string]string{"command": line})
		require.NoError(t, err)
		assert.Equal(t, isMail, harness.IsMail("Bash", input), line)
	}
}

func TestIsMailTakesAnInputOfAnotherShapeForWork(t *testing.T) {
	for _, input := range []string{``, `"git mail"`, `{"command":["git","mail"]}`, `{"command":"git mail`} {
		assert.False(t, harness.IsMail("Bash", json.RawMessage(input)), input)
	}
}
