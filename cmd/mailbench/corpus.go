package main

import (
	"math/rand/v2"
	"strings"
)

const bodySize = 500

// prose makes the same text on every run. Its words have English letter
// frequencies and follow Zipf's law, so it compresses about as prose does.
type prose struct {
	words []string
	rank  *rand.Zipf
}

func newProse(seed int) *prose {
	const letters = "eeeeeeeeeeeetttttttttaaaaaaaaooooooooiiiiiiinnnnnnnsssssshhhhhhrrrrrr" +
		"ddddllllcccuuummwwffggyyppbvkjxqz"
	spelling := rand.New(rand.NewPCG(1, 1))
	p := &prose{words: make([]string, 20_000)}
	for i := range p.words {
		// Common words are short.
		word := make([]byte, 2+spelling.IntN(min(3+i/20, 9)))
		for j := range word {
			word[j] = letters[spelling.IntN(len(letters))]
		}
		p.words[i] = string(word)
	}
	p.rank = rand.NewZipf(rand.New(rand.NewPCG(2, uint64(seed))), 1.1, 2, uint64(len(p.words)-1))
	return p
}

// text gives size bytes, which end in a full stop.
func (p *prose) text(size int) string {
	var text strings.Builder
	for text.Len() < size {
		text.WriteString(p.words[p.rank.Uint64()] + " ")
	}
	return text.String()[:size-1] + "."
}

func sampleBody() string { return newProse(0).text(bodySize) }
