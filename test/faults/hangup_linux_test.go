package faults

import (
	"os"
	"os/signal"
	"syscall"
)

// Under nohup the commands would inherit that SIGHUP is ignored, and rightly go on. A handled signal is not inherited.
func init() {
	if signal.Ignored(syscall.SIGHUP) {
		signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	}
}
