package chain_test

import (
	"os"
	"testing"

	"git-mail/testdata/scratch"
)

func TestMain(m *testing.M) { os.Exit(scratch.Main(m)) }
