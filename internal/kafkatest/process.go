package kafkatest

import (
	"os"
	"os/exec"
)

// Process is a child that never outlives the test run.
type Process struct {
	cmd    *exec.Cmd
	exited chan struct{}
}

// Start starts cmd. The caller arranges for Kill.
func Start(cmd *exec.Cmd) (*Process, error) {
	dieWithParent(cmd)
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &Process{cmd: cmd, exited: make(chan struct{})}
	go func() {
		_ = cmd.Wait()
		close(p.exited)
	}()
	return p, nil
}

// Signal sends sig to the process.
func (p *Process) Signal(sig os.Signal) { _ = p.cmd.Process.Signal(sig) }

// Kill sends SIGKILL and waits for the process to end.
func (p *Process) Kill() {
	p.Signal(os.Kill)
	<-p.exited
}

// Wait waits for the process to end.
func (p *Process) Wait() { <-p.exited }

// Exited reports whether the process has ended.
func (p *Process) Exited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}
