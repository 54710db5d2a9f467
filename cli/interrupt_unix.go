//go:build unix

package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

// unlessInterrupted runs read, which reads a pipe or a terminal, and gives
// [context.Canceled] if an interrupt came before the input ended.
//
// Ctrl-C ends a pipe's writer too, so the input ends as if it were whole, often
// before the signal has reached ctx. So the process sends itself a harmless signal
// and waits for that one: the kernel hands over the lower-numbered interrupt first.
func unlessInterrupted(ctx context.Context, read func() error) error {
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt, syscall.SIGTERM)
	err := read()

	marker := make(chan os.Signal, 1)
	signal.Notify(marker, syscall.SIGWINCH)
	if syscall.Kill(os.Getpid(), syscall.SIGWINCH) == nil {
		select {
		case <-marker:
		case <-ctx.Done():
		}
	}
	signal.Stop(marker)
	// Stop returns only once the signals that the process has taken are in their channels.
	signal.Stop(interrupts)
	if len(interrupts) > 0 || ctx.Err() != nil {
		return context.Canceled
	}
	return err
}
