//go:build !linux

package main

import "os/exec"

func peakResident(cmd *exec.Cmd) (int64, error) { return 0, cmd.Run() }
