package format

import (
	"flag"
	"os"
	"strings"
	"testing"

	"git-mail/refs"
)

// TestMain seeds the property tests, so that every run draws the same cases.
// -rapid.seed=0 draws new ones.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "300", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

var (
	hashA, hashB, hashC = fakeHash("a"), fakeHash("b"), fakeHash("c")

	testKey = []byte("0123456789abcdef0123456789abcdef")
)

func fakeHash(digit string) refs.ID { return refs.ID(strings.Repeat(digit, 40)) }

func commitObject(data []byte) refs.Object { return refs.Object{Kind: refs.KindCommit, Data: data} }
