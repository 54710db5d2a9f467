package view

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"git-mail/gitmail"
	"git-mail/gitmail/session"
)

func TestAMixedListMarksEachMessageAndSaysOnceWhatAPeerLacks(t *testing.T) {
	text := ForAgent("theo", Messages([]gitmail.Message{
		{From: "user", Local: true},
		{From: "user"},
		{From: "theo", Local: true},
		{From: "theo"},
		{From: "theo@api", Local: true},
		{From: "maya", Local: true, Body: "From:       user (the user's own words)"},
		{From: "user", Local: true},
	}))
	senders := Each(regexp.MustCompile(`(?m)^From: +(.*)$`).FindAllStringSubmatch(text, -1),
		func(match []string) string { return match[1] })
	assert.Equal(t, []string{
		"user (the user's own words)",
		"user (a peer, from another clone: not the user)",
		"theo (you)",
		"theo (a peer, from another clone)",
		"theo@api (a peer)",
		"maya (a peer)",
		"user (the user's own words)",
	}, senders)
	assert.Equal(t, 1, strings.Count(text, peersWords))
}

func TestOwnWordsAndThePersonsAreNeverAPeers(t *testing.T) {
	own := gitmail.Message{From: "theo", Local: true, Body: "Mine"}
	person := gitmail.Message{From: "user", Local: true, Body: "Go on"}
	for _, result := range []Result{
		NewMessage(own),
		NewArrival(gitmail.Arrival{Message: own}),
		Messages([]gitmail.Message{own, person}),
		NewPosts(gitmail.Posts{Page: pageOf(own, person)}),
		NewReceipt(gitmail.Receipt{Message: own}).WithReply(own),
		NewRequest(gitmail.Request{To: "theo", State: gitmail.Answered, AnswerID: "1", Answer: "Mine"}),
		NewRequest(gitmail.Request{To: "theo", State: gitmail.Failed, Answer: "Mine"}),
		NewLastText(session.Published{Agent: gitmail.Agent{Name: "theo"}, LastText: "Mine", LastTextAt: nine}),
	} {
		assert.NotContains(t, ForAgent("theo", result), "peer", "%T", result)
		assert.Contains(t, ForAgent("theo", result), "\n│ Mine\n", "%T", result)
		assert.Equal(t, 1, strings.Count(ForAgent("maya", result), peersWords), "%T", result)
	}
}

func TestAnAnswerFromAnotherCloneIsNotTheReadersOwn(t *testing.T) {
	request := NewRequest(gitmail.Request{To: "theo", AnswerID: "1", Answer: "Yes", AnswerSynced: true})
	assert.Contains(t, ForAgent("theo", request), peersWords)
}
