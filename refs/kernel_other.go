//go:build !linux

package refs

// bootID is "" where containers have kernels of their own, so that the host's name serves.
func bootID() string { return "" }
