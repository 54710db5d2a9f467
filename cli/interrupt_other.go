//go:build !unix

package cli

import (
	"cmp"
	"context"
)

// unlessInterrupted runs read, and gives the error of ctx if that has ended meanwhile.
func unlessInterrupted(ctx context.Context, read func() error) error {
	err := read()
	return cmp.Or(ctx.Err(), err)
}
