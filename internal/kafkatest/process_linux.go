package kafkatest

import (
	"os/exec"
	"syscall"
)

// dieWithParent covers the exits that run no clean-up: a panic, a test timeout, SIGKILL.
func dieWithParent(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}
