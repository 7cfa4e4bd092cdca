package cli

import (
	"context"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"
	"time"
)

// softMemoryLimit has garbage collected sooner on the largest jobs, which would otherwise take twice what they hold.
const softMemoryLimit = 900 << 20

// Main runs the command as this process, and returns the exit code.
func Main() int {
	// A closed pipe must not kill a command that has yet to say how to undo its change.
	signal.Ignore(syscall.SIGPIPE)

	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(softMemoryLimit)
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	code := make(chan int, 1)
	go func() {
		code <- Run(ctx, os.Args, Streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr, Getenv: os.Getenv})
	}()
	select {
	case c := <-code:
		return c
	case <-ctx.Done():
	}

	// A second signal kills at once, and output that nobody reads is not waited for.
	stop()
	select {
	case c := <-code:
		return c
	case <-time.After(3 * time.Second):
		return exitFailed
	}
}
