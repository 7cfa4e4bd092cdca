//go:build linux

// Stopwatch runs a command and writes its nanoseconds, its peak resident KiB and
// its exit code to a file. It is a process of its own because Linux starts a
// child's peak at its parent's size, and the benchmark holds a whole cluster.
//
//	stopwatch FILE CAP PROGRAM [ARG...]
package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"
)

func main() {
	if err := measure(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "stopwatch:", err)
		os.Exit(1)
	}
}

func measure(args []string) error {
	if len(args) < 3 {
		return errors.New("usage: stopwatch FILE CAP PROGRAM [ARG...]")
	}
	limit, err := time.ParseDuration(args[1])
	if err != nil {
		return err
	}
	cmd := exec.Command(args[2], args[3:]...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	began := time.Now()
	if err := cmd.Start(); err != nil {
		return err
	}
	time.AfterFunc(limit, func() { _ = cmd.Process.Kill() })
	if err := cmd.Wait(); cmd.ProcessState == nil {
		return err
	}
	elapsed := time.Since(began)
	usage := cmd.ProcessState.SysUsage().(*syscall.Rusage)
	reading := fmt.Appendln(nil, elapsed.Nanoseconds(), usage.Maxrss, cmd.ProcessState.ExitCode())
	return os.WriteFile(args[0], reading, 0o600)
}
