//go:build !linux

package refs

import "os"

// bootID is "" where containers have kernels of their own, so that the host's name serves.
func bootID() string { return "" }

func beginWriteback(*os.File) {}
