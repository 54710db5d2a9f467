// Package names makes up short, readable names for mailboxes.
package names

import (
	"crypto/sha256"
	"math/rand/v2"
	"strings"
)

const words = `acorn alder amber aspen badger basil beech birch bison cedar clover comet coral crane cress dingo
dune eagle egret elm ember falcon fern finch fjord flint fox gecko ginger glade gull hare hawk hazel heron holly
ibex ibis iris ivy jade jay kelp kite kiwi koala larch lark lemur lilac lotus lynx mango maple marten mink mint
moose moss moth newt oak olive onyx opal orca osprey otter owl panda pearl pecan pika pine plum poppy puffin
quail quartz raven reed robin rowan sage seal shrew sloth slate sorrel spruce stoat stork swan swift tapir teal
tern thyme tiger topaz trout tulip vole walnut walrus willow wolf wombat wren yak yew zebra`

// symbols end a name. They leave out the letters and digits that are easily taken for one another.
const symbols = "23456789abcdefghjkmnpqrstuvwxyz"

// New gives a name such as otter-7k2m. There are about a hundred million, so
// that clones which cannot see each other's names do not pick the same one.
func New() string { return pick(rand.IntN) }

// For gives a name like [New]'s, but always the same one for a key.
func For(key string) string {
	seed := sha256.Sum256([]byte(key))
	return pick(rand.New(rand.NewChaCha8(seed)).IntN)
}

// pick makes a name from the choices of intN, which gives a number below its argument.
func pick(intN func(int) int) string {
	list := strings.Fields(words)
	name := []byte(list[intN(len(list))] + "-")
	for range 4 {
		name = append(name, symbols[intN(len(symbols))])
	}
	return string(name)
}
