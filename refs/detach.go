package refs

import "os/exec"

// Detach makes cmd, once started, outlive this process and its terminal.
func Detach(cmd *exec.Cmd) { detach(cmd, nil) }
