package tool_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestConfigureWarnsOfAShadowedAlias(t *testing.T) {
	_, maya, _ := pair(t)
	assert.Contains(t, maya.mail(args{"action": "configure", "alias": "Theo"}),
		"\nnote: mail to that alias goes to 'theo' and not to you")
	assert.NotContains(t, maya.mail(args{"action": "configure", "alias": "Scribe"}), "note:")
}

func TestAnAddressThatMatchesNobodyIsRefusedInTheFrame(t *testing.T) {
	_, maya, theo := pair(t)
	theo.mail(args{"action": "configure", "role": "docs"})
	refusal := maya.refused("mail", args{"action": "send", "to": "role:docs", "body": "Hello"})
	assert.Contains(t, refusal, "\n│ no live agent has the role \"docs\"")
	assert.Contains(t, refusal, "reached by its name: 'theo'")
}
